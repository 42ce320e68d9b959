// Package background runs work that no caller waits for: a loop around one step, the signal that wakes it early, and
// the way in which heavy work lets requests go first.
// A failed step is logged and tried again; only the context ends a loop.
package background

import (
	"context"
	"log/slog"
	"time"
)

// Loop runs step at once, and again after each pause or when wake is raised, until ctx ends. wake may be nil.
func Loop(ctx context.Context, log *slog.Logger, job string, pause time.Duration, wake Signal, step func(context.Context) error) {
	for failing := false; ctx.Err() == nil; {
		err := step(ctx)
		if ctx.Err() != nil {
			return
		}
		// An outage is logged when it starts and ends, not at each try.
		if err != nil && !failing {
			log.Warn("background job failed and will be retried", "job", job, "error", err)
		} else if err == nil && failing {
			log.Info("background job recovered", "job", job)
		}
		failing = err != nil
		wake.Wait(ctx, pause)
	}
}

// Signal wakes one waiter. Raising it many times before the waiter looks is the same as once.
type Signal chan struct{}

// NewSignal makes a Signal that is not raised.
func NewSignal() Signal { return make(Signal, 1) }

// Raise never blocks.
func (s Signal) Raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// Wait returns when the signal is raised or the limit has passed, and reports false if ctx ended first.
func (s Signal) Wait(ctx context.Context, limit time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-s:
	case <-time.After(limit):
	}
	return true
}

// Sleep is Wait with no signal.
func Sleep(ctx context.Context, duration time.Duration) bool { return Signal(nil).Wait(ctx, duration) }
