// Package feed hands out each tenant's changes in commit order, over HTTP and NATS.
package feed

import (
	"context"
	"log/slog"
	"net/http"

	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/orderfeed/orderfeed/internal/httpapi"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/paging"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// Config holds the feed's settings.
type Config struct{}

// Feed is the change feed.
type Feed struct {
	log   *slog.Logger
	store *orderstore.Store
	hubs  *hubs
}

// New makes the Feed.
func New(_ Config, _ string, log *slog.Logger, _ *mongo.Database, store *orderstore.Store) (*Feed, error) {
	return &Feed{log: log, store: store, hubs: newHubs(log, store)}, nil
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
	f.store.WatchHeads(ctx, f.log, f.hubs.wake)
	return nil
}
