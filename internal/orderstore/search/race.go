package search

import (
	"context"
	"time"

	"github.com/orderfeed/orderfeed/internal/base/background"
)

const (
	// headStart is many times what a read takes that finds its orders early in the index.
	headStart = 40 * time.Millisecond
	// maxSecondReads keeps an overload, in which every read is slow, from doubling itself.
	maxSecondReads = 4
)

// race serves a Query that two indexes suit, such as one sorted by update and filtered by status. Either may have to pass
// over most of the tenant, and only trying tells which. So a slow read through the first is joined by one through the
// second, which counts if it succeeds sooner. The same serves any two ways to one answer.
func race[Way, Result any](
	ctx context.Context, secondReads chan struct{}, first, second Way,
	read func(context.Context, Way) (Result, error),
) (Result, error) {
	type outcome struct {
		result Result
		err    error
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	outcomes := make(chan outcome, 2)
	run := func(via Way) (o outcome) {
		defer background.Recover(&o.err)
		o.result, o.err = read(ctx, via)
		return o
	}
	go func() { outcomes <- run(first) }()
	defer time.AfterFunc(headStart, func() {
		select {
		case secondReads <- struct{}{}:
			defer func() { <-secondReads }()
		case <-ctx.Done():
			return
		}
		if o := run(second); o.err == nil {
			outcomes <- o
		}
	}).Stop()
	earlier := <-outcomes
	return earlier.result, earlier.err
}
