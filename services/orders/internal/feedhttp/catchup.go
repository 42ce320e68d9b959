package feedhttp

import (
	"context"
	"slices"

	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/internal/changes"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/pkg/contract"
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
	*admittedRead
	// after is the sequence at which the read starts.
	after int64
	done  chan struct{}
	batch changes.Batch
	err   error
}

// catchUp sends the first batch and any long backlog behind it, or all up to until. It returns the position after them.
func (s *sender) catchUp(ctx context.Context, first *admittedRead, batch changes.Batch) (orderstore.Position, error) {
	var ahead []*readAhead
	var planned int64
	current := first
	defer func() {
		current.release()
		abandon(ahead)
	}()
	for {
		end := batch.End()
		// A read that was cut short by its size leaves the later ones starting in the wrong place.
		if len(ahead) == 0 || ahead[0].after != end.Sequence {
			abandon(ahead)
			ahead, planned = nil, end.Sequence
		}
		backlog := s.query.left(batch)
		// A busy tenant always has a few more. Those are for the hub, which reads them once for all.
		if s.query.until == nil && backlog < minReadAhead {
			backlog = 0
		}
		limit := min(int64(batch.NextLimit()), max(minReadAhead, (backlog+readsAhead-1)/readsAhead))
		last := end.Sequence + backlog
		for len(ahead) < readsAhead && planned < last {
			count := min(limit, last-planned)
			// Reading ahead only saves time, so it never waits for room.
			read := s.feed.newRead(s.query, s.ticket.Another(0))
			read.ofBacklog = true
			if read.admit(ctx, int(count)) != nil {
				break
			}
			after := orderstore.Position{Epoch: end.Epoch, Sequence: planned, Tag: orderstore.AnyTag}
			ahead = append(ahead, startRead(ctx, read, after, int(count)))
			planned += count
		}
		if err := s.send(batch); err != nil || backlog == 0 {
			return end, err
		}
		current.release()

		var err error
		if len(ahead) == 0 {
			current, batch, err = s.readWhenAdmitted(ctx, end, int(min(limit, backlog)))
		} else {
			<-ahead[0].done
			current, batch, err = ahead[0].admittedRead, ahead[0].batch, ahead[0].err
			ahead = slices.Delete(ahead, 0, 1)
		}
		if err != nil {
			return end, err
		}
		// A read ahead began before this position's tag was known.
		if batch.After != end {
			return end, orderstore.ErrOtherHistory()
		}
	}
}

// readWhenAdmitted waits for room as long as it takes, and sends heartbeats meanwhile.
func (s *sender) readWhenAdmitted(ctx context.Context, after orderstore.Position, limit int) (*admittedRead, changes.Batch, error) {
	for {
		read := s.newWaitingRead()
		read.ofBacklog = true
		batch, err := read.read(ctx, after, limit)
		if !contract.HasCode(err, contract.CodeRateLimited) {
			return read, batch, err
		}
		if err := s.heartbeat(after); err != nil {
			return read, batch, err
		}
	}
}

func startRead(ctx context.Context, admitted *admittedRead, after orderstore.Position, count int) *readAhead {
	read := &readAhead{admittedRead: admitted, after: after.Sequence, done: make(chan struct{})}
	go func() {
		defer close(read.done)
		defer background.Recover(&read.err)
		read.batch, read.err = read.fetch(ctx, after, count)
	}()
	return read
}

// abandon releases each read when it has ended.
func abandon(reads []*readAhead) {
	for _, read := range reads {
		go func() {
			<-read.done
			read.release()
		}()
	}
}
