package orders

import (
	"context"
	"net/http"
	"sync"

	"github.com/orderfeed/orderfeed/internal/api/admission"
	"github.com/orderfeed/orderfeed/internal/api/httpapi"
	"github.com/orderfeed/orderfeed/internal/api/idempotency"
	"github.com/orderfeed/orderfeed/internal/api/input"
	"github.com/orderfeed/orderfeed/internal/api/paging"
	"github.com/orderfeed/orderfeed/internal/base/ids"
	"github.com/orderfeed/orderfeed/internal/erasure"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/services/orders/internal/eraser"
)

const erasuresPath = "/v1/erasures"

var parseErasureStatus = input.OneOf(contract.ErasureQueued, contract.ErasureRunning, contract.ErasureCompleted)

// runErasures cleans the places that this service owns, until ctx ends.
func (s *Service) runErasures(ctx context.Context) {
	inMongoDB := eraser.Eraser{Store: s.Store, Committer: s.committer, Ledger: s.Ledger}
	var cleaners sync.WaitGroup
	for place, cleaner := range map[contract.ErasurePlace]erasure.Cleaner{
		contract.PlaceOrders:  inMongoDB.CleanOrders,
		contract.PlaceHistory: inMongoDB.CleanHistory,
		contract.PlaceNATS:    s.relay.CleanStream,
		contract.PlaceRecord:  erasure.Forget,
	} {
		cleaners.Go(func() { s.Erasures.Clean(ctx, s.Log, place, cleaner) })
	}
	cleaners.Wait()
}

func (s *Service) erasureRoutes() []httpapi.Route {
	routes := []httpapi.Route{
		{Method: http.MethodPost, Path: erasuresPath, Handle: s.createErasure},
		{Method: http.MethodGet, Path: erasuresPath, Params: paging.Params("status"), Handle: s.listErasures},
		{Method: http.MethodGet, Path: erasuresPath + "/{id}", Handle: s.getErasure},
		{Method: http.MethodPost, Path: "/v1/erasure-previews", Memory: admission.OrderBytes, Handle: s.previewErasure},
	}
	for i := range routes {
		routes[i].Scopes = []contract.Scope{contract.ScopeErasures}
	}
	return routes
}

func (s *Service) createErasure(w http.ResponseWriter, r *httpapi.Request) error {
	request, err := readErasure(r.JSON)
	if err != nil {
		return err
	}
	response, err := s.Ledger.Do(r.Context(), r.IdempotencyKey, func(ctx context.Context) (idempotency.Response, error) {
		added, err := s.Erasures.Add(ctx, r.Caller.Tenant, r.Caller.ID, request)
		if err != nil {
			return idempotency.Response{}, err
		}
		body, err := httpapi.Marshal(added.Show())
		return idempotency.Response{Status: http.StatusAccepted, Location: erasuresPath + "/" + added.ID, Body: body}, err
	})
	if err != nil {
		return err
	}
	s.Erasures.Wake()
	httpapi.Send(w, response)
	return nil
}

func (s *Service) previewErasure(w http.ResponseWriter, r *httpapi.Request) error {
	request, err := readErasure(r.JSON)
	if err != nil {
		return err
	}
	count, err := s.Erasures.Count(r.Context(), r.Caller.Tenant, request)
	if err != nil {
		return err
	}
	return httpapi.JSON(w, http.StatusOK, contract.ErasurePreview{OrderCount: count})
}

func (s *Service) getErasure(w http.ResponseWriter, r *httpapi.Request) error {
	found, err := s.Erasures.Get(r.Context(), r.Caller.Tenant, r.Var("id"))
	if err != nil {
		return err
	}
	return httpapi.JSON(w, http.StatusOK, found.Show())
}

func (s *Service) listErasures(w http.ResponseWriter, r *httpapi.Request) error {
	status := input.Param(r.Query, "status", "", parseErasureStatus)
	walk, err := paging.Begin[string](s.Keys, r, "erasures", status, status != "")
	if err != nil {
		return err
	}
	page, err := s.Erasures.Page(r.Context(), r.Caller.Tenant, walk)
	if err != nil {
		return err
	}
	return httpapi.JSON(w, http.StatusOK, page)
}

// readErasure takes no null and no blank for "not given": an erasure cannot be undone, so it guesses nothing.
func readErasure(json []byte) (request contract.ErasureRequest, err error) {
	body, given := input.NewBody(json), 0
	for name := range body.Fields("customerId", "email", "orderIds") {
		switch name {
		case "customerId":
			request.CustomerID = body.Identifier("must not be empty")
		case "email":
			request.Email = body.Identifier("must not be empty")
		case "orderIds":
			request.OrderIDs = readOrderIDs(body)
		}
		given++
		if given > 1 {
			body.Fault("is one too many; give only one of customerId, email and orderIds")
		}
	}
	if given == 0 && len(body.Faults) == 0 {
		body.Require("customerId", 0, "is required, unless email or orderIds is given")
	}
	return request, body.Err()
}

func readOrderIDs(body *input.Body) (orderIDs []string) {
	faults := len(body.Faults)
	for range body.Elements(contract.MaxErasureOrderIDs) {
		before := len(body.Faults)
		id := body.Identifier("must not be empty")
		if !ids.Valid(orderstore.IDPrefix, id) && len(body.Faults) == before {
			body.Fault("is not an order's id, which starts with %s", orderstore.IDPrefix)
		}
		orderIDs = append(orderIDs, id)
	}
	if len(orderIDs) == 0 && len(body.Faults) == faults {
		body.Fault("must have at least one id")
	}
	return orderIDs
}
