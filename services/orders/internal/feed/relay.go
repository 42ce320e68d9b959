package feed

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"time"

	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/internal/orderstore"
)

const (
	// A round that left no backlog is followed by a pause, so that under load one read serves several commits. The
	// pause has a share for each event, which makes it grow to its limit past about 2,000 events a second.
	gatherPause    = 500 * time.Microsecond
	maxGatherPause = 30 * time.Millisecond
	// checkPeriod is how often the relay looks at the stream's end and saves its notes.
	checkPeriod = time.Second
)

// relay copies every tenant's events to the stream. The lease only keeps replicas out of each other's way; the chain is
// what keeps the stream right.
type relay struct {
	log    *slog.Logger
	store  *orderstore.Store
	broker *broker
	notes  notes
	due    *tenantQueue
	// failing is set from a failure until the relay has worked for a while, so that an outage is logged once.
	failing bool
}

// lead relays until the first fault and then gives up the lease, as another replica may reach NATS where this one
// cannot. Whoever leads next starts from what the stream holds.
func (r *relay) lead(ctx context.Context) error {
	if err := r.run(ctx); ctx.Err() == nil && !r.failing {
		r.failing, err = true, cmp.Or(r.broker.outage(), err)
		r.log.Warn("the relay to NATS stopped and will start again from the stream's end", "error", err)
	}
	return nil
}

func (r *relay) run(ctx context.Context) error {
	chain, err := openChain(ctx, r.broker)
	if err != nil {
		return err
	}
	defer chain.close()
	located, err := r.locate(ctx, chain)
	if err != nil {
		return err
	}
	s := &shift{relay: r, chain: chain, sent: located, unsaved: maps.Clone(located)}
	defer func() {
		// Notes that are late cost at worst a needless feed.reset.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_ = r.notes.save(ctx, s.unsaved)
	}()
	r.due.add("")
	checks := time.NewTicker(checkPeriod)
	defer checks.Stop()
	for err == nil {
		select {
		case <-r.due.added:
			err = s.round(ctx)
		case <-checks.C:
			err = s.check(ctx)
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	return err
}

// shift is the relay's work on one chain.
type shift struct {
	*relay
	chain *chain
	// sent is each tenant's progress if all that was sent gets stored. unsaved has only what was stored.
	sent, unsaved map[string]progress
	// inFlight is the last round, which NATS stores while the next is read.
	inFlight []delivery
}

// round publishes the next events of the tenants whose turn it is.
func (s *shift) round(ctx context.Context) error {
	tenants, busy := s.due.take(roundTenants)
	after := make(map[string]orderstore.Position, len(tenants))
	for _, tenant := range tenants {
		if tenant != "" {
			after[tenant] = s.sent[tenant].Position
		} else if err := s.queueAllBehind(ctx); err != nil {
			return err
		}
	}
	if len(after) == 0 {
		return nil
	}
	deliveries, backlog, err := s.read(ctx, after)
	if err != nil {
		return err
	}
	if err := s.settle(ctx); err != nil {
		return err
	}
	if err := s.chain.send(ctx, deliveries); err != nil {
		return err
	}
	s.inFlight = deliveries
	var pause time.Duration
	for _, delivery := range deliveries {
		s.sent[delivery.after.Tenant] = delivery.after
		pause += time.Duration(len(delivery.events)) * gatherPause
	}
	if busy || backlog {
		return nil
	}
	background.Sleep(ctx, min(pause, maxGatherPause))
	return s.settle(ctx)
}

func (s *shift) queueAllBehind(ctx context.Context) error {
	heads, err := s.store.Heads(ctx)
	for _, head := range heads {
		if s.sent[head.Tenant].Position != head.Position() {
			s.due.add(head.Tenant)
		}
	}
	return err
}

// read renders the events after the positions. It queues again the tenants that have more, and tells if there are any.
func (s *shift) read(ctx context.Context, after map[string]orderstore.Position) (deliveries []delivery, backlog bool, err error) {
	err = readRound(ctx, s.log, s.store, after, func(listing orderstore.Listing) error {
		next, err := s.deliver(listing)
		if err != nil {
			return err // measureLag queues the tenant again.
		}
		if len(next.events) > 0 {
			deliveries = append(deliveries, next)
		}
		if next.after.Position != listing.Head.Position() {
			backlog = true
			s.due.add(listing.Head.Tenant)
		}
		return nil
	})
	return deliveries, backlog, err
}

// deliver decides what comes next for a tenant: events, a feed.reset, or nothing in this round.
func (s *shift) deliver(listing orderstore.Listing) (delivery, error) {
	head := listing.Head
	at, known := s.sent[head.Tenant]
	if !known {
		s.sent[head.Tenant] = progress{Tenant: head.Tenant, Position: orderstore.Position{Epoch: head.Epoch}}
		return delivery{after: s.sent[head.Tenant]}, nil
	}
	if head.Holds(at.Position) != nil {
		mark := head.Floor
		// If the stream is ahead, a backup was restored without a reset, and the stream has had all that is retained.
		if at.Epoch == head.Epoch && at.Sequence > head.Sequence {
			mark = head.Mark
		}
		at.Position = orderstore.Position{Epoch: head.Epoch, Sequence: mark.Sequence}
		at.LastReset = at.Position
		reset, err := renderReset(head.Tenant, at.Position, mark.State())
		return delivery{events: []event{reset}, after: at}, err
	}
	events, err := new(renderer).render(head.Tenant, at.Position, listing.Versions)
	at.Sequence += int64(len(events))
	return delivery{events: events, after: at}, err
}

// settle waits until the round in flight is stored.
func (s *shift) settle(ctx context.Context) error {
	if err := s.chain.confirm(ctx); err != nil {
		return err
	}
	for _, delivery := range s.inFlight {
		s.unsaved[delivery.after.Tenant] = delivery.after
		publishedEvents.Add(float64(len(delivery.events)))
	}
	s.inFlight = nil
	return nil
}

func (s *shift) check(ctx context.Context) error {
	if err := s.settle(ctx); err != nil {
		return err
	}
	if err := s.chain.check(ctx); err != nil {
		return err
	}
	if err := s.notes.save(ctx, s.unsaved); err != nil {
		return err
	}
	clear(s.unsaved)
	if s.failing {
		s.failing = false
		s.log.Info("the relay to NATS works again")
	}
	return nil
}
