// Package feed hands out each tenant's changes in commit order, over HTTP and NATS, and ends their retention.
//
// MongoDB is the only truth. HTTP readers read it, through a shared hub once they have caught up. The relay copies it
// to the NATS stream after whatever the stream holds. Either way a reader gets every event or is told that it cannot.
package feed

import (
	"context"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/orderfeed/orderfeed/internal/api/httpapi"
	"github.com/orderfeed/orderfeed/internal/api/paging"
	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/storage/lease"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// leaderTerm lets another replica take over well within ten seconds, and a leader sit out a MongoDB hiccup.
const leaderTerm = 5 * time.Second

// Feed is the change feed.
type Feed struct {
	config Config
	log    *slog.Logger
	db     *mongo.Database
	store  *orderstore.Store
	hubs   *hubs
	relay  *relay
}

// New makes the Feed. NATS need not be up.
func New(config Config, natsURL string, log *slog.Logger, db *mongo.Database, store *orderstore.Store) (*Feed, error) {
	if err := config.check(); err != nil {
		return nil, err
	}
	broker, err := dialBroker(config, natsURL, log)
	if err != nil {
		return nil, err
	}
	return &Feed{
		config: config, log: log, db: db, store: store, hubs: newHubs(log, db, store),
		relay: &relay{log: log, store: store, broker: broker, notes: notes{db.Collection("relay_progress")}, due: newTenantQueue()},
	}, nil
}

// Routes lists the feed's routes.
func (f *Feed) Routes() []httpapi.Route {
	return []httpapi.Route{{
		Method: http.MethodGet, Path: "/v1/changes", Scopes: []contract.Scope{contract.ScopeOrdersRead},
		Params: paging.Params("until", "start", "wait"), LongLived: true, Handle: f.changes,
	}}
}

// Run works until ctx ends.
func (f *Feed) Run(ctx context.Context) error {
	defer f.relay.broker.conn.Close()
	var jobs sync.WaitGroup
	jobs.Go(func() { lease.Lead(ctx, f.log, f.db, "relay", leaderTerm, f.relay.lead) })
	jobs.Go(func() { lease.Lead(ctx, f.log, f.db, "retention", leaderTerm, f.retain) })
	jobs.Go(func() { background.Loop(ctx, f.log, "measure the relay's lag", lagPeriod, nil, f.relay.measureLag) })
	f.store.WatchHeads(ctx, f.log, func(tenant string) {
		f.hubs.wake(tenant)
		f.relay.due.add(tenant)
	})
	jobs.Wait()
	return nil
}

func (f *Feed) retain(ctx context.Context) error {
	background.Loop(ctx, f.log, "purge history", f.config.purgePeriod(), nil, func(ctx context.Context) error {
		return f.store.Purge(ctx, time.Now().Add(-f.config.Retention))
	})
	return nil
}
