package orders

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/orderfeed/orderfeed/internal/api/httpapi"
	"github.com/orderfeed/orderfeed/internal/api/idempotency"
	"github.com/orderfeed/orderfeed/internal/api/input"
	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/internal/order/rules"
	"github.com/orderfeed/orderfeed/internal/orderstore/commit"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func (s *Service) create(w http.ResponseWriter, r *httpapi.Request) error {
	draft, invalid := rules.Draft(input.NewBody(r.JSON))
	// With a key, even a faulty request goes to the store, where the key may turn out to be used.
	if invalid != nil && r.IdempotencyKey == nil {
		return invalid
	}
	write := commit.Write{ExternalID: draft.ExternalID}
	return s.commit(w, r, write, func(tx *commit.Tx) (response idempotency.Response, err error) {
		if invalid != nil {
			return response, invalid
		}
		created, err := createDraft(tx, draft, commit.Arrival{})
		if err != nil {
			return response, err
		}
		response = orderResponse(created)
		response.Status, response.Location = http.StatusCreated, "/v1/orders/"+string(created.ID())
		return response, nil
	})
}

func createDraft(tx *commit.Tx, draft contract.Order, arrival commit.Arrival) (codec.Version, error) {
	order, err := rules.Dated(draft, tx.Now())
	if err != nil {
		return nil, err
	}
	return tx.Create(order, arrival)
}

func (s *Service) edit(apply func(contract.Order, []byte) (contract.Order, error)) httpapi.Handler {
	return func(w http.ResponseWriter, r *httpapi.Request) error {
		externalID, err := rules.ExternalID(r.JSON)
		if err != nil {
			return err
		}
		return s.replace(w, r, contract.ActionEdit, externalID, func(order contract.Order, _ contract.Time) (contract.Order, error) {
			return apply(order, r.JSON)
		})
	}
}

// advance serves a transition, or the adding of an entry.
func (s *Service) advance(
	action contract.Action, apply func(contract.Order, []byte, contract.Time) (contract.Order, error),
) httpapi.Handler {
	return func(w http.ResponseWriter, r *httpapi.Request) error {
		return s.replace(w, r, action, "", func(order contract.Order, now contract.Time) (contract.Order, error) {
			return apply(order, r.JSON, now)
		})
	}
}

func (s *Service) replace(
	w http.ResponseWriter, r *httpapi.Request, action contract.Action, externalID string,
	change func(contract.Order, contract.Time) (contract.Order, error),
) error {
	write := commit.Write{Action: action, OrderID: r.Var("id"), ExternalID: externalID}
	return s.commit(w, r, write, func(tx *commit.Tx) (response idempotency.Response, err error) {
		order, err := target(tx, r)
		if err != nil {
			return response, err
		}
		order, err = change(order, tx.Now())
		if err != nil {
			return response, err
		}
		version, err := tx.Replace(order)
		if err != nil {
			return response, err
		}
		return orderResponse(version), nil
	})
}

func (s *Service) delete(w http.ResponseWriter, r *httpapi.Request) error {
	return s.commit(w, r, commit.Write{OrderID: r.Var("id")}, func(tx *commit.Tx) (idempotency.Response, error) {
		order, err := target(tx, r)
		if err == nil {
			err = rules.CheckDeletion(order, r.JSON)
		}
		if err == nil {
			_, err = tx.Delete(order)
		}
		return idempotency.Response{Status: http.StatusNoContent}, err
	})
}

// target is the order that a write names, if the request's conditions hold for it.
func target(tx *commit.Tx, r *httpapi.Request) (contract.Order, error) {
	version, err := tx.Get(r.Var("id"))
	if err != nil {
		return contract.Order{}, err
	}
	if failsIfMatch(r, version) || failsIfNoneMatch(r, version) {
		return contract.Order{}, rules.VersionMismatch(version.Number())
	}
	return version.Order()
}

// commit answers with the outcome of a write that names only what apply needs to know.
func (s *Service) commit(
	w http.ResponseWriter, r *httpapi.Request, write commit.Write, apply func(*commit.Tx) (idempotency.Response, error),
) error {
	write.Tenant, write.Key, write.Bytes, write.Apply = r.Caller.Tenant, r.IdempotencyKey, len(r.JSON), apply
	write.Actor = r.Caller.ID
	response, err := s.committer.Commit(r.Context(), write)
	if err != nil {
		return err
	}
	// This also covers a replay of what a key with more scopes was told.
	if write.OrderID != "" && len(response.Body) > 0 && !slices.Contains(r.Caller.Scopes, contract.ScopeOrdersRead) {
		response.Body = fmt.Appendf(nil, `{"id":%q,"version":%s}`, write.OrderID, strings.Trim(response.ETag, `"`))
	}
	httpapi.Send(w, response)
	return nil
}
