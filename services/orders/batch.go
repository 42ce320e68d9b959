package orders

import (
	"errors"
	"net/http"

	"github.com/orderfeed/orderfeed/internal/api/httpapi"
	"github.com/orderfeed/orderfeed/internal/api/idempotency"
	"github.com/orderfeed/orderfeed/internal/api/input"
	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/internal/order/rules"
	"github.com/orderfeed/orderfeed/internal/orderstore/commit"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// A batch's orders share batchFaults, and each may still report leastFaults after those are used up. This keeps the
// answer small enough to be recorded for a repeat.
const (
	batchFaults = 5000
	leastFaults = 5
)

// batchEntry is one order of a batch, or why it is faulty.
type batchEntry struct {
	draft   contract.Order
	key     commit.CreateKey
	invalid error
}

func (s *Service) createBatch(w http.ResponseWriter, r *httpapi.Request) error {
	entries, err := readBatch(r.JSON)
	if err != nil {
		return err
	}
	var write commit.Write
	for _, entry := range entries {
		write.ExternalIDs = append(write.ExternalIDs, entry.draft.ExternalID)
		write.CreateKeys = append(write.CreateKeys, entry.key)
	}
	traceID := r.TraceID()
	return s.commit(w, r, write, func(tx *commit.Tx) (idempotency.Response, error) {
		results := make([]contract.BatchResult, len(entries))
		for i, entry := range entries {
			results[i] = entry.create(tx, traceID)
		}
		body, err := httpapi.Marshal(contract.BatchResponse{Results: results})
		return idempotency.Response{Status: http.StatusOK, Body: body}, err
	})
}

func readBatch(raw []byte) (entries []batchEntry, err error) {
	envelope := input.NewEnvelope(raw)
	var keys []commit.CreateKey
	for name := range envelope.Fields("orders", "keys") {
		if name == "orders" && entries == nil {
			entries = readEntries(envelope)
		} else if name == "keys" && keys == nil {
			keys = readKeys(envelope)
		} else {
			envelope.Raw()
			envelope.Fault("is given more than once")
		}
	}
	if len(entries) == 0 {
		envelope.Require("orders", 0, "must have at least one order")
	}
	if keys != nil && len(keys) != len(entries) {
		envelope.Require("keys", 0, "must have one key for each order")
	}
	for i := range min(len(keys), len(entries)) {
		entries[i].key = keys[i]
	}
	return entries, envelope.Err()
}

func readEntries(envelope *input.Body) (entries []batchEntry) {
	faults := 0
	for range envelope.Elements(contract.MaxBatchOrders) {
		body := input.NewBody(envelope.Raw())
		body.MaxFaults = max(batchFaults-faults, leastFaults)
		draft, invalid := rules.Draft(body)
		faults += len(body.Faults)
		if invalid != nil {
			draft = contract.Order{}
		}
		entries = append(entries, batchEntry{draft: draft, invalid: invalid})
	}
	return entries
}

func readKeys(envelope *input.Body) (keys []commit.CreateKey) {
	for range envelope.Elements(contract.MaxBatchOrders) {
		faults := len(envelope.Faults)
		key := envelope.Text(input.MaxIdentifier)
		if key == "" && len(envelope.Faults) == faults {
			envelope.Fault("must not be empty")
		}
		keys = append(keys, commit.NewCreateKey(key))
	}
	return keys
}

func (e batchEntry) create(tx *commit.Tx, traceID string) contract.BatchResult {
	if id := tx.Created(e.key); id != "" {
		return contract.BatchResult{Status: http.StatusOK, ID: id}
	}
	err := e.invalid
	if err == nil {
		var created codec.Version
		created, err = createDraft(tx, e.draft, e.key)
		if err == nil {
			return contract.BatchResult{Status: http.StatusCreated, ID: string(created.ID())}
		}
	}
	// Every error of the rules and of a Tx is a contract.Error.
	refusal, _ := errors.AsType[*contract.Error](err)
	refusal.TraceID = traceID
	return contract.BatchResult{Status: refusal.Code.HTTPStatus(), Error: refusal}
}
