package notify

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/orderfeed/orderfeed/internal/api/httpapi"
	"github.com/orderfeed/orderfeed/internal/api/idempotency"
	"github.com/orderfeed/orderfeed/internal/api/input"
	"github.com/orderfeed/orderfeed/internal/api/paging"
	"github.com/orderfeed/orderfeed/internal/webhook/addressguard"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

var parseEventType = input.OneOf(contract.WebhookTypes...)

func (s *Service) listEndpoints(w http.ResponseWriter, r *httpapi.Request) error {
	walk, err := paging.Begin[string](s.keys, r, "webhook-endpoints", struct{}{}, false)
	if err != nil {
		return err
	}
	page, err := s.store.Endpoints(r.Context(), r.Caller.Tenant, walk)
	if err != nil {
		return err
	}
	return httpapi.JSON(w, http.StatusOK, page)
}

func (s *Service) getEndpoint(w http.ResponseWriter, r *httpapi.Request) error {
	endpoint, err := s.store.Endpoint(r.Context(), r.Caller.Tenant, r.Var("id"))
	if err != nil {
		return err
	}
	return httpapi.JSON(w, http.StatusOK, endpoint.Public())
}

func (s *Service) createEndpoint(ctx context.Context, r *httpapi.Request) (result, error) {
	request, err := s.readEndpoint(r, "")
	if err != nil {
		return result{}, err
	}
	created, err := s.store.CreateEndpoint(ctx, r.Caller.Tenant, request, s.maxEndpoints)
	if err != nil {
		return result{}, err
	}
	made, err := answer(http.StatusCreated, created)
	made.Location = "/v1/webhook-endpoints/" + created.ID
	return made, err
}

func (s *Service) patchEndpoint(ctx context.Context, r *httpapi.Request) (result, error) {
	endpoint, err := s.store.Endpoint(ctx, r.Caller.Tenant, r.Var("id"))
	if err != nil {
		return result{}, err
	}
	request, err := s.readEndpoint(r, endpoint.URL)
	if err != nil {
		return result{}, err
	}
	patched, err := s.store.PatchEndpoint(ctx, endpoint, request)
	if err != nil {
		return result{}, err
	}
	return answer(http.StatusOK, patched)
}

func (s *Service) deleteEndpoint(ctx context.Context, r *httpapi.Request) (result, error) {
	endpoint, err := s.store.Endpoint(ctx, r.Caller.Tenant, r.Var("id"))
	if err == nil {
		err = s.store.DeleteEndpoint(ctx, endpoint)
	}
	return result{Response: idempotency.Response{Status: http.StatusNoContent}}, err
}

// readEndpoint reads the fields of an endpoint that is shown with shownURL so far. Null sets a field to its default. The
// request has no URL if the endpoint keeps its own.
func (s *Service) readEndpoint(r *httpapi.Request, shownURL string) (request contract.WebhookEndpointRequest, err error) {
	url := shownURL
	body := input.NewBody(r.JSON)
	for field := range body.Fields("url", "events", "enabled", "id", "disabledReason", "createdAt", "updatedAt") {
		switch field {
		case "url":
			url = strings.TrimSpace(body.Text(addressguard.MaxURLLength))
			// A caller that sends back the hidden URL that it read does not mean to change it.
			if url != "" && url != shownURL {
				request.URL = url
				if err := s.guard.CheckURL(url); err != nil {
					body.Fault("%s", err)
				}
			}
		case "events":
			request.Events = readEvents(body)
		case "enabled":
			request.Enabled = new(body.Null() || body.Bool())
		default:
			body.Raw() // What was read can be sent back.
		}
	}
	if url == "" {
		body.Require("url", 0, "is required")
	}
	return request, body.Err()
}

func readEvents(body *input.Body) (events []contract.WebhookType) {
	const maxListed = 100
	if body.Null() {
		return contract.WebhookTypes
	}
	faults := len(body.Faults)
	for range body.Elements(maxListed) {
		if event := input.Parsed(body, parseEventType); event != "" && !slices.Contains(events, event) {
			events = append(events, event)
		}
	}
	if events == nil && len(body.Faults) == faults {
		body.Fault("must list at least one type; leave it out for all of them")
	}
	return events
}
