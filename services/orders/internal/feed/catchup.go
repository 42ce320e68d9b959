package feed

import (
	"context"

	"github.com/orderfeed/orderfeed/internal/api/httpapi"
	"github.com/orderfeed/orderfeed/internal/orderstore"
)

const (
	// readsAhead keeps MongoDB, the renderer and the connection all at work. Sequences have no gaps, so a read need not
	// wait for the one before it to know where it starts.
	readsAhead = 3
	// minReadAhead is the least number of events that repays a read of its own.
	minReadAhead = 200
)

// readAhead is a read under way. Its outcome is set when done is closed.
type readAhead struct {
	after  orderstore.Position
	memory *renderer
	done   chan struct{}
	batch  batch
	err    error
}

// catchUp sends a batch and any long backlog behind it, or all up to until, and returns the position after them.
func (f *Feed) catchUp(ctx context.Context, stream *httpapi.Stream, q query, first batch) (orderstore.Position, error) {
	var ahead []*readAhead
	current, planned := &readAhead{batch: first, memory: new(renderer)}, first.end()
	for {
		// A read that was cut short by its size leaves the later ones starting in the wrong place.
		if len(ahead) == 0 || ahead[0].after != current.batch.end() {
			ahead, planned = nil, current.batch.end()
		}
		backlog := q.left(current.batch)
		// A busy tenant always has a few more. Those are for the hub, which reads them once for all.
		if q.until == nil && backlog < minReadAhead {
			backlog = 0
		}
		limit := min(int64(current.batch.nextLimit()), max(minReadAhead, (backlog+readsAhead-1)/readsAhead))
		for last := current.batch.end().Sequence + backlog; len(ahead) < readsAhead && planned.Sequence < last; {
			count := min(limit, last-planned.Sequence)
			ahead = append(ahead, f.startRead(ctx, q.tenant, planned, int(count)))
			planned.Sequence += count
		}
		if err := send(stream, current.batch); err != nil || len(ahead) == 0 {
			return current.batch.end(), err
		}
		renderers.Put(current.memory)
		current, ahead = ahead[0], ahead[1:]
		if <-current.done; current.err != nil {
			return current.after, current.err
		}
	}
}

func (f *Feed) startRead(ctx context.Context, tenant string, after orderstore.Position, count int) *readAhead {
	read := &readAhead{after: after, memory: renderers.Get().(*renderer), done: make(chan struct{})}
	go func() {
		defer close(read.done)
		read.batch, read.err = read.memory.readBatch(ctx, f.store, tenant, after, count)
	}()
	return read
}
