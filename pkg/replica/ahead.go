package replica

import (
	"context"
	"iter"
)

// ahead runs an iterator in a goroutine, so that the network and the target work at the same time. It holds at most
// depth values that the consumer has not taken, and the goroutine ends before the consumer's loop does.
func ahead[T any](ctx context.Context, depth int, open func(context.Context) iter.Seq2[T, error]) iter.Seq2[T, error] {
	type result struct {
		value T
		err   error
	}
	return func(yield func(T, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		source := open(ctx)
		results := make(chan result, depth-1)
		left := make(chan struct{})
		go func() {
			defer close(results)
			for value, err := range source {
				select {
				case results <- result{value, err}:
				case <-left:
					return
				}
			}
		}()
		defer func() {
			cancel()
			close(left)
			for range results {
			}
		}()
		for next := range results {
			if !yield(next.value, next.err) {
				return
			}
		}
	}
}
