package notify

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/orderfeed/orderfeed/internal/api/httpapi"
	"github.com/orderfeed/orderfeed/internal/api/input"
	"github.com/orderfeed/orderfeed/internal/api/paging"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/services/notify/internal/store"
)

var parseDeliveryStatus = input.OneOf(contract.DeliveryPending, contract.DeliveryDelivered, contract.DeliveryFailed)

func (s *Service) listDeliveries(w http.ResponseWriter, r *httpapi.Request) error {
	query := store.DeliveryQuery{
		Status:     input.Param(r.Query, "status", "", parseDeliveryStatus),
		EndpointID: input.Param(r.Query, "endpointId", "", input.ParseIdentifier),
		ExportID:   input.Param(r.Query, "exportId", "", input.ParseIdentifier),
	}
	walk, err := paging.Begin[string](s.keys, r, "webhook-deliveries", query, query != store.DeliveryQuery{})
	if err != nil {
		return err
	}
	page, err := s.store.Deliveries(r.Context(), r.Caller.Tenant, walk)
	if err != nil {
		return err
	}
	return httpapi.JSON(w, http.StatusOK, page)
}

func (s *Service) getDelivery(w http.ResponseWriter, r *httpapi.Request) error {
	delivery, err := s.store.Delivery(r.Context(), r.Caller.Tenant, r.Var("id"))
	if err != nil {
		return err
	}
	return httpapi.JSON(w, http.StatusOK, delivery.Public())
}

func (s *Service) ping(ctx context.Context, r *httpapi.Request) (result, error) {
	endpoint, err := s.store.Endpoint(ctx, r.Caller.Tenant, r.Var("id"))
	if err := cmp.Or(err, input.NoFields(r.JSON)); err != nil {
		return result{}, err
	}
	return queued(s.store.Ping(ctx, endpoint))
}

func (s *Service) redeliver(ctx context.Context, r *httpapi.Request) (result, error) {
	if err := input.NoFields(r.JSON); err != nil {
		return result{}, err
	}
	return queued(s.store.Redeliver(ctx, r.Caller.Tenant, r.Var("id")))
}

func queued(delivery store.Delivery, err error) (result, error) {
	if err != nil {
		return result{}, err
	}
	made, err := answer(http.StatusAccepted, delivery.Public(), delivery.Ref())
	made.Location = "/v1/webhook-deliveries/" + delivery.ID
	return made, err
}

func (s *Service) redeliverFailed(ctx context.Context, r *httpapi.Request) (result, error) {
	var since time.Time
	body := input.NewBody(r.JSON)
	for range body.Fields("since") {
		since = input.Parsed(body, input.ParseTime)
	}
	if err := body.Err(); err != nil {
		return result{}, err
	}
	due, err := s.store.RedeliverFailed(ctx, r.Caller.Tenant, since)
	if err != nil {
		return result{}, err
	}
	return answer(http.StatusAccepted, contract.Redeliveries{Count: int64(len(due))}, due...)
}
