package orders

import (
	"errors"
	"net/http"

	"github.com/orderfeed/orderfeed/internal/httpapi"
	"github.com/orderfeed/orderfeed/internal/idempotency"
	"github.com/orderfeed/orderfeed/internal/input"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/services/orders/internal/rules"
)

// leastFaults is what each order may still report after the earlier ones have used up the batch's share.
const leastFaults = 10

// batchEntry is one order of a batch, or why it is faulty.
type batchEntry struct {
	draft   contract.Order
	invalid error
}

func (s *Service) createBatch(w http.ResponseWriter, r *httpapi.Request) error {
	entries, err := readBatch(r.JSON)
	if err != nil {
		return err
	}
	externalIDs := make([]string, len(entries))
	for i, entry := range entries {
		externalIDs[i] = entry.draft.ExternalID
	}
	traceID := r.TraceID()
	return s.commit(w, r, externalIDs, func(tx *orderstore.Tx) (idempotency.Response, error) {
		results := make([]contract.BatchResult, len(entries))
		for i, entry := range entries {
			results[i] = entry.create(tx, traceID)
		}
		body, err := httpapi.Marshal(contract.BatchResponse{Results: results})
		return idempotency.Response{Status: http.StatusOK, Body: body}, err
	})
}

func readBatch(raw []byte) (entries []batchEntry, err error) {
	envelope, faults := input.NewEnvelope(raw), 0
	for range envelope.Fields("orders") {
		for range envelope.Elements(contract.MaxBatchOrders - len(entries)) {
			body := input.NewBody(envelope.Raw())
			body.MaxFaults = max(body.MaxFaults-faults, leastFaults)
			draft, invalid := rules.Draft(body)
			if faults += len(body.Faults); invalid != nil {
				draft = contract.Order{}
			}
			entries = append(entries, batchEntry{draft, invalid})
		}
	}
	if len(entries) == 0 {
		envelope.Require("orders", 0, "must have at least one order")
	}
	return entries, envelope.Err()
}

func (e batchEntry) create(tx *orderstore.Tx, traceID string) contract.BatchResult {
	err := e.invalid
	if err == nil {
		var created orderstore.Version
		if created, err = createDraft(tx, e.draft); err == nil {
			return contract.BatchResult{Status: http.StatusCreated, ID: string(created.ID())}
		}
	}
	// Rules and a Tx fail in no other way.
	refusal, _ := errors.AsType[*contract.Error](err)
	refusal.TraceID = traceID
	return contract.BatchResult{Status: refusal.Code.HTTPStatus(), Error: refusal}
}
