package push

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/services/notify/internal/store"
)

const (
	// saveDelay is how long a success may wait to be stored. If more events come in that time, one write stores both
	// the success and the next request.
	saveDelay = 250 * time.Millisecond
	// errorPause keeps an outage from becoming a busy loop.
	errorPause = time.Second
	forever    = time.Duration(math.MaxInt64)
)

// follower sends one endpoint's order webhooks.
type follower struct {
	*Pusher
	id, tenant string
	// revision is the endpoint's last known one. The mutex of followers guards it.
	revision int64
	// revised and moved are raised when the endpoint and its tenant's head have changed.
	revised, moved background.Signal
	// stop closes stopped. The follower then finishes its attempt, stores the outcome and ends.
	stop    func()
	stopped chan struct{}

	// subscriber is nil if the endpoint is gone. While current is false, it must be read again.
	subscriber *store.Subscriber
	current    bool
	// saveAt is set while the Subscription or log has changes that are not stored.
	saveAt time.Time
	log    []store.LogEntry
	// last is this follower's last attempt.
	last outcome

	// nextRead is how many versions to read next. At the head it is 0, and the follower waits for moved.
	nextRead int
	// ahead gives the draft that is made while the request before it is sent.
	ahead chan draft
}

func (p *Pusher) newFollower(endpoint store.Endpoint) *follower {
	stopped := make(chan struct{})
	return &follower{
		Pusher: p, id: endpoint.ID, tenant: endpoint.Tenant, revision: endpoint.Revision,
		revised: background.NewSignal(), moved: background.NewSignal(),
		stopped: stopped, stop: sync.OnceFunc(func() { close(stopped) }),
	}
}

// run works until the follower is stopped. The end of ctx cuts short what is under way.
func (f *follower) run(ctx context.Context, report func(error)) {
	for !isClosed(f.stopped) {
		err := f.step(ctx)
		if err == nil {
			continue
		}
		f.current = false
		if errors.Is(err, store.ErrChanged) || ctx.Err() != nil {
			continue
		}
		if !errors.Is(err, errNoRoom) {
			report(fmt.Errorf("endpoint %s of tenant %s: %w", f.id, f.tenant, err))
		}
		select {
		case <-f.stopped:
		case <-time.After(errorPause):
		}
	}
	f.dropAhead()
	if err := f.finish(ctx); err != nil {
		report(fmt.Errorf("the last request to endpoint %s may be sent again: %w", f.id, err))
	}
}

func isClosed(channel <-chan struct{}) bool {
	select {
	case <-channel:
		return true
	default:
		return false
	}
}

// step does the one thing that is due, or waits for one.
func (f *follower) step(ctx context.Context) (err error) {
	defer background.Recover(&err)
	if !f.current {
		return f.load(ctx)
	}
	if !f.saveAt.IsZero() && !time.Now().Before(f.saveAt) {
		return f.save()
	}
	if f.subscriber == nil || !f.subscriber.Endpoint.Enabled {
		f.wait(forever, nil)
		return nil
	}
	subscription := &f.subscriber.Subscription
	if untilRetry := subscription.RetryAt.Sub(f.Store.Clock.Now()); untilRetry > 0 {
		f.wait(untilRetry, nil)
		return nil
	}
	if subscription.Request != nil {
		return f.sendAgain(ctx)
	}
	if f.nextRead <= 0 {
		moved := f.wait(forever, f.moved)
		if !moved {
			return nil
		}
	}
	return f.sendNext(ctx)
}

// wait reports whether the signal was raised. It returns sooner if anything else is to be done.
func (f *follower) wait(limit time.Duration, signal background.Signal) bool {
	if !f.saveAt.IsZero() {
		limit = min(limit, time.Until(f.saveAt))
	}
	select {
	case <-signal:
		return true
	case <-f.revised:
		f.current = false
	case <-f.stopped:
	case <-time.After(limit):
	}
	return false
}

// load reads the endpoint again, and carries over what only this follower knows: how its last attempt ended.
func (f *follower) load(ctx context.Context) error {
	f.dropAhead()
	subscriber, err := f.Store.Subscriber(ctx, f.id)
	if err != nil {
		return err
	}
	f.subscriber, f.current = subscriber, true
	stillStored := subscriber != nil && subscriber.Subscription.HasRequest(f.last.id)
	if stillStored && f.last.delivered {
		subscriber.Subscription.Delivered(f.last.at)
		f.saveWithin(0)
	} else if !stillStored && f.last.id != "" && !f.last.delivered {
		f.log = append(f.log, store.Abandoned(f.last.id))
		f.last = outcome{}
		f.saveWithin(0)
	}
	if subscriber != nil {
		f.nextRead = max(1, subscriber.Endpoint.Orders.MaxEvents)
	}
	return nil
}

func (f *follower) saveWithin(delay time.Duration) {
	if due := time.Now().Add(delay); f.saveAt.IsZero() || due.Before(f.saveAt) {
		f.saveAt = due
	}
}

func (f *follower) save() error {
	// If the endpoint is gone, this matches nothing, and only the log is written.
	subscription := &store.Subscription{ID: f.id}
	if f.subscriber != nil {
		subscription = &f.subscriber.Subscription
	}
	err := f.saver.Save(subscription, f.log)
	if err == nil || errors.Is(err, store.ErrChanged) {
		f.log, f.saveAt = nil, time.Time{}
	}
	return err
}

// finish stores the last outcome. An endpoint is often stopped because its owner has just changed it, so the first
// save may find it changed.
func (f *follower) finish(ctx context.Context) error {
	for !f.current || !f.saveAt.IsZero() {
		if !f.current && f.last.id == "" {
			return nil
		}
		if !f.current {
			if err := f.load(ctx); err != nil {
				return err
			}
			continue
		}
		err := f.save()
		if err != nil && !errors.Is(err, store.ErrChanged) {
			return err
		}
		f.current = err == nil
	}
	return nil
}
