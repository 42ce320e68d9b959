package notify

import (
	"cmp"
	"context"
	"net/http"

	"github.com/orderfeed/orderfeed/internal/api/httpapi"
	"github.com/orderfeed/orderfeed/internal/api/idempotency"
	"github.com/orderfeed/orderfeed/internal/api/input"
	"github.com/orderfeed/orderfeed/internal/api/paging"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/webhook/answerkey"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/services/notify/internal/store"
)

func (s *Service) listEndpoints(w http.ResponseWriter, r *httpapi.Request) error {
	walk, err := paging.Begin[string](s.keys, r, "webhook-endpoints", struct{}{}, false)
	if err != nil {
		return err
	}
	page, err := s.store.Endpoints(r.Context(), r.Caller.Tenant, walk)
	if err != nil {
		return err
	}
	shown, err := s.showEndpoints(r.Context(), r, page.Items...)
	if err != nil {
		return err
	}
	return httpapi.JSON(w, http.StatusOK, contract.Page[contract.WebhookEndpoint]{Items: shown, Page: page.Page})
}

func (s *Service) getEndpoint(w http.ResponseWriter, r *httpapi.Request) error {
	endpoint, err := s.store.Endpoint(r.Context(), r.Caller.Tenant, r.Var("id"))
	if err != nil {
		return err
	}
	shown, err := s.showEndpoints(r.Context(), r, endpoint)
	if err != nil {
		return err
	}
	return httpapi.JSON(w, http.StatusOK, shown[0])
}

func (s *Service) createEndpoint(ctx context.Context, r *httpapi.Request) (result, error) {
	request, start, err := s.readChange(r, store.Endpoint{})
	if err != nil {
		return result{}, err
	}
	created, secret, err := s.store.CreateEndpoint(ctx, r.Caller.Tenant, request, start, s.maxEndpoints)
	if err != nil {
		return result{}, err
	}
	made, err := s.answerEndpoint(ctx, r, http.StatusCreated, created, secret)
	made.Location = "/v1/webhook-endpoints/" + created.ID
	return made, err
}

func (s *Service) patchEndpoint(ctx context.Context, r *httpapi.Request) (result, error) {
	endpoint, err := s.endpointToChange(ctx, r)
	if err != nil {
		return result{}, err
	}
	request, start, err := s.readChange(r, endpoint)
	if err != nil {
		return result{}, err
	}
	patched, err := s.store.PatchEndpoint(ctx, endpoint, request, start)
	if err != nil {
		return result{}, err
	}
	return s.answerEndpoint(ctx, r, http.StatusOK, patched, "")
}

func (s *Service) retryEndpoint(ctx context.Context, r *httpapi.Request) (result, error) {
	endpoint, err := s.endpointToChange(ctx, r)
	if err := cmp.Or(err, input.NoFields(r.JSON)); err != nil {
		return result{}, err
	}
	if endpoint.Orders == nil {
		return result{}, contract.Errorf(contract.CodeInvalidState,
			"The endpoint %s has no order events. Redeliver its failed deliveries instead.", endpoint.ID)
	}
	if err := s.store.RetryOrders(ctx, endpoint); err != nil {
		return result{}, err
	}
	return s.answerEndpoint(ctx, r, http.StatusAccepted, endpoint, "")
}

func (s *Service) deleteEndpoint(ctx context.Context, r *httpapi.Request) (result, error) {
	endpoint, err := s.endpointToChange(ctx, r)
	if err == nil {
		err = s.store.DeleteEndpoint(ctx, endpoint)
	}
	return result{Response: idempotency.Response{Status: http.StatusNoContent}}, err
}

// answerEndpoint answers a write with its endpoint. secret may be empty.
func (s *Service) answerEndpoint(
	ctx context.Context, r *httpapi.Request, status int, endpoint store.Endpoint, secret string,
) (result, error) {
	shown, err := s.showEndpoints(ctx, r, endpoint)
	if err != nil {
		return result{}, err
	}
	shown[0].Secret = secret
	return answer(status, shown[0])
}

// showEndpoints adds to each endpoint where it stands in the feed.
func (s *Service) showEndpoints(
	ctx context.Context, r *httpapi.Request, endpoints ...store.Endpoint,
) ([]contract.WebhookEndpoint, error) {
	var withOrders []string
	for _, endpoint := range endpoints {
		if endpoint.Orders != nil {
			withOrders = append(withOrders, endpoint.ID)
		}
	}
	subscriptions, err := s.store.Subscriptions(ctx, withOrders...)
	if err != nil {
		return nil, err
	}
	// The head is read last, so that no subscription is ahead of it. If it cannot be read, only the lag is left out.
	var head orderstore.Head
	if len(subscriptions) > 0 {
		head, err = s.orders.Head(r.Context(), r.Caller.Tenant)
		head.Err = err
	}
	// The answer to a write is recorded for its idempotency key, where an erasure would not reach a receiver's answer.
	if r.Method != http.MethodGet || !readsOrders(r) {
		for _, subscription := range subscriptions {
			subscription.AnswerKey = answerkey.Key{}
		}
	}
	shown := make([]contract.WebhookEndpoint, len(endpoints))
	for i, endpoint := range endpoints {
		shown[i] = endpoint.Public(subscriptions[endpoint.ID], head)
	}
	return shown, nil
}
