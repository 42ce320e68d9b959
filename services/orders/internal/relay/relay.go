// Package relay copies every tenant's events from MongoDB to the NATS stream, going on from whatever the stream holds.
// A lease keeps instances out of each other's way, but it is the chain that keeps the stream free of gaps and repeats.
package relay

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/internal/changes"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/storage/lease"
)

// leaderTerm lets another instance take over well within ten seconds, and a leader sit out a MongoDB hiccup.
const leaderTerm = 5 * time.Second

// Relay is one instance's part in relaying.
type Relay struct {
	log    *slog.Logger
	store  *orderstore.Store
	reader *changes.Reader
	broker *broker
	notes  notes
	due    *changes.TenantQueue
}

// New makes the Relay. NATS need not be up.
func New(config Config, natsURL string, log *slog.Logger, store *orderstore.Store, reader *changes.Reader) (*Relay, error) {
	if err := config.check(); err != nil {
		return nil, err
	}
	broker, err := dialBroker(config, natsURL, log)
	if err != nil {
		return nil, err
	}
	return &Relay{
		log: log, store: store, reader: reader, broker: broker,
		notes: notes{store.DB.Collection("relay_progress")}, due: changes.NewTenantQueue(),
	}, nil
}

// Wake says that the tenant, or any tenant for "", may have new events.
func (r *Relay) Wake(tenant string) { r.due.Add(tenant) }

// Run relays whenever this instance leads, and measures the lag, until ctx ends.
func (r *Relay) Run(ctx context.Context) {
	defer r.broker.conn.Close()
	var measuring sync.WaitGroup
	measuring.Go(func() { background.Loop(ctx, r.log, "measure the relay's lag", lagPeriod, nil, r.measureLag) })
	lease.Lead(ctx, r.log, r.store.DB, "relay", leaderTerm, r.lead)
	measuring.Wait()
}

// lead relays until the first fault and then gives up the lease, as another instance may reach NATS where this one
// cannot. Whoever leads next starts from what the stream holds.
func (r *Relay) lead(ctx context.Context) error {
	return r.broker.explain(r.publish(ctx))
}
