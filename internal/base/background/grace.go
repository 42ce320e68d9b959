package background

import (
	"context"
	"time"
)

// Grace returns a context for work that must go on even if ctx ends or has ended, such as releasing a lock. It has the
// values of ctx, and ends after limit.
func Grace(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), limit)
}

// Outlive returns a context that has the values of ctx, and ends when delay has passed since ctx ended.
func Outlive(ctx context.Context, delay time.Duration) (context.Context, context.CancelFunc) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	forget := context.AfterFunc(ctx, func() { time.AfterFunc(delay, cancel) })
	return longer, func() {
		forget()
		cancel()
	}
}
