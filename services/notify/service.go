// Package notify is the service that tells receivers of order changes and finished exports by signed webhooks, at least
// once each. It owns endpoints, their secrets and the delivery log, and needs no store but MongoDB.
package notify

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync"

	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/orderfeed/orderfeed/internal/api/httpapi"
	"github.com/orderfeed/orderfeed/internal/api/idempotency"
	"github.com/orderfeed/orderfeed/internal/api/paging"
	"github.com/orderfeed/orderfeed/internal/base/setting"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/storage/keyring"
	"github.com/orderfeed/orderfeed/internal/webhook/addressguard"
	"github.com/orderfeed/orderfeed/internal/webhook/outbox"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/services/notify/internal/dispatch"
	"github.com/orderfeed/orderfeed/services/notify/internal/push"
	"github.com/orderfeed/orderfeed/services/notify/internal/store"
)

// Config holds the service's settings.
type Config struct {
	dispatch.Config `embed:""`
	Orders          push.Config `embed:""`
	MaxEndpoints    int         `name:"webhook-max-endpoints" env:"ORDERFEED_WEBHOOK_MAX_ENDPOINTS" default:"200" help:"Webhook endpoints that a tenant may have."`
}

// Service serves and delivers webhooks.
type Service struct {
	maxEndpoints int
	guard        *addressguard.Guard
	keys         *keyring.Keyring
	ledger       *idempotency.Ledger
	store        *store.Store
	orders       *orderstore.Store
	dispatcher   *dispatch.Dispatcher
	pusher       *push.Pusher
}

// Dependencies is what the Service works with.
type Dependencies struct {
	Log    *slog.Logger
	DB     *mongo.Database
	Orders *orderstore.Store
	Keys   *keyring.Keyring
	Ledger *idempotency.Ledger
	// Guard judges receivers' URLs and addresses.
	Guard *addressguard.Guard
	// PublicURL is where callers reach the API, without a final slash.
	PublicURL string
}

// New checks the settings, prepares the service's collections, and upgrades what an earlier release stored in them.
func New(ctx context.Context, config Config, with Dependencies) (*Service, error) {
	err := errors.Join(config.Check(), config.Orders.Check(),
		setting.AtLeast("ORDERFEED_WEBHOOK_MAX_ENDPOINTS", config.MaxEndpoints, 0))
	if err != nil {
		return nil, err
	}
	webhooks, err := store.Open(ctx, with.DB, with.Keys)
	if err != nil {
		return nil, err
	}
	if err := webhooks.Upgrade(ctx, with.PublicURL); err != nil {
		return nil, err
	}
	notices, err := outbox.Open(ctx, with.DB)
	if err != nil {
		return nil, err
	}
	if err := notices.Upgrade(ctx, with.Keys, with.PublicURL); err != nil {
		return nil, err
	}
	return &Service{
		maxEndpoints: config.MaxEndpoints, guard: with.Guard, keys: with.Keys, ledger: with.Ledger, store: webhooks,
		orders: with.Orders, dispatcher: dispatch.New(config.Config, with.Guard, with.Log, with.DB, notices, webhooks),
		pusher: push.New(config.Orders, push.Dependencies{
			Log: with.Log, Store: webhooks, Orders: with.Orders, Guard: with.Guard, Timeout: config.Timeout,
		}),
	}, nil
}

// Run delivers webhooks until ctx ends.
func (s *Service) Run(ctx context.Context) error {
	var jobs sync.WaitGroup
	jobs.Go(func() { s.dispatcher.Run(ctx) })
	jobs.Go(func() { s.pusher.Run(ctx) })
	jobs.Wait()
	return nil
}

// Routes lists the service's routes.
func (s *Service) Routes() []httpapi.Route {
	route := func(method, path string, handle httpapi.Handler, params ...string) httpapi.Route {
		scopes := []contract.Scope{contract.ScopeWebhooks}
		return httpapi.Route{Method: method, Path: path, Scopes: scopes, Params: params, Handle: handle}
	}
	return []httpapi.Route{
		route(http.MethodGet, "/v1/callback-secret", s.callbackSecret),
		route(http.MethodPost, "/v1/callback-secret/rotation", s.write(s.rotateCallbackSecret)),
		route(http.MethodGet, "/v1/webhook-endpoints", s.listEndpoints, paging.Params()...),
		route(http.MethodPost, "/v1/webhook-endpoints", s.write(s.createEndpoint)),
		route(http.MethodGet, "/v1/webhook-endpoints/{id}", s.getEndpoint),
		route(http.MethodPatch, "/v1/webhook-endpoints/{id}", s.write(s.patchEndpoint)),
		route(http.MethodDelete, "/v1/webhook-endpoints/{id}", s.write(s.deleteEndpoint)),
		route(http.MethodPost, "/v1/webhook-endpoints/{id}/rotation", s.write(s.rotateEndpointSecret)),
		route(http.MethodPost, "/v1/webhook-endpoints/{id}/pings", s.write(s.ping)),
		route(http.MethodPost, "/v1/webhook-endpoints/{id}/retries", s.write(s.retryEndpoint)),
		route(http.MethodGet, "/v1/webhook-deliveries", s.listDeliveries, paging.Params("status", "endpointId", "exportId")...),
		route(http.MethodGet, "/v1/webhook-deliveries/{id}", s.getDelivery),
		route(http.MethodPost, "/v1/webhook-deliveries/{id}/redeliveries", s.write(s.redeliver)),
		route(http.MethodPost, "/v1/webhook-redeliveries", s.write(s.redeliverFailed)),
	}
}
