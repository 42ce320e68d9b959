package orders

import (
	"net/http"

	"github.com/orderfeed/orderfeed/internal/api/httpapi"
	"github.com/orderfeed/orderfeed/internal/api/idempotency"
	"github.com/orderfeed/orderfeed/internal/api/input"
	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/services/orders/internal/rules"
)

func (s *Service) create(w http.ResponseWriter, r *httpapi.Request) error {
	draft, invalid := rules.Draft(input.NewBody(r.JSON))
	// With a key, even a faulty request goes to the store, where the key may turn out to be used.
	if invalid != nil && r.IdempotencyKey == nil {
		return invalid
	}
	return s.commit(w, r, orderstore.Write{ExternalIDs: []string{draft.ExternalID}}, func(tx *orderstore.Tx) (response idempotency.Response, err error) {
		if invalid != nil {
			return response, invalid
		}
		created, err := createDraft(tx, draft, "")
		if err != nil {
			return response, err
		}
		response = orderResponse(created)
		response.Status, response.Location = http.StatusCreated, "/v1/orders/"+string(created.ID())
		return response, nil
	})
}

func createDraft(tx *orderstore.Tx, draft contract.Order, key orderstore.CreateKey) (codec.Version, error) {
	order, err := rules.Dated(draft, tx.Now())
	if err != nil {
		return nil, err
	}
	return tx.Create(order, key)
}

func (s *Service) edit(apply func(contract.Order, []byte) (contract.Order, error)) httpapi.Handler {
	return func(w http.ResponseWriter, r *httpapi.Request) error {
		externalID, err := rules.ExternalID(r.JSON)
		if err != nil {
			return err
		}
		return s.replace(w, r, externalID, func(order contract.Order, _ contract.Time) (contract.Order, error) { return apply(order, r.JSON) })
	}
}

func (s *Service) transition(step rules.Step) httpapi.Handler {
	return func(w http.ResponseWriter, r *httpapi.Request) error {
		return s.replace(w, r, "", func(order contract.Order, now contract.Time) (contract.Order, error) {
			return step.Take(order, r.JSON, now)
		})
	}
}

func (s *Service) replace(w http.ResponseWriter, r *httpapi.Request, externalID string, change func(contract.Order, contract.Time) (contract.Order, error)) error {
	return s.commit(w, r, orderstore.Write{OrderID: r.Var("id"), ExternalIDs: []string{externalID}}, func(tx *orderstore.Tx) (response idempotency.Response, err error) {
		order, err := target(tx, r)
		if err != nil {
			return response, err
		}
		if order, err = change(order, tx.Now()); err != nil {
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
	return s.commit(w, r, orderstore.Write{OrderID: r.Var("id")}, func(tx *orderstore.Tx) (idempotency.Response, error) {
		order, err := target(tx, r)
		if err == nil {
			err = rules.CheckDeletion(order, r.JSON)
		}
		if err == nil {
			err = tx.Delete(order)
		}
		return idempotency.Response{Status: http.StatusNoContent}, err
	})
}

// target is the order that a write names, if the request's conditions hold for it.
func target(tx *orderstore.Tx, r *httpapi.Request) (contract.Order, error) {
	version, err := tx.Get(r.Var("id"))
	if err != nil {
		return contract.Order{}, err
	}
	if failsIfMatch(r, version) || failsIfNoneMatch(r, version) {
		return contract.Order{}, rules.VersionMismatch(version.Number())
	}
	return version.Order(), nil
}

// commit answers with the outcome of a write that names only what apply needs to know.
func (s *Service) commit(w http.ResponseWriter, r *httpapi.Request, write orderstore.Write, apply func(*orderstore.Tx) (idempotency.Response, error)) error {
	write.Tenant, write.Key, write.Bytes, write.Apply = r.Caller.Tenant, r.IdempotencyKey, len(r.JSON), apply
	response, err := s.store.Commit(r.Context(), write)
	if err == nil {
		httpapi.Send(w, response)
	}
	return err
}
