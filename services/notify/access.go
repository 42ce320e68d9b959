package notify

import (
	"context"
	"slices"

	"github.com/orderfeed/orderfeed/internal/api/httpapi"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/services/notify/internal/store"
)

// Order webhooks carry orders, so the scope webhooks alone must not give a way to get them.

func readsOrders(r *httpapi.Request) bool {
	return slices.Contains(r.Caller.Scopes, contract.ScopeOrdersRead)
}

func requireOrdersRead(r *httpapi.Request) error {
	if readsOrders(r) {
		return nil
	}
	return contract.Errorf(contract.CodeForbidden,
		"The API key lacks the scope %s, which order webhooks need.", contract.ScopeOrdersRead)
}

// endpointToChange reads the endpoint of the request's path, if the caller may change it.
func (s *Service) endpointToChange(ctx context.Context, r *httpapi.Request) (store.Endpoint, error) {
	endpoint, err := s.store.Endpoint(ctx, r.Caller.Tenant, r.Var("id"))
	if err == nil && endpoint.Orders != nil {
		err = requireOrdersRead(r)
	}
	return endpoint, err
}

// visibleDelivery reads the delivery of the request's path, if the caller may see it.
func (s *Service) visibleDelivery(ctx context.Context, r *httpapi.Request) (store.Delivery, error) {
	delivery, err := s.store.Delivery(ctx, r.Caller.Tenant, r.Var("id"))
	if err == nil && delivery.Orders != nil {
		err = requireOrdersRead(r)
	}
	return delivery, err
}
