package notify

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/orderfeed/orderfeed/internal/api/httpapi"
	"github.com/orderfeed/orderfeed/internal/api/input"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/webhook/addressguard"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/services/notify/internal/store"
)

var (
	parseEventType = input.OneOf(slices.Concat(contract.WebhookTypes, contract.OrderWebhookTypes)...)
	parseAction    = input.OneOf(append(slices.Clone(contract.Actions), contract.Every)...)

	// orderFields are the fields that only an endpoint with order events has.
	orderFields = []string{"cursor", "actions", "fields", "maxEvents"}
	// shownFields are ignored, so that what was read can be sent back.
	shownFields = []string{
		"id", "disabledReason", "lag", "nextAttemptAt", "failureCount", "failingSince", "lastError", "lastErrorAt",
		"createdAt", "updatedAt",
	}
	endpointFields = slices.Concat([]string{"url", "events", "enabled"}, orderFields, shownFields)
)

// readChange reads a request that changes an endpoint, or that creates one if endpoint is empty. start is set if the
// request moves the endpoint in the feed.
func (s *Service) readChange(
	r *httpapi.Request, endpoint store.Endpoint,
) (request contract.WebhookEndpointRequest, start *store.Start, err error) {
	request, err = s.readEndpoint(r, endpoint)
	if err != nil || !hasOrders(endpoint, request) {
		return request, nil, err
	}
	if err := requireOrdersRead(r); err != nil {
		return request, nil, err
	}
	if request.Cursor == "" && endpoint.Orders != nil {
		return request, nil, nil
	}
	start, err = s.findStart(r, cmp.Or(request.Cursor, contract.CursorNow))
	return request, start, err
}

// hasOrders reports whether the endpoint has order events after the request.
func hasOrders(endpoint store.Endpoint, request contract.WebhookEndpointRequest) bool {
	if request.Events == nil {
		return endpoint.Orders != nil
	}
	return store.OrderEvents(request.Events) != nil
}

// readEndpoint reads the fields of a request. Null sets a setting to its default. The request has no URL if the
// endpoint keeps its own.
func (s *Service) readEndpoint(
	r *httpapi.Request, endpoint store.Endpoint,
) (request contract.WebhookEndpointRequest, err error) {
	url := endpoint.URL
	var needOrders []string
	body := input.NewBody(r.JSON)
	for field := range body.Fields(endpointFields...) {
		if slices.Contains(orderFields, field) && body.Kind() != 'n' {
			needOrders = append(needOrders, field)
		}
		switch field {
		case "url":
			url = strings.TrimSpace(body.Text(addressguard.MaxURLLength))
			// A caller that sends back the hidden URL that it read does not mean to change it.
			if url != "" && url != endpoint.URL {
				request.URL = url
				if err := s.guard.CheckURL(url); err != nil {
					body.Fault("%s", err)
				}
			}
		case "events":
			request.Events = readNames(body, parseEventType, contract.WebhookTypes)
		case "enabled":
			request.Enabled = new(body.Null() || body.Bool())
		case "cursor":
			// Many clients send null for a field that they leave alone. That must not skip the events that wait.
			if !body.Null() {
				request.Cursor = readFilled(body, `give a feed cursor, "oldest" or "now"`)
			}
		case "actions":
			request.Actions = readNames(body, parseAction, []contract.Action{contract.Every})
		case "fields":
			request.Fields = readNames(body, parseField, contract.DefaultWebhookFields)
		case "maxEvents":
			request.MaxEvents = contract.DefaultWebhookEvents
			if !body.Null() {
				request.MaxEvents = int(body.Int(1, contract.MaxWebhookEvents))
			}
		default:
			body.Raw()
		}
	}
	if url == "" {
		body.Require("url", 0, "is required")
	}
	if len(body.Faults) == 0 && !hasOrders(endpoint, request) {
		for _, field := range needOrders {
			body.Faults.Add(field, "is only for an endpoint whose events have order.created, order.updated or order.deleted")
		}
	}
	return request, body.Err()
}

func parseField(name string) (string, error) {
	if name == contract.Every {
		return name, nil
	}
	return input.ParseOrderField(name)
}

// readNames reads a list that must not be empty, and keeps each name once.
func readNames[Name ~string](body *input.Body, parse func(string) (Name, error), byDefault []Name) (names []Name) {
	const maxListed = 100
	if body.Null() {
		return byDefault
	}
	faults := len(body.Faults)
	for range body.Elements(maxListed) {
		if name := input.Parsed(body, parse); name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if names == nil && len(body.Faults) == faults {
		body.Fault("must list at least one name; leave it out for the default")
	}
	if len(names) > 1 && slices.Contains(names, contract.Every) {
		body.Fault(`must be either ["*"] or a list of names`)
	}
	return names
}

// readFilled reads an id or a cursor without the spaces around it.
func readFilled(body *input.Body, advice string) string {
	return strings.TrimSpace(body.Identifier("is empty; " + advice))
}

// findStart looks up a cursor in the feed. It reads outside the request's transaction, as it may create the tenant's head.
func (s *Service) findStart(r *httpapi.Request, cursor string) (*store.Start, error) {
	var start store.Start
	err := s.orders.Snapshot(r.Context(), r.Caller.Tenant, func(ctx context.Context, head orderstore.Head) (err error) {
		switch cursor {
		case contract.CursorNow:
			start.Position = head.Position()
		case contract.CursorOldest:
			start.Position = head.PositionOf(head.Floor)
		default:
			start.Position, err = orderstore.ParseCursor(head.Tenant, cursor)
			if err == nil {
				_, err = s.orders.MarkOf(ctx, head, start.Position)
			}
		}
		return err
	})
	switch {
	case errors.Is(err, orderstore.ErrNotFeedCursor):
		return nil, contract.FieldError(contract.CodeInvalidCursor, contract.Detail{Field: "cursor", Reason: err.Error()})
	case contract.HasCode(err, contract.CodeCursorExpired):
		start.Expired, err = err, nil
	}
	return &start, err
}
