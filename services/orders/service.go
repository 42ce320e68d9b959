// Package orders is the service that owns orders: their REST API and their change feed. It alone writes to the order
// store.
package orders

import (
	"context"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/orderfeed/orderfeed/internal/api/admission"
	"github.com/orderfeed/orderfeed/internal/api/apikeys"
	"github.com/orderfeed/orderfeed/internal/api/httpapi"
	"github.com/orderfeed/orderfeed/internal/api/idempotency"
	"github.com/orderfeed/orderfeed/internal/api/paging"
	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/internal/changes"
	"github.com/orderfeed/orderfeed/internal/erasure"
	"github.com/orderfeed/orderfeed/internal/order/rules"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/orderstore/commit"
	"github.com/orderfeed/orderfeed/internal/orderstore/integrity"
	"github.com/orderfeed/orderfeed/internal/orderstore/retention"
	"github.com/orderfeed/orderfeed/internal/orderstore/search"
	"github.com/orderfeed/orderfeed/internal/storage/keyring"
	"github.com/orderfeed/orderfeed/internal/storage/lease"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/services/orders/internal/feedhttp"
	"github.com/orderfeed/orderfeed/services/orders/internal/relay"
)

// maxOrderBody leaves room for an order at the size limit that is indented or has all its text escaped.
const maxOrderBody = 8 * contract.MaxOrderBytes

// createMemory covers what the server adds to a new order. The rest is counted with the body.
const createMemory = 2 * contract.MaxOrderBytes

// itemsMemory covers an order's live version, an older one, and their decoded items.
const itemsMemory = 3 * admission.OrderBytes

// retentionTerm is how long a dead instance keeps others from purging.
const retentionTerm = 5 * time.Second

// migrationPause is how soon a tenant that was left locked is taken up.
const migrationPause = 2 * time.Second

// Config holds the service's settings, which are all the feed's.
type Config = relay.Config

// Dependencies is what the Service works with.
type Dependencies struct {
	Log      *slog.Logger
	NATSURL  string
	Store    *orderstore.Store
	Ledger   *idempotency.Ledger
	Keys     *keyring.Keyring
	Erasures *erasure.Store
	APIKeys  *apikeys.Store
	// Foreground is told of each request but the feed's, which may last for days.
	Foreground *background.Foreground
}

// Service serves orders.
type Service struct {
	Dependencies
	config    Config
	committer *commit.Committer
	search    *search.Reader
	hubs      *changes.Hubs
	feed      *feedhttp.Feed
	relay     *relay.Relay
}

// New makes the Service. NATS need not be up.
func New(config Config, with Dependencies) (*Service, error) {
	reader := changes.NewReader(with.Store, with.Log)
	publisher, err := relay.New(config, with.NATSURL, with.Log, with.Store, reader)
	if err != nil {
		return nil, err
	}
	hubs := changes.NewHubs(with.Log, reader)
	return &Service{
		Dependencies: with, config: config, committer: commit.New(with.Store, with.Ledger), search: search.New(with.Store),
		hubs: hubs, feed: feedhttp.New(with.Store, reader, hubs), relay: publisher,
	}, nil
}

// Run feeds changes out, purges old ones and works on erasures, until ctx ends.
func (s *Service) Run(ctx context.Context) error {
	var jobs sync.WaitGroup
	jobs.Go(func() { s.relay.Run(ctx) })
	jobs.Go(func() { s.runErasures(ctx) })
	jobs.Go(func() { lease.Lead(ctx, s.Log, s.Store.DB, "retention", retentionTerm, s.keepPurging) })
	// A server of the format before can still add a tenant, and a repair can be cut short.
	jobs.Go(func() {
		background.Loop(ctx, s.Log, "finish migrations", migrationPause, nil, func(ctx context.Context) error {
			return integrity.Migrate(ctx, s.Store, s.Log)
		})
	})
	s.Store.WatchHeads(ctx, s.Log, func(tenant string) {
		s.hubs.Wake(tenant)
		s.relay.Wake(tenant)
	})
	jobs.Wait()
	return nil
}

// keepPurging lets history outstay the retention by a tenth of it, or by a minute if that is less.
func (s *Service) keepPurging(ctx context.Context) error {
	pause := min(s.config.Retention/10, time.Minute)
	background.Loop(ctx, s.Log, "purge history", pause, nil, func(ctx context.Context) error {
		// A process whose own clock is ahead must not purge early.
		clock, err := mongodb.NewClock(ctx, s.Store.DB)
		if err != nil {
			return err
		}
		return retention.Purge(ctx, s.Store, clock.Now().Add(-s.config.Retention))
	})
	return nil
}

// Routes lists the service's routes.
func (s *Service) Routes() []httpapi.Route {
	// A list takes its own memory, once it knows the size of the page.
	list := func(path string, handle httpapi.Handler, params ...string) httpapi.Route {
		return httpapi.Route{
			Method: http.MethodGet, Path: path, Scopes: []contract.Scope{contract.ScopeOrdersRead}, Params: params, Handle: handle,
		}
	}
	read := func(path string, memory int64, handle httpapi.Handler, params ...string) httpapi.Route {
		route := list(path, handle, params...)
		route.Memory = memory
		return route
	}
	// Even a write with no body may load and return an order of the largest size.
	write := func(method, path string, maxBody int64, handle httpapi.Handler) httpapi.Route {
		return httpapi.Route{
			Method: method, Path: path, Scopes: []contract.Scope{contract.ScopeOrdersWrite},
			MaxBody: maxBody, Memory: admission.OrderBytes, Handle: handle,
		}
	}
	create := func(path string, maxBody int64, handle httpapi.Handler) httpapi.Route {
		route := write(http.MethodPost, path, maxBody, handle)
		route.Memory = createMemory
		return route
	}
	routes := []httpapi.Route{
		list("/v1/orders", s.list, listParams...),
		create("/v1/orders", maxOrderBody, s.create),
		read("/v1/orders/{id}", admission.OrderBytes, s.get, "fields"),
		write(http.MethodPut, "/v1/orders/{id}", maxOrderBody, s.edit(rules.Replace)),
		write(http.MethodPatch, "/v1/orders/{id}", maxOrderBody, s.edit(rules.Patch)),
		write(http.MethodDelete, "/v1/orders/{id}", httpapi.DefaultMaxBody, s.delete),
		create("/v1/order-batches", contract.MaxBatchBytes, s.createBatch),
		read("/v1/order-digest", 0, s.digest),
		list("/v1/customers/{customerId}/orders", s.list, listParams...),
		read("/v1/orders/{id}/items", itemsMemory, s.listItems, paging.Params()...),
		list("/v1/orders/{id}/versions", s.listVersions, paging.Params("include")...),
		{Method: http.MethodGet, Path: "/v1/me", Handle: s.me},
	}
	for _, step := range rules.Steps {
		handle := s.advance(contract.Action(step.Name), step.Take)
		routes = append(routes, write(http.MethodPost, "/v1/orders/{id}/"+string(step.Name), maxOrderBody, handle))
	}
	for _, entries := range rules.EntryLists {
		handle := s.advance(entries.Action, entries.Add)
		routes = append(routes, write(http.MethodPost, "/v1/orders/{id}/"+entries.Name(), maxOrderBody, handle))
	}
	for i, route := range routes {
		routes[i].Handle = func(w http.ResponseWriter, r *httpapi.Request) error {
			return s.Foreground.Serve(func() error { return route.Handle(w, r) })
		}
	}
	return slices.Concat(routes, s.erasureRoutes(), s.feed.Routes())
}
