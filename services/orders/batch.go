package orders

import (
	"errors"
	"net/http"

	"github.com/orderfeed/orderfeed/internal/api/httpapi"
	"github.com/orderfeed/orderfeed/internal/api/idempotency"
	"github.com/orderfeed/orderfeed/internal/order/rules"
	"github.com/orderfeed/orderfeed/internal/orderstore/commit"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func (s *Service) createBatch(w http.ResponseWriter, r *httpapi.Request) error {
	b, err := readBatch(r.JSON)
	if err != nil {
		return err
	}
	write := commit.Write{Action: contract.ActionEdit, DryRun: b.dryRun}
	for _, entry := range b.entries {
		write.Arrivals = append(write.Arrivals, entry.Arrival)
	}
	traceID := r.TraceID()
	return s.commit(w, r, write, func(tx *commit.Tx) (idempotency.Response, error) {
		results := make([]contract.BatchResult, len(b.entries))
		for i := range b.entries {
			results[i] = b.result(tx, &b.entries[i], traceID)
		}
		body, err := httpapi.Marshal(contract.BatchResponse{Results: results})
		return idempotency.Response{Status: http.StatusOK, Body: body}, err
	})
}

func (b *batch) result(tx *commit.Tx, entry *batchEntry, traceID string) contract.BatchResult {
	result, err := b.apply(tx, entry)
	if err == nil {
		return result
	}
	// Every error of the rules and of a Tx is a contract.Error.
	refusal, _ := errors.AsType[*contract.Error](err)
	refusal.TraceID = traceID
	return contract.BatchResult{Status: refusal.Code.HTTPStatus(), Error: refusal}
}

func (b *batch) apply(tx *commit.Tx, entry *batchEntry) (contract.BatchResult, error) {
	if id := tx.Imported(entry.Fingerprint); id != "" {
		return contract.BatchResult{Status: http.StatusOK, ID: id}, nil
	}
	if id := tx.Created(entry.Key); id != "" && !entry.Compared {
		return contract.BatchResult{Status: http.StatusOK, ID: id}, nil
	}
	b.readDraft(entry)
	if entry.invalid != nil {
		return contract.BatchResult{}, entry.invalid
	}
	if id := tx.Find(entry.Arrival); id != "" && entry.Compared {
		updated, err := b.compare(tx, entry, id)
		return contract.BatchResult{Status: http.StatusOK, ID: id, Updated: updated}, err
	}
	created, err := createDraft(tx, entry.draft, entry.Arrival)
	if err != nil || b.dryRun {
		return contract.BatchResult{Status: http.StatusCreated}, err
	}
	return contract.BatchResult{Status: http.StatusCreated, ID: string(created.ID())}, nil
}

// compare settles an entry whose order exists.
func (b *batch) compare(tx *commit.Tx, entry *batchEntry, id string) (updated bool, err error) {
	version, err := tx.Get(id)
	if err != nil {
		return false, err
	}
	current, err := version.Order()
	if err != nil {
		return false, err
	}
	next, err := rules.Replacement(current, entry.draft, tx.Now())
	same := err == nil && tx.Holds(next)
	if !same && !b.update {
		differs := contract.Errorf(contract.CodeDuplicateExternalID, "The order exists as %s, with other content.", id)
		differs.ExistingID = id
		return false, differs
	}
	if err != nil {
		return false, err
	}
	return !same, tx.Reimport(next, entry.Fingerprint)
}
