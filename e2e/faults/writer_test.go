package faults

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/orderfeed/orderfeed/internal/order/sample"
	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

const (
	// ownedOrders bounds a writer's live orders, so that exports do not grow throughout a long run.
	ownedOrders = 150
	batchOrders = 10
)

// writer makes one write after another, and reads most of them back at once. Only it changes the orders that it
// creates; all of a tenant's writers patch one shared order.
type writer struct {
	*tenant
	random *rand.Rand
	name   string
	notes  int
	owned  []version
	// position is how far the writer has read the feed.
	position struct {
		cursor   string
		sequence int64
	}
}

// restartAt makes the writer go on from a restored state.
func (w *writer) restartAt(start snapshot) {
	w.position.cursor, w.position.sequence = start.cursor, start.sequence
	w.owned = nil
	for _, id := range slices.Sorted(maps.Keys(start.orders)) {
		if order := start.orders[id]; id != w.shared && strings.HasPrefix(order.Note, w.name+"-") {
			w.owned = append(w.owned, order.version)
		}
	}
}

func (w *writer) note() string {
	w.notes++
	return fmt.Sprint(w.name, "-", w.notes)
}

func (w *writer) order() contract.Order {
	// A sample is delivered days after its creation, and that must not lie in the future.
	order := sample.Order(w.random, time.Now().AddDate(0, 0, -7))
	order.ExternalID, order.Note = "", w.note()
	if w.random.IntN(2) == 0 {
		order.ExternalID = order.Note
	}
	return order
}

func (w *writer) step(ctx context.Context) error {
	switch choice := w.random.IntN(25); {
	case len(w.owned) < batchOrders || choice == 0:
		return w.createBatch(ctx)
	case len(w.owned) > ownedOrders || choice < 3:
		return w.delete(ctx)
	case choice < 8:
		created, err := w.create(ctx)
		if err != nil {
			return err
		}
		w.owned = append(w.owned, created)
		return w.readBack(ctx, created)
	case choice < 12:
		_, err := w.patch(ctx, w.shared)
		return err
	case choice < 17:
		return w.addEntry(ctx, &w.owned[w.random.IntN(len(w.owned))])
	default:
		// The newest orders are the likeliest to be missing from a stale read.
		own := &w.owned[len(w.owned)-1-w.random.IntN(1+w.random.IntN(len(w.owned)))]
		patched, err := w.patch(ctx, own.ID, client.IfMatch(own.Number))
		if err != nil {
			return err
		}
		*own = patched
		return w.readBack(ctx, patched)
	}
}

func (w *writer) create(ctx context.Context) (version, error) {
	order := w.order()
	var answer json.RawMessage
	if err := w.api.Do(ctx, http.MethodPost, "/v1/orders", nil, order, &answer); err != nil {
		return version{}, fmt.Errorf("create: %w", err)
	}
	return w.acknowledge(answer, order.Note)
}

func (w *writer) patch(ctx context.Context, id string, opts ...client.CallOption) (version, error) {
	note := w.note()
	var answer json.RawMessage
	patch := client.OrderPatch{Note: client.Set(note)}
	if err := w.api.Do(ctx, http.MethodPatch, "/v1/orders/"+id, nil, patch, &answer, opts...); err != nil {
		return version{}, fmt.Errorf("patch %s: %w", id, err)
	}
	return w.acknowledge(answer, note)
}

// acknowledge records the note that was sent rather than the answer's, so that another write's answer would show.
func (w *writer) acknowledge(answer []byte, note string) (version, error) {
	written, err := recordOf(answer)
	written.Note = note
	w.writes.add(written)
	return written.version, err
}

func (w *writer) createBatch(ctx context.Context) error {
	orders := make([]contract.Order, batchOrders)
	for i := range orders {
		orders[i] = w.order()
	}
	batch, err := w.api.CreateOrders(ctx, orders)
	if err != nil {
		return fmt.Errorf("create a batch: %w", err)
	}
	for i, result := range batch.Results {
		if result.Error != nil {
			return fmt.Errorf("create in a batch: %w", result.Error)
		}
		w.owned = append(w.owned, version{result.ID, 1})
		w.writes.add(record{version: version{result.ID, 1}, Note: orders[i].Note})
	}
	return nil
}

func (w *writer) delete(ctx context.Context) error {
	i := w.random.IntN(len(w.owned))
	doomed := w.owned[i]
	w.owned = slices.Delete(w.owned, i, i+1)
	if err := w.api.DeleteOrder(ctx, doomed.ID); err != nil {
		return fmt.Errorf("delete %s: %w", doomed, err)
	}
	w.writes.add(record{version: version{doomed.ID, doomed.Number + 1}, Deleted: true})
	return nil
}

// readBack reads in one of the ways that promise to reflect every acknowledged write.
func (w *writer) readBack(ctx context.Context, written version) (err error) {
	r := read{after: written}
	switch w.random.IntN(6) {
	case 0:
		var order contract.Order
		order, err = w.api.GetOrder(ctx, written.ID)
		r.what, r.version = "a GET", order.Version
	case 1:
		var page contract.Page[contract.Order]
		page, err = w.api.ListOrders(ctx, client.OrderQuery{IDs: []string{written.ID}})
		r.what = "a list"
		if len(page.Items) > 0 {
			r.version = page.Items[0].Version
		}
	case 2:
		var head contract.HeadState
		head, err = w.api.OrderDigest(ctx)
		r.what, r.sequence = "the digest", head.Sequence
		if err == nil {
			w.position.cursor, w.position.sequence = head.FeedCursor, head.Sequence
			w.heads.add(head)
		}
	case 3:
		err = w.readFeed(ctx)
		r.what, r.sequence = "the feed", w.position.sequence
	default:
		return nil
	}
	if err != nil {
		return fmt.Errorf("%s after %s: %w", r.what, written, err)
	}
	w.reads.add(r)
	return nil
}

func (w *writer) readFeed(ctx context.Context) error {
	for event, err := range w.api.Changes(ctx, client.FeedQuery{Cursor: w.position.cursor}) {
		if err != nil {
			return err
		}
		w.position.cursor, w.position.sequence = event.Cursor, int64(event.Sequence)
	}
	return nil
}
