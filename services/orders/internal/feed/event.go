package feed

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/orderfeed/orderfeed/internal/api/httpapi"
	"github.com/orderfeed/orderfeed/internal/api/paging"
	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

const (
	sourcePrefix = "/orderfeed/"
	// envelopeBytes is about what an event's JSON has more than its version's BSON.
	envelopeBytes = 300
	// readTimeout bounds one read of the store, as the feed's requests have no deadline of their own.
	readTimeout = 15 * time.Second

	// A reader that follows a backlog holds a few batches of about batchBytes. Only a read tells how large the
	// events are, so it starts with few, and MongoDB bounds a reply in any case.
	batchBytes       = 1 << 20
	firstBatchEvents = 256
)

// event is a contract.Event in JSON.
type event struct {
	json   []byte
	cursor []byte
	kind   contract.EventType
}

// batch is a run of consecutive events, which may be empty. Many readers may share its memory.
type batch struct {
	after  orderstore.Position
	events []event
	// head is the tenant's last sequence when the events were read.
	head int64
}

// end is the position after the batch.
func (b batch) end() orderstore.Position {
	return orderstore.Position{Epoch: b.after.Epoch, Sequence: b.after.Sequence + int64(len(b.events))}
}

// nextLimit is how many events like these make batchBytes.
func (b batch) nextLimit() int {
	if len(b.events) == 0 {
		return firstBatchEvents
	}
	size := 0
	for _, event := range b.events {
		size += len(event.json)
	}
	return max(1, batchBytes*len(b.events)/size)
}

// readBatch renders the events after a position: at most limit, and no more than fit a page.
func (r *renderer) readBatch(ctx context.Context, store *orderstore.Store, tenant string, after orderstore.Position, limit int) (batch, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	listing, err := store.Changes(ctx, tenant, after, limit)
	if err != nil {
		return batch{}, err
	}
	return r.batchOf(listing, after)
}

func (r *renderer) batchOf(listing orderstore.Listing, after orderstore.Position) (batch, error) {
	versions, _ := paging.Fit(listing.Versions)
	events, err := r.render(listing.Head.Tenant, after, versions)
	return batch{after: after, events: events, head: listing.Head.Sequence}, err
}

// renderer owns the memory of the events that it made last. Using it again overwrites them.
type renderer struct {
	json   []byte
	events []event
}

// render makes the events of the versions that follow a position. Tenants, ids and statuses need no JSON escapes.
func (r *renderer) render(tenant string, position orderstore.Position, versions []codec.Version) (_ []event, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("render the event with sequence %d: %w", position.Sequence, err)
		}
	}()
	defer background.Recover(&err)
	size := 0
	for _, version := range versions {
		size += len(version) + envelopeBytes
	}
	events, json := slices.Grow(r.events[:0], len(versions)), slices.Grow(r.json[:0], size)
	for _, version := range versions {
		position.Sequence++
		start, id, stamp := len(json), version.ID(), version.Stamp()
		kind := kindOf(stamp)
		json = append(append(json, `{"specversion":"1.0","id":"`...), id...)
		json = strconv.AppendInt(append(json, ':'), stamp.Number, 10)
		json = append(append(json, `","source":"`+sourcePrefix...), tenant...)
		json = append(append(json, `","type":"`...), kind...)
		json = append(append(json, `","subject":"`...), id...)
		json = codec.AppendTime(append(json, `","time":"`...), stamp.UpdatedAt)
		json = appendSequence(append(json, `","datacontenttype":"application/json","sequence":"`...), position.Sequence)
		json = append(json, `","cursor":"`...)
		cursorStart := len(json)
		json = position.AppendCursor(json, tenant)
		cursor := json[cursorStart:]
		json = hex.AppendEncode(append(json, `","digest":"`...), binary.BigEndian.AppendUint64(make([]byte, 0, 8), uint64(stamp.DigestAfter)))
		if stamp.PreviousStatus != "" {
			json = append(append(json, `","previousstatus":"`...), stamp.PreviousStatus...)
		}
		json = append(version.AppendJSON(append(json, `","data":`...)), '}')
		events = append(events, event{json: json[start:], cursor: cursor, kind: kind})
	}
	r.json, r.events = json, events
	return events, nil
}

// renderReset makes the event that tells NATS subscribers to reload. The events that follow it are those after the position.
func renderReset(tenant string, position orderstore.Position, state contract.State) (event, error) {
	data, err := httpapi.Marshal(state)
	if err != nil {
		return event{}, err
	}
	cursor := position.Cursor(tenant)
	json, err := httpapi.Marshal(contract.Event{
		SpecVersion: "1.0", ID: "reset:" + cursor, Source: sourcePrefix + tenant, Type: contract.EventFeedReset,
		Time: contract.NewTime(time.Now()), DataContentType: "application/json",
		Sequence: contract.Sequence(position.Sequence), Cursor: cursor, Digest: state.Digest, Data: data,
	})
	return event{json: json, cursor: []byte(cursor), kind: contract.EventFeedReset}, err
}

func kindOf(stamp codec.Stamp) contract.EventType {
	switch {
	case stamp.Number == 1:
		return contract.EventOrderCreated
	case stamp.Deleted:
		return contract.EventOrderDeleted
	default:
		return contract.EventOrderUpdated
	}
}

func appendSequence(json []byte, sequence int64) []byte {
	const zeros = "00000000000000000000"
	digits := strconv.AppendInt(make([]byte, 0, len(zeros)), sequence, 10)
	return append(append(json, zeros[len(digits):]...), digits...)
}
