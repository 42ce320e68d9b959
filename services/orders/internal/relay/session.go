package relay

import (
	"context"
	"fmt"
	"maps"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/internal/changes"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

const (
	// A round that left no backlog is followed by a pause, so that under load one read serves several commits. The
	// pause has a share for each event, which makes it grow to its limit past about 2,000 events a second.
	gatherPause    = 500 * time.Microsecond
	maxGatherPause = 30 * time.Millisecond
	// checkPeriod is how often the relay looks at the stream's end and saves its notes.
	checkPeriod = time.Second
)

var publishedEvents = promauto.NewCounter(prometheus.CounterOpts{
	Name: "orderfeed_feed_events_published_total", Help: "Events that this instance's relay stored in the NATS stream.",
})

// publishSession is the relay's work from when it finds the stream's end until the first fault.
type publishSession struct {
	*Relay
	chain *chain
	// sent is each tenant's progress if all that was sent gets stored. unsaved has only what was stored.
	sent, unsaved map[string]progress
	// inFlight is the last round, which NATS stores while the next is read.
	inFlight []delivery
}

// publish runs one publishSession.
func (r *Relay) publish(ctx context.Context) error {
	chain, err := openChain(ctx, r.broker)
	if err != nil {
		return err
	}
	if err := chain.checkSize(largestMessage); err != nil {
		r.log.Warn("NATS cannot take the largest orders; a tenant that has one will not be relayed", "error", err)
	}
	located, err := r.locate(ctx, chain)
	if err != nil {
		return fmt.Errorf("find where the tenants stand in the stream: %w", err)
	}
	s := &publishSession{Relay: r, chain: chain, sent: located, unsaved: maps.Clone(located)}
	defer func() {
		// Notes that are late cost at worst a needless feed.reset.
		ctx, cancel := background.Grace(ctx, time.Second)
		defer cancel()
		_ = r.notes.save(ctx, s.unsaved)
	}()
	r.due.Add("")
	checks := time.NewTicker(checkPeriod)
	defer checks.Stop()
	for err == nil {
		select {
		case <-r.due.Added:
			err = s.round(ctx)
		case <-checks.C:
			err = s.check(ctx)
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	return err
}

// round publishes the next events of the tenants that have waited longest.
func (s *publishSession) round(ctx context.Context) error {
	tenants, busy := s.due.Take(changes.RoundTenants)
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
	deliveries, behind, err := s.read(ctx, after)
	if err != nil {
		return err
	}
	if err := s.settle(); err != nil {
		return err
	}
	if err := s.chain.send(ctx, deliveries); err != nil {
		return fmt.Errorf("send events to NATS: %w", err)
	}
	s.inFlight = deliveries
	var pause time.Duration
	for _, delivery := range deliveries {
		s.sent[delivery.after.Tenant] = delivery.after
		pause += time.Duration(len(delivery.events)) * gatherPause
	}
	if busy || behind {
		return nil
	}
	background.Sleep(ctx, min(pause, maxGatherPause))
	return s.settle()
}

func (s *publishSession) queueAllBehind(ctx context.Context) error {
	heads, err := s.store.Heads(ctx)
	for _, head := range heads {
		if head.Err != nil || s.sent[head.Tenant].Position != head.Position() {
			s.due.Add(head.Tenant)
		}
	}
	return err
}

// read renders the events after the positions. It queues again the tenants that have more, and tells if there are any.
func (s *publishSession) read(ctx context.Context, after map[string]orderstore.Position) (all []delivery, behind bool, err error) {
	err = s.reader.ReadRound(ctx, after, func(backlog changes.Backlog) error {
		next, err := s.nextDelivery(ctx, backlog)
		if err != nil {
			return err // measureLag queues the tenant again.
		}
		if len(next.events) > 0 {
			all = append(all, next)
		}
		if next.after.Position != backlog.Head.Position() {
			behind = true
			s.due.Add(backlog.Head.Tenant)
		}
		return nil
	})
	return all, behind, err
}

// nextDelivery decides what comes next for a tenant: events, a feed.reset, or nothing in this round.
func (s *publishSession) nextDelivery(ctx context.Context, backlog changes.Backlog) (delivery, error) {
	head := backlog.Head
	if head.Err != nil {
		return delivery{}, head.Err
	}
	at, known := s.sent[head.Tenant]
	if !known {
		s.sent[head.Tenant] = progress{Tenant: head.Tenant, Position: orderstore.Position{Epoch: head.Epoch.ID}}
		return delivery{after: s.sent[head.Tenant]}, nil
	}
	if contract.HasCode(backlog.Err, contract.CodeCursorExpired) {
		return s.startOver(ctx, head, at)
	}
	batch, err := new(changes.Memory).Render(backlog)
	if err != nil {
		return delivery{}, err
	}
	batch.Events, err = s.chain.fitting(batch.Events)
	at.Position = batch.End()
	return delivery{events: batch.Events, after: at}, err
}

// settle waits until the round in flight is stored.
func (s *publishSession) settle() error {
	if err := s.chain.confirm(); err != nil {
		return err
	}
	for _, delivery := range s.inFlight {
		s.unsaved[delivery.after.Tenant] = delivery.after
		publishedEvents.Add(float64(len(delivery.events)))
	}
	s.inFlight = nil
	return nil
}

func (s *publishSession) check(ctx context.Context) error {
	if err := s.settle(); err != nil {
		return err
	}
	if err := s.chain.check(ctx); err != nil {
		return fmt.Errorf("check the stream's end: %w", err)
	}
	if err := s.notes.save(ctx, s.unsaved); err != nil {
		return fmt.Errorf("save the relay's progress: %w", err)
	}
	clear(s.unsaved)
	background.Progress(ctx)
	return nil
}
