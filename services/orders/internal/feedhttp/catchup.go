package feedhttp

import (
	"context"

	"github.com/orderfeed/orderfeed/internal/api/httpapi"
	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/internal/changes"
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
	// after is the sequence at which the read starts.
	after  int64
	memory *changes.Memory
	done   chan struct{}
	batch  changes.Batch
	err    error
}

// catchUp sends a batch and any long backlog behind it, or all up to until, and returns the position after them.
func (f *Feed) catchUp(ctx context.Context, stream *httpapi.Stream, q query, first changes.Batch) (orderstore.Position, error) {
	var ahead []*readAhead
	var planned int64
	current := &readAhead{batch: first, memory: new(changes.Memory)}
	for {
		end := current.batch.End()
		// A read that was cut short by its size leaves the later ones starting in the wrong place.
		if len(ahead) == 0 || ahead[0].after != end.Sequence {
			ahead, planned = nil, end.Sequence
		}
		backlog := q.left(current.batch)
		// A busy tenant always has a few more. Those are for the hub, which reads them once for all.
		if q.until == nil && backlog < minReadAhead {
			backlog = 0
		}
		limit := min(int64(current.batch.NextLimit()), max(minReadAhead, (backlog+readsAhead-1)/readsAhead))
		for last := end.Sequence + backlog; len(ahead) < readsAhead && planned < last; {
			count := min(limit, last-planned)
			after := orderstore.Position{Epoch: end.Epoch, Sequence: planned, Tag: orderstore.AnyTag}
			ahead = append(ahead, f.startRead(ctx, q.tenant, after, int(count)))
			planned += count
		}
		if err := send(stream, current.batch); err != nil || len(ahead) == 0 {
			return end, err
		}
		memories.Put(current.memory)
		current, ahead = ahead[0], ahead[1:]
		<-current.done
		if current.err != nil {
			return end, current.err
		}
		// The read began before this position's tag was known.
		if current.batch.After != end {
			return end, orderstore.ErrOtherHistory()
		}
	}
}

func (f *Feed) startRead(ctx context.Context, tenant string, after orderstore.Position, count int) *readAhead {
	read := &readAhead{after: after.Sequence, memory: memories.Get().(*changes.Memory), done: make(chan struct{})}
	go func() {
		defer close(read.done)
		defer background.Recover(&read.err)
		read.batch, read.err = f.reader.Read(ctx, read.memory, tenant, after, count)
	}()
	return read
}
