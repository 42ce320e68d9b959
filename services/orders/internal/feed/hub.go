package feed

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/orderfeed/orderfeed/internal/background"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

const (
	// ringBytes is how much of its latest events a hub keeps: a few seconds of a busy tenant's.
	ringBytes = 4 << 20
	// maxHubBacklog is far more than a ring holds. Past it a hub skips to the head, rather than keep readers there waiting.
	maxHubBacklog = 20_000
	// hubPause is how soon a hub reads again if nothing wakes it, as after a failed read.
	hubPause = 5 * time.Second
)

// hubs holds a hub for each tenant that has readers waiting in this process.
type hubs struct {
	log   *slog.Logger
	store *orderstore.Store

	mutex    sync.Mutex
	byTenant map[string]*hub
}

// hub reads a tenant's new events once for all its waiting readers. It never waits for a reader: one that falls behind
// the ring reads the store itself.
type hub struct {
	store  *orderstore.Store
	tenant string
	moved  background.Signal
	stop   context.CancelFunc
	// readers is guarded by the mutex of hubs.
	readers int

	mutex sync.Mutex
	ring  ring
}

// ring is a hub's events at one moment. A copy stays valid, as events are only ever added behind it.
type ring struct {
	batch
	bytes int
	// restarts counts the times that the hub's position was gone from the store.
	restarts int
	// replaced is closed when there is a newer ring.
	replaced chan struct{}
}

func newHubs(log *slog.Logger, store *orderstore.Store) *hubs {
	return &hubs{log: log, store: store, byTenant: map[string]*hub{}}
}

// wake tells the tenant's hub, or all hubs for "", that the head has moved.
func (hs *hubs) wake(tenant string) {
	hs.mutex.Lock()
	defer hs.mutex.Unlock()
	if h := hs.byTenant[tenant]; h != nil {
		h.moved.Raise()
	} else if tenant == "" {
		for _, h := range hs.byTenant {
			h.moved.Raise()
		}
	}
}

// follower is one reader's hold on a hub.
type follower struct {
	*hub
	// checked is the hub's restarts when the store last held the reader's position.
	checked int
	leave   func()
}

// join follows a tenant for a reader at a position that is probably near the head.
func (hs *hubs) join(tenant string, at orderstore.Position) *follower {
	hs.mutex.Lock()
	defer hs.mutex.Unlock()
	h := hs.byTenant[tenant]
	if h == nil {
		ctx, stop := context.WithCancel(context.Background())
		h = &hub{store: hs.store, tenant: tenant, moved: background.NewSignal(), stop: stop}
		h.ring = ring{batch: batch{after: at}, replaced: make(chan struct{})}
		hs.byTenant[tenant] = h
		go background.Loop(ctx, hs.log.With("tenant", tenant), "follow the feed", hubPause, h.moved, h.advance)
	}
	h.readers++
	return &follower{hub: h, leave: func() {
		hs.mutex.Lock()
		defer hs.mutex.Unlock()
		if h.readers--; h.readers == 0 {
			h.stop()
			delete(hs.byTenant, tenant)
		}
	}}
}

func (h *hub) current() ring {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return h.ring
}

// advance adds the next events to the ring.
func (h *hub) advance(ctx context.Context) error {
	next := h.current()
	read, err := new(renderer).readBatch(ctx, h.store, h.tenant, next.end(), contract.MaxPageLimit)
	switch {
	case contract.HasCode(err, contract.CodeCursorExpired):
		head, err := h.store.Head(ctx, h.tenant)
		if err != nil {
			return err
		}
		next = ring{batch: batch{after: head.Position()}, restarts: next.restarts + 1}
	case err != nil || len(read.events) == 0:
		return err
	case read.head-read.end().Sequence > maxHubBacklog:
		next.batch, next.bytes = batch{after: orderstore.Position{Epoch: read.after.Epoch, Sequence: read.head}}, 0
	default:
		next.add(read)
	}
	if next.head > next.end().Sequence {
		h.moved.Raise()
	}
	next.replaced = make(chan struct{})
	h.mutex.Lock()
	defer h.mutex.Unlock()
	close(h.ring.replaced)
	h.ring = next
	return nil
}

func (r *ring) add(read batch) {
	// Dropping half at a time pays for the copy, which lets go of the dropped events' memory.
	if r.bytes > ringBytes {
		for r.bytes > ringBytes/2 {
			r.bytes -= len(r.events[0].json)
			r.events = r.events[1:]
			r.after.Sequence++
		}
		r.events = slices.Clone(r.events)
	}
	for _, event := range read.events {
		r.bytes += len(event.json)
	}
	r.events, r.head = append(r.events, read.events...), read.head
}

// next returns the events after a position, at most limit. If there are none it waits for some, or for timeout.
func (f *follower) next(ctx context.Context, after orderstore.Position, limit int, timeout <-chan time.Time) (batch, error) {
	for {
		ring := f.current()
		skip := after.Sequence - ring.after.Sequence
		if skip < 0 || after.Epoch != ring.after.Epoch || f.checked != ring.restarts {
			f.checked = ring.restarts
			if read, err := new(renderer).readBatch(ctx, f.store, f.tenant, after, limit); err != nil || len(read.events) > 0 {
				return read, err
			}
		} else if skip < int64(len(ring.events)) {
			events := ring.events[skip:]
			return batch{after: after, events: events[:min(len(events), limit)], head: ring.head}, nil
		}
		select {
		case <-ring.replaced:
		case <-timeout:
			return batch{after: after, head: after.Sequence}, nil
		case <-ctx.Done():
			return batch{}, ctx.Err()
		}
	}
}
