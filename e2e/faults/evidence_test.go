package faults

import (
	"encoding/json"
	"fmt"
	"hash/maphash"

	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// evidence is all that is known of one tenant after a run.
type evidence struct {
	// The clients' own record.
	failures []string
	writes   []record
	reads    []read
	exports  []export
	webhooks []client.ReceivedWebhook
	// followed came by an HTTP stream, and delivered by a durable NATS consumer, while the faults went on.
	followed, delivered []event

	// What the deployment holds at the end.
	head            contract.HeadState
	feed, stream    []event
	listed, replica []record
}

// version names one version of one order.
type version struct {
	ID     string `json:"id"`
	Number int64  `json:"version"`
}

func (v version) String() string { return fmt.Sprintf("%s:%d", v.ID, v.Number) }

// record stands for an order's JSON, of which a long run sees too much to keep.
type record struct {
	version
	Deleted bool `json:"deleted"`
	// Note is unique to the write that made the version. A tombstone has none.
	Note string `json:"note"`
	// content is the hash of the bytes, or 0 for a write whose answer does not show them.
	content uint64
}

var contentSeed = maphash.MakeSeed()

func recordOf(order json.RawMessage) (r record, err error) {
	r.content = maphash.Bytes(contentSeed, order)
	err = json.Unmarshal(order, &r)
	return r, err
}

type event struct {
	record
	sequence int64
	kind     contract.EventType
	cursor   string
	digest   contract.Digest
}

func eventOf(e contract.Event) (event, error) {
	r, err := recordOf(e.Data)
	return event{record: r, sequence: int64(e.Sequence), kind: e.Type, cursor: e.Cursor, digest: e.Digest}, err
}

func eventIn(message []byte) (event, error) {
	var e contract.Event
	if err := json.Unmarshal(message, &e); err != nil {
		return event{}, err
	}
	return eventOf(e)
}

// read is a request that began after a write was acknowledged, and so must reflect it.
type read struct {
	what  string
	after version
	// It saw either the order at a version, or the tenant at a sequence.
	version, sequence int64
}

// export is an export's last state, with the records in its files if it completed.
type export struct {
	contract.Export
	// since is the sequence of the request's since.
	since     int64
	cancelled bool
	records   []record
}
