package orders

import (
	"slices"

	"github.com/orderfeed/orderfeed/internal/api/input"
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

// batch is a request to POST /v1/order-batches.
type batch struct {
	entries        []batchEntry
	update, dryRun bool
	// faults counts those of the entries that have been read.
	faults int
}

// batchEntry is one order of a batch. Reading its raw JSON gives the draft, or why it is faulty.
type batchEntry struct {
	commit.Arrival
	raw     []byte
	draft   contract.Order
	invalid error
}

var parseOnExisting = input.OneOf(contract.OnExistingRefuse, contract.OnExistingUpdate)

func readBatch(raw []byte) (*batch, error) {
	b, envelope := new(batch), input.NewEnvelope(raw)
	var keys, fingerprints, seen []string
	for name := range envelope.Fields("orders", "keys", "fingerprints", "onExisting", "dryRun") {
		switch {
		case slices.Contains(seen, name):
			envelope.Raw()
			envelope.Fault("is given more than once")
		case name == "orders":
			for range envelope.Elements(contract.MaxBatchOrders) {
				b.entries = append(b.entries, batchEntry{raw: slices.Clone(envelope.Raw())})
			}
		case name == "keys":
			keys = readTexts(envelope)
		case name == "fingerprints":
			fingerprints = readTexts(envelope)
		case name == "onExisting":
			b.update = input.Parsed(envelope, parseOnExisting) == contract.OnExistingUpdate
		case name == "dryRun":
			b.dryRun = envelope.Bool()
		}
		if !slices.Contains(seen, name) {
			seen = append(seen, name)
		}
	}
	if len(b.entries) == 0 {
		envelope.Require("orders", 0, "must have at least one order")
	}
	if keys != nil && len(keys) != len(b.entries) {
		envelope.Require("keys", 0, "must have one key for each order")
	}
	if fingerprints != nil && len(fingerprints) != len(b.entries) {
		envelope.Require("fingerprints", 0, "must have one fingerprint for each order")
	}
	if err := envelope.Err(); err != nil {
		return nil, err
	}
	for i := range b.entries {
		b.name(&b.entries[i], textAt(keys, i), textAt(fingerprints, i))
	}
	return b, nil
}

// readTexts reads a list that has, for each order, a text or null.
func readTexts(envelope *input.Body) (texts []string) {
	for range envelope.Elements(contract.MaxBatchOrders) {
		faults, isNull := len(envelope.Faults), envelope.Kind() == 'n'
		text := envelope.Text(input.MaxIdentifier)
		if text == "" && !isNull && len(envelope.Faults) == faults {
			envelope.Fault("must not be empty")
		}
		texts = append(texts, text)
	}
	return texts
}

func textAt(texts []string, i int) string {
	if texts == nil {
		return ""
	}
	return texts[i]
}

// name notes how the store may know the entry's order.
func (b *batch) name(entry *batchEntry, key, fingerprint string) {
	externalID, id := rules.Names(entry.raw)
	entry.ExternalID, entry.Compared = externalID, b.update || fingerprint != ""
	if key != "" {
		entry.Key = commit.NewCreateKey(key)
	}
	if entry.Compared && externalID == "" {
		entry.ID = id
	}
	if fingerprint != "" && key == "" && externalID == "" && id == "" {
		b.readDraft(entry)
		if entry.invalid == nil {
			entry.invalid = contract.FieldError(contract.CodeValidationFailed,
				contract.Detail{Field: "externalId", Reason: "is required with a fingerprint, unless the order has a key or an id"})
		}
	} else if fingerprint != "" {
		entry.Fingerprint = commit.NewFingerprint(entry.Arrival, fingerprint)
	}
	// Most orders of a top-up are known by their fingerprints, and need no reading. The others are read before the
	// transaction, for which the tenant's other writes wait.
	if !b.update || entry.Fingerprint == "" {
		b.readDraft(entry)
	}
}

// readDraft reads the entry's order, unless that is done.
func (b *batch) readDraft(entry *batchEntry) {
	if entry.raw == nil {
		return
	}
	body := input.NewBody(entry.raw)
	body.MaxFaults = max(batchFaults-b.faults, leastFaults)
	draft, invalid := rules.Draft(body)
	b.faults += len(body.Faults)
	entry.raw, entry.invalid = nil, invalid
	if invalid == nil {
		entry.draft = draft
	}
}
