package faults

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// evidence is all that is known of one history of one tenant: from the run's start or a restore, until now.
type evidence struct {
	start snapshot

	// The clients' own record.
	failures []string
	// late names the clients that did not catch up in time.
	late     []string
	writes   []record
	reads    []read
	heads    []contract.HeadState
	exports  []export
	webhooks []client.ReceivedWebhook
	// reloaded and followed came over HTTP, and delivered by a durable NATS consumer, while the faults went on.
	reloaded            []record
	followed, delivered []event
	// pushed came by order webhooks.
	pushed []event

	// What the deployment holds now.
	head            contract.HeadState
	feed, stream    []event
	listed, replica []record
	erasures        erasures
}

// snapshot is a tenant's live orders at the start of a history. The first history starts from the zero value.
type snapshot struct {
	sequence int64
	cursor   string
	orders   map[string]record
}

// eventsAfter drops the messages of earlier histories, and returns the feed.reset that began this one.
func (s snapshot) eventsAfter(messages []event) (events []event, reset *event) {
	if s.cursor == "" {
		return messages, nil
	}
	i := slices.IndexFunc(messages, func(e event) bool { return e.kind == contract.EventFeedReset && e.cursor == s.cursor })
	if i < 0 {
		return nil, nil
	}
	return messages[i+1:], &messages[i]
}

// replay gives the last version of each order that changed after one sequence and up to another. With a since of 0 it
// gives all live orders, and no tombstones.
func (e evidence) replay(since, until int64) map[string]record {
	orders := map[string]record{}
	if since == 0 {
		maps.Copy(orders, e.start.orders)
	}
	for _, event := range e.feed {
		switch {
		case event.sequence <= since || event.sequence > until:
		case event.Deleted && since == 0:
			delete(orders, event.ID)
		default:
			orders[event.ID] = event.record
		}
	}
	return orders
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
	// content is the digest of the bytes, or 0 for a write whose answer does not show them.
	content contract.Digest
}

func recordOf(order json.RawMessage) (r record, err error) {
	r.content = contract.ContentDigest(order)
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
	// lost is set if S3 lost its data while the export was under way, and the export or its download failed.
	lost    bool
	records []record
}
