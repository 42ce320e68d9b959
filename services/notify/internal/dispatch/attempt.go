package dispatch

import (
	"context"
	"net/http"
	"time"

	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/services/notify/internal/schedule"
	"github.com/orderfeed/orderfeed/services/notify/internal/sender"
	"github.com/orderfeed/orderfeed/services/notify/internal/store"
)

const (
	// quickAnswer is soon enough for a receiver to work through a full window before the claims go stale.
	quickAnswer = 100 * time.Millisecond
	// maxRetryAfter keeps a receiver from holding a delivery pending for ever.
	maxRetryAfter = 24 * time.Hour
)

// work attempts the job, and then each further job that is ready for the same receiver.
func (d *Dispatcher) work(ctx context.Context, draining <-chan struct{}, job *store.Job) {
	for more := true; more; {
		select {
		case <-draining:
			return
		default:
		}
		outcome, speed := d.attempt(ctx, job)
		if ctx.Err() != nil && outcome.Attempt.Status == 0 {
			return // The shutdown cut it short, which is not the receiver's failure.
		}
		d.outcomes <- outcome
		job, more = d.scheduler.Finish(job.Receiver, speed)
		d.wakeClaim.Raise()
	}
}

func (d *Dispatcher) attempt(ctx context.Context, job *store.Job) (store.Outcome, schedule.Speed) {
	started := time.Now()
	notSent := func(reason string) (store.Outcome, schedule.Speed) {
		attempt := store.Attempt{Time: started, Error: reason}
		return store.Outcome{Job: job, Status: contract.DeliveryFailed, Attempt: attempt}, schedule.Quick
	}
	if job.Target.Obstacle != "" {
		return notSent(job.Target.Obstacle)
	}
	answer, err := d.send(ctx, job)
	if err != nil {
		d.log.Error("webhook failed", "delivery", job.ID, "tenant", job.Tenant, "error", err)
		return notSent("the server failed; its log has the cause under this delivery's id")
	}
	attempt := store.Attempt{
		Time: started, Status: answer.Status, DurationMs: answer.Took.Milliseconds(), Error: answer.Failure, Response: answer.Response,
	}
	outcome := store.Outcome{Job: job, Attempt: attempt}
	switch {
	case answer.Failure == "":
		outcome.Status = contract.DeliveryDelivered
	case answer.Status == http.StatusGone || job.Retries >= uint(len(d.config.RetrySchedule)):
		outcome.Status = contract.DeliveryFailed
	default:
		wait := answer.Wait(d.config.RetrySchedule[job.Retries], maxRetryAfter)
		outcome.Status, outcome.RetryAt = contract.DeliveryPending, d.store.Clock.Now().Add(wait)
	}
	switch {
	case answer.TimedOut:
		return outcome, schedule.TimedOut
	case answer.Took > quickAnswer:
		return outcome, schedule.Slow
	default:
		return outcome, schedule.Quick
	}
}

// send fails only on a panic, which must cost one delivery and not the process.
func (d *Dispatcher) send(ctx context.Context, job *store.Job) (_ sender.Answer, err error) {
	defer background.Recover(&err)
	return d.sender.Send(ctx, sender.Message{ID: job.ID, URL: job.Target.URL, Body: job.Body, Keys: job.Target.Keys}), nil
}
