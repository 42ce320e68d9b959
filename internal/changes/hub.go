package changes

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/orderfeed/orderfeed/internal/api/admission"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

const (
	// ringBytes is how much of its latest events a hub keeps: a few seconds of a busy tenant's.
	ringBytes = 4 << 20
	// maxHubBacklog is far more than a ring holds. Past it a hub skips to the head, rather than keep readers there waiting.
	maxHubBacklog = 20_000
)

// hub holds a tenant's new events for all its waiting readers. It never waits for a reader: one that falls behind
// the ring reads the store itself.
type hub struct {
	// followers is guarded by the mutex of Hubs.
	followers int

	mutex sync.Mutex
	ring  ring
	// ticket holds the ring's bytes. It is nil once the last follower has left.
	ticket *admission.Ticket
}

// ring is a hub's events at one moment. A copy stays valid, as events are only ever added behind it.
type ring struct {
	Batch
	bytes int
	// restarts counts the times that the hub could not go on from its position. Each follower then asks the store
	// itself, and so learns the cause.
	restarts int
	// replaced is closed when there is a newer ring.
	replaced chan struct{}
}

func (h *hub) current() ring {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return h.ring
}

// advance takes in a read that began at the ring's end, and reports whether more is to be read.
func (h *hub) advance(backlog Backlog) (more bool, err error) {
	next, head := h.current(), backlog.Head
	read, err := new(Memory).Render(backlog)
	switch {
	case head.Err != nil:
		next.restarts++
	case err != nil:
		next = ring{Batch: Batch{After: head.Position()}, restarts: next.restarts + 1}
	case len(read.Events) == 0 && !next.holdsUpTo(head.Erased):
		return false, nil
	case backlog.length() > maxHubBacklog:
		next.Batch, next.bytes = Batch{After: head.Position()}, 0
	default:
		next.add(read)
	}
	// An erasure rewrites these versions, so followers must read them from the store.
	if next.holdsUpTo(head.Erased) {
		next.empty()
	}
	next.replaced = make(chan struct{})
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.makeRoom(&next)
	close(h.ring.replaced)
	h.ring = next
	if contract.HasCode(err, contract.CodeCursorExpired) {
		return false, nil
	}
	return err == nil && next.Head > next.End().Sequence, err
}

// makeRoom takes memory for the next ring, or else empties it. Followers then read the store. The hub is locked.
func (h *hub) makeRoom(next *ring) {
	if h.ticket == nil {
		return
	}
	h.ticket.Close()
	if h.ticket.TakeNow(admission.HubMemory, int64(next.bytes)) != nil {
		next.empty()
	}
}

func (h *hub) close() {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.ticket.Close()
	h.ticket = nil
}

// holdsUpTo reports whether the ring has an event with the sequence or an earlier one.
func (r *ring) holdsUpTo(sequence int64) bool {
	return len(r.Events) > 0 && r.After.Sequence < sequence
}

func (r *ring) empty() { r.After, r.Events, r.bytes = r.End(), nil, 0 }

func (r *ring) add(read Batch) {
	// Dropping half at a time pays for the copy, which lets go of the dropped events' memory.
	if r.bytes > ringBytes {
		dropped := 0
		for ; r.bytes > ringBytes/2; dropped++ {
			r.bytes -= len(r.Events[dropped].JSON)
		}
		r.After = r.positionAfter(dropped)
		r.Events = slices.Clone(r.Events[dropped:])
	}
	r.bytes += read.Bytes()
	r.Events = append(r.Events, read.Events...)
	r.Head = read.Head
}

// after returns the ring's events after a position, and false if only the store can tell what follows it. A position
// beyond the ring has no events yet.
func (r *ring) after(position orderstore.Position) ([]Event, bool) {
	skip := position.Sequence - r.After.Sequence
	if skip < 0 || position.Epoch != r.After.Epoch {
		return nil, false
	}
	if skip > int64(len(r.Events)) {
		return nil, true
	}
	return r.Events[skip:], r.positionAfter(int(skip)) == position
}

// Follower is one reader's hold on a hub.
type Follower struct {
	hub *hub
	// checked is the hub's restarts when the store last held the reader's position.
	checked int
	// Leave ends the hold.
	Leave func()
}

// Next returns the events after a position, at most limit. If there are none it waits for some, or for timeout. It
// calls readStore when the hub cannot tell what follows the position.
func (f *Follower) Next(ctx context.Context, after orderstore.Position, limit int, timeout <-chan time.Time,
	readStore func(context.Context, orderstore.Position, int) (Batch, error),
) (Batch, error) {
	for {
		ring := f.hub.current()
		// Only these are used after a wait, so a waiting follower does not keep an old ring's events alive.
		restarts, replaced := ring.restarts, ring.replaced
		events, known := ring.after(after)
		if !known || f.checked != restarts {
			read, err := readStore(ctx, after, limit)
			if err != nil {
				return Batch{}, err
			}
			f.checked = restarts
			if len(read.Events) > 0 {
				return read, nil
			}
		} else if len(events) > 0 {
			return Batch{After: after, Events: events[:min(len(events), limit)], Head: ring.Head}, nil
		}
		select {
		case <-replaced:
		case <-timeout:
			return Batch{After: after, Head: after.Sequence}, nil
		case <-ctx.Done():
			return Batch{}, ctx.Err()
		}
	}
}
