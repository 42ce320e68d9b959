package feedhttp

import (
	"context"
	"slices"
	"time"

	"github.com/orderfeed/orderfeed/internal/api/admission"
	"github.com/orderfeed/orderfeed/internal/api/httpapi"
	"github.com/orderfeed/orderfeed/internal/changes"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// framingBytes is the most that a stream adds to an event, besides its cursor.
const framingBytes = 16

// sender writes one reader's stream.
type sender struct {
	feed   *Feed
	query  query
	ticket *admission.Ticket
	stream *httpapi.Stream
}

// run sends the first batch and all that follows it.
func (s *sender) run(ctx context.Context, media string, first *admittedRead, batch changes.Batch) error {
	openStreams.Inc()
	defer openStreams.Dec()
	// A reader that is cut off before its first event must not begin again from a later "now".
	if media == contract.MediaEventStream && len(batch.Events) == 0 || s.query.start == startNow {
		if err := s.heartbeat(batch.After); err != nil {
			return err
		}
	}
	end, err := s.catchUp(ctx, first, batch)
	if err != nil || s.query.until != nil {
		return err
	}
	return s.follow(ctx, end)
}

// follow sends the events after a position as they happen, until it fails.
func (s *sender) follow(ctx context.Context, after orderstore.Position) error {
	follower := s.feed.hubs.Join(s.query.tenant, after, s.ticket)
	defer follower.Leave()
	idle := time.NewTimer(httpapi.HeartbeatInterval)
	defer idle.Stop()
	limit := changes.FirstLimit
	// A busy feed never waits, so the end of the request is also checked here.
	for ctx.Err() == nil {
		var err error
		after, limit, err = s.sendNext(ctx, follower, after, limit, idle.C)
		if err != nil {
			return err
		}
		idle.Reset(httpapi.HeartbeatInterval)
	}
	return context.Canceled
}

// sendNext sends the next events, or a heartbeat if there are none or there is no room for them. It returns the
// position and the limit to go on with.
func (s *sender) sendNext(ctx context.Context, follower *changes.Follower, after orderstore.Position, limit int,
	idle <-chan time.Time,
) (orderstore.Position, int, error) {
	read := s.newWaitingRead()
	defer read.release()
	batch, err := follower.Next(ctx, after, limit, idle, read.read)
	if fromHub := read.memory == nil; err == nil && fromHub && len(batch.Events) > 0 {
		batch, err = detach(ctx, batch, read)
	}
	if err != nil && !contract.HasCode(err, contract.CodeRateLimited) {
		return after, limit, err
	}
	if len(batch.Events) == 0 {
		return after, changes.FirstLimit, s.heartbeat(after)
	}
	after, limit = batch.End(), batch.NextLimit()
	return after, limit, s.send(batch)
}

// detach returns the first of a hub's events, in a form that can be sent to a stalled reader without keeping the hub's
// memory alive. They either fit the stream's buffer, or are a copy that counts toward the tenant's share.
func detach(ctx context.Context, shared changes.Batch, read *admittedRead) (changes.Batch, error) {
	fitting, size := 0, 0
	for _, event := range shared.Events {
		size += len(event.JSON) + len(event.Cursor) + framingBytes
		if size > httpapi.StreamBufferBytes {
			break
		}
		fitting++
	}
	if fitting > 0 {
		shared.Events = shared.Events[:fitting]
		return shared, nil
	}
	if read.ticket.TakeNow(admission.StreamMemory, int64(size)) != nil {
		// A read of the store can wait for room without holding anything.
		return read.read(ctx, shared.After, 1)
	}
	large := shared.Events[0]
	large.JSON, large.Cursor = slices.Clone(large.JSON), slices.Clone(large.Cursor)
	shared.Events = []changes.Event{large}
	return shared, nil
}

// newWaitingRead makes a read that waits for room until the next heartbeat is due.
func (s *sender) newWaitingRead() *admittedRead {
	return s.feed.newRead(s.query, s.ticket.Another(httpapi.HeartbeatInterval))
}

func (s *sender) heartbeat(at orderstore.Position) error {
	return s.stream.Heartbeat(at.Cursor(s.query.tenant))
}

func (s *sender) send(batch changes.Batch) error {
	for _, event := range batch.Events {
		if err := s.stream.Event(string(event.Cursor), event.JSON); err != nil {
			return err
		}
	}
	return s.stream.Flush()
}
