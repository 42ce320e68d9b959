package notify

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/orderfeed/orderfeed/internal/api/admission"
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
	page, err := s.store.Deliveries(r.Context(), r.Caller.Tenant, readsOrders(r), walk)
	if err != nil {
		return err
	}
	shown, err := s.showDeliveries(r.Context(), page.Items...)
	if err != nil {
		return err
	}
	return httpapi.JSON(w, http.StatusOK, contract.Page[contract.WebhookDelivery]{Items: shown, Page: page.Page})
}

func (s *Service) getDelivery(w http.ResponseWriter, r *httpapi.Request) error {
	delivery, err := s.visibleDelivery(r.Context(), r)
	if err != nil {
		return err
	}
	shown, err := s.showDeliveries(r.Context(), delivery)
	if err != nil {
		return err
	}
	shown[0].Body, err = s.bodyOf(r, delivery)
	if err != nil {
		return err
	}
	return httpapi.JSON(w, http.StatusOK, shown[0])
}

// bodyOf is nil if the body is damaged, or if its events have left the feed.
func (s *Service) bodyOf(r *httpapi.Request, delivery store.Delivery) ([]byte, error) {
	if delivery.Orders == nil && json.Valid(delivery.Body) {
		return delivery.Body, nil
	}
	if delivery.Orders == nil {
		return nil, nil
	}
	// The body is held as events, as itself and as a part of the answer.
	if err := r.Ticket.Take(r.Context(), admission.Memory, 3*contract.MaxWebhookBytes); err != nil {
		return nil, err
	}
	body, err := s.pusher.Body(r.Context(), delivery.Tenant, delivery.Orders)
	if contract.HasCode(err, contract.CodeCursorExpired) {
		return nil, nil
	}
	return body, err
}

func (s *Service) showDeliveries(ctx context.Context, deliveries ...store.Delivery) ([]contract.WebhookDelivery, error) {
	var withOrders []string
	for _, delivery := range deliveries {
		if delivery.Orders != nil && !slices.Contains(withOrders, delivery.EndpointID) {
			withOrders = append(withOrders, delivery.EndpointID)
		}
	}
	subscriptions, err := s.store.Subscriptions(ctx, withOrders...)
	if err != nil {
		return nil, err
	}
	shown := make([]contract.WebhookDelivery, len(deliveries))
	for i, delivery := range deliveries {
		shown[i] = delivery.Public(subscriptions[delivery.EndpointID])
	}
	return shown, nil
}

func (s *Service) ping(ctx context.Context, r *httpapi.Request) (result, error) {
	endpoint, err := s.store.Endpoint(ctx, r.Caller.Tenant, r.Var("id"))
	if err := cmp.Or(err, input.NoFields(r.JSON)); err != nil {
		return result{}, err
	}
	return queued(s.store.Ping(ctx, endpoint))
}

func (s *Service) redeliver(ctx context.Context, r *httpapi.Request) (result, error) {
	delivery, err := s.visibleDelivery(ctx, r)
	if err := cmp.Or(err, input.NoFields(r.JSON)); err != nil {
		return result{}, err
	}
	return queued(s.store.Redeliver(ctx, delivery))
}

func queued(delivery store.Delivery, err error) (result, error) {
	if err != nil {
		return result{}, err
	}
	made, err := answer(http.StatusAccepted, delivery.Public(nil))
	made.Location = "/v1/webhook-deliveries/" + delivery.ID
	if delivery.Orders == nil {
		made.due = append(made.due, delivery.Ref())
	}
	return made, err
}

func (s *Service) redeliverFailed(ctx context.Context, r *httpapi.Request) (result, error) {
	request, err := readRedeliveries(r)
	if err == nil && request.EndpointID != "" {
		_, err = s.store.Endpoint(ctx, r.Caller.Tenant, request.EndpointID)
	}
	if err != nil {
		return result{}, err
	}
	redelivered, due, err := s.store.RedeliverFailed(ctx, r.Caller.Tenant, readsOrders(r), request)
	if err != nil {
		return result{}, err
	}
	return answer(http.StatusAccepted, redelivered, due...)
}

func readRedeliveries(r *httpapi.Request) (request contract.RedeliveriesRequest, err error) {
	body := input.NewBody(r.JSON)
	for field := range body.Fields("since", "endpointId") {
		if field == "since" {
			request.Since.Time = input.Parsed(body, input.ParseTime)
		} else if !body.Null() {
			request.EndpointID = readFilled(body, "give an endpoint's id, or leave it out for all")
		}
	}
	return request, body.Err()
}
