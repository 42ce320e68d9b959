package push

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/services/notify/internal/sender"
	"github.com/orderfeed/orderfeed/services/notify/internal/store"
)

const (
	// maxRetryAfter keeps the retries a few minutes apart at most, whatever the receiver asks for.
	maxRetryAfter = 4 * time.Minute
	// smallerFor is how long bodies stay smaller after a 413. The receiver's limit may be raised meanwhile.
	smallerFor = time.Hour
	// handoverPause is how often a follower looks whether another instance has finished its attempt.
	handoverPause = 250 * time.Millisecond
)

// outcome is how an attempt at a request ended.
type outcome struct {
	id        string
	at        time.Time
	delivered bool
}

// sendNext sends the events after the endpoint's position, or passes over those that its filter leaves out.
func (f *follower) sendNext(ctx context.Context) error {
	var next draft
	if f.ahead != nil {
		next, f.ahead = <-f.ahead, nil
	} else {
		next = f.drafts.next(ctx, *f.subscriber, f.nextRead)
	}
	defer next.release()
	if next.err != nil {
		return next.err
	}
	f.nextRead = next.nextRead
	if next.request != nil {
		return f.send(ctx, next)
	}
	if subscription := &f.subscriber.Subscription; next.end != subscription.Passed {
		subscription.Passed = next.end
		f.saveWithin(saveDelay)
	}
	return nil
}

// sendAgain sends the stored request.
func (f *follower) sendAgain(ctx context.Context) error {
	busy, err := f.anotherIsSending(ctx)
	if err != nil {
		return err
	}
	if busy {
		f.wait(handoverPause, nil)
		f.current = false
		return nil
	}
	subscription, settings := &f.subscriber.Subscription, f.subscriber.Endpoint.Orders
	// An owner who changes the settings while a request fails may be removing its cause.
	request := subscription.Request
	outdated := request.Events > settings.MaxEvents || request.Events > 0 && !request.Selection.Equal(settings.Selection)
	if outdated && !subscription.Failures.IsZero() {
		f.abandon()
		return nil
	}
	again := f.drafts.again(ctx, subscription)
	defer again.release()
	if contract.HasCode(again.err, contract.CodeCursorExpired) {
		f.abandon()
		return nil
	}
	if again.err != nil {
		return again.err
	}
	f.nextRead = max(1, settings.MaxEvents)
	return f.send(ctx, again)
}

// anotherIsSending reports whether a live instance has an attempt under way, as when it is handing the tenant over.
func (f *follower) anotherIsSending(ctx context.Context) (bool, error) {
	subscription := &f.subscriber.Subscription
	if subscription.Sender == f.name || !f.Store.Clock.Now().Before(subscription.SendingUntil) {
		return false, nil
	}
	alive, err := f.Store.Senders(ctx)
	return slices.Contains(alive, subscription.Sender), err
}

// abandon gives up the stored request. The next one starts at the same position.
func (f *follower) abandon() {
	subscription := &f.subscriber.Subscription
	f.log = append(f.log, store.Abandoned(subscription.Request.ID))
	subscription.Request, subscription.Failures, f.last = nil, store.Failures{}, outcome{}
	f.nextRead = max(1, f.subscriber.Endpoint.Orders.MaxEvents)
	f.saveWithin(saveDelay)
}

// send stores a request and makes one attempt at it.
func (f *follower) send(ctx context.Context, next draft) error {
	subscription := &f.subscriber.Subscription
	subscription.Request = next.request
	subscription.Sender, subscription.SendingUntil = f.name, f.Store.Clock.Now().Add(f.Timeout+senderTerm)
	if f.nextRead > 0 && subscription.Failures.IsZero() {
		f.draftAhead(ctx)
	}
	if err := f.save(); err != nil {
		return err
	}
	started := f.Store.Clock.Now()
	target := f.Store.TargetOf(&f.subscriber.Endpoint)
	answer := sender.Answer{Failure: target.Obstacle}
	if target.Obstacle == "" {
		answer = f.sender.Send(ctx, sender.Message{ID: next.request.ID, URL: target.URL, Body: next.body, Keys: target.Keys})
	}
	if ctx.Err() != nil && answer.Status == 0 {
		return nil // The shutdown cut it short, which is not the receiver's failure.
	}
	attempt := store.Attempt{
		Time: started, Status: answer.Status, DurationMs: answer.Took.Milliseconds(), Error: answer.Failure,
		SealedResponse: subscription.AnswerKey.Seal(answer.Response),
	}
	f.last = outcome{id: next.request.ID, at: started, delivered: answer.Failure == ""}
	if !f.last.delivered {
		return f.failed(ctx, attempt, answer, len(next.body))
	}
	f.log = append(f.log, store.Attempted(f.subscriber, attempt, contract.DeliveryDelivered))
	subscription.Delivered(started)
	f.saveWithin(saveDelay)
	return nil
}

// failed stores a failed attempt and what follows from it.
func (f *follower) failed(ctx context.Context, attempt store.Attempt, answer sender.Answer, bodyBytes int) error {
	f.dropAhead()
	subscription, now := &f.subscriber.Subscription, f.Store.Clock.Now()
	subscription.Failures.Add(attempt)
	subscription.Sender, subscription.SendingUntil = "", time.Time{}
	f.saveWithin(0)
	if answer.Status == http.StatusRequestEntityTooLarge && subscription.Request.Events > 1 {
		f.log = append(f.log, store.Attempted(f.subscriber, attempt, contract.DeliveryFailed))
		f.nextRead = subscription.Request.Events
		subscription.Request, f.last = nil, outcome{}
		subscription.MaxBytes, subscription.MaxBytesUntil = bodyBytes/2, now.Add(smallerFor)
		return nil
	}
	f.log = append(f.log, store.Attempted(f.subscriber, attempt, contract.DeliveryPending))
	planned := f.config.RetrySchedule[min(subscription.Retries, uint(len(f.config.RetrySchedule)-1))]
	subscription.Retries++
	subscription.RetryAt = now.Add(answer.Wait(planned, maxRetryAfter))

	var reason string
	switch {
	case answer.Status == http.StatusGone:
		reason = store.GoneReason
	case now.Sub(subscription.Failures.Since) >= f.config.DisableAfter:
		reason = fmt.Sprintf("Every attempt has failed since %s.", contract.NewTime(subscription.Failures.Since))
	default:
		return nil
	}
	if err := f.save(); err != nil {
		return err
	}
	f.current = false
	return f.Store.Disable(ctx, reason, &f.subscriber.Endpoint)
}

// draftAhead starts to draft the request that follows if the present one is delivered.
func (f *follower) draftAhead(ctx context.Context) {
	later, versions, ahead := *f.subscriber, f.nextRead, make(chan draft, 1)
	later.Subscription.Delivered(time.Time{})
	f.ahead = ahead
	go func() { ahead <- f.drafts.next(ctx, later, versions) }()
}

func (f *follower) dropAhead() {
	if f.ahead != nil {
		unused := <-f.ahead
		unused.release()
		f.ahead = nil
	}
}
