// Package background runs work that no caller waits for. A job is a loop around one step. A step that fails, panics or
// stalls is logged, counted and tried again, and only the context ends the loop.
package background

import (
	"context"
	"log/slog"
	"time"
)

// Loop runs step at once, and again after each pause or when wake is raised, until ctx ends. wake may be nil.
//
// The name labels the job's metrics, so it must not hold a tenant or an id. A step that can run for long calls Progress.
// The step's context ends when the step returns.
func Loop(
	ctx context.Context, log *slog.Logger, name string, pause time.Duration, wake Signal,
	step func(context.Context) error,
) {
	j := &job{name: name, log: log, metrics: newJobMetrics(name), parent: jobOf(ctx)}
	running.Store(j, nil)
	defer running.Delete(j)
	if j.parent != nil {
		j.parent.addChildren(1)
		defer j.parent.addChildren(-1)
	}
	// The checks go on after ctx has ended, because a step can also hang on its way out.
	checking, stopChecking := context.WithCancel(context.Background())
	defer stopChecking()
	go func() {
		for Sleep(checking, checkPeriod) {
			j.check()
		}
	}()
	for ctx.Err() == nil {
		j.run(ctx, step)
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
