// Package orders is the service that owns orders: their REST API and their change feed. It alone writes to the order
// store.
package orders

import (
	"context"
	"log/slog"
	"net/http"

	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/orderfeed/orderfeed/internal/api/admission"
	"github.com/orderfeed/orderfeed/internal/api/httpapi"
	"github.com/orderfeed/orderfeed/internal/api/paging"
	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/storage/keyring"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/services/orders/internal/feed"
	"github.com/orderfeed/orderfeed/services/orders/internal/rules"
)

// maxOrderBody leaves room for an order at the size limit that is indented or has all its text escaped.
const maxOrderBody = 8 * contract.MaxOrderBytes

// itemsMemory covers an order's live version, an older one, and their decoded items.
const itemsMemory = 3 * admission.OrderBytes

// Config holds the service's settings, which are all the feed's.
type Config = feed.Config

// Service serves orders.
type Service struct {
	store *orderstore.Store
	keys  *keyring.Keyring
	feed  *feed.Feed
	// foreground is told of each request but the feed's, which may last for days.
	foreground *background.Foreground
}

// New makes the Service.
func New(config Config, natsURL string, log *slog.Logger, db *mongo.Database, store *orderstore.Store, keys *keyring.Keyring, foreground *background.Foreground) (*Service, error) {
	changes, err := feed.New(config, natsURL, log, db, store)
	return &Service{store: store, keys: keys, feed: changes, foreground: foreground}, err
}

// Run feeds changes out until ctx ends.
func (s *Service) Run(ctx context.Context) error { return s.feed.Run(ctx) }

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
	routes := []httpapi.Route{
		list("/v1/orders", s.list, listParams...),
		write(http.MethodPost, "/v1/orders", maxOrderBody, s.create),
		read("/v1/orders/{id}", admission.OrderBytes, s.get, "fields"),
		write(http.MethodPut, "/v1/orders/{id}", maxOrderBody, s.edit(rules.Replace)),
		write(http.MethodPatch, "/v1/orders/{id}", maxOrderBody, s.edit(rules.Patch)),
		write(http.MethodDelete, "/v1/orders/{id}", httpapi.DefaultMaxBody, s.delete),
		write(http.MethodPost, "/v1/order-batches", contract.MaxBatchBytes, s.createBatch),
		read("/v1/order-digest", 0, s.digest),
		list("/v1/customers/{customerId}/orders", s.list, listParams...),
		read("/v1/orders/{id}/items", itemsMemory, s.listItems, paging.Params()...),
		list("/v1/orders/{id}/versions", s.listVersions, paging.Params()...),
		{Method: http.MethodGet, Path: "/v1/me", Handle: s.me},
	}
	for _, step := range rules.Steps {
		routes = append(routes, write(http.MethodPost, "/v1/orders/{id}/"+string(step.Name), maxOrderBody, s.transition(step)))
	}
	for i, route := range routes {
		routes[i].Handle = func(w http.ResponseWriter, r *httpapi.Request) error {
			return s.foreground.Serve(func() error { return route.Handle(w, r) })
		}
	}
	return append(routes, s.feed.Routes()...)
}
