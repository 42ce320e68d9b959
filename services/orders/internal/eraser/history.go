package eraser

import (
	"context"
	"errors"
	"fmt"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/orderfeed/orderfeed/internal/erasure"
	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/webhook/answerkey"
	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

// rewriteBytes keeps each write short beside the requests that wait for the same disk.
const rewriteBytes = 256 << 10

// CleanHistory rewrites the orders' earlier versions, from which the feed, walks, exports and webhooks are made. It lets
// the exports finish first that have promised the content digest of those versions.
func (e Eraser) CleanHistory(ctx context.Context, batch *erasure.Batch) error {
	if err := e.postponeForExports(ctx, batch); err != nil || batch.Through() == 0 {
		return err
	}
	pending := rewrites{history: e.Store.History, batch: batch, traces: map[string]erasure.Traces{}}
	for orders, err := range batch.Orders(ctx) {
		if err != nil {
			return err
		}
		for _, order := range orders {
			add := func(version codec.Version) error { return pending.add(ctx, order.Key, version) }
			if err := batch.ReplacedVersions(ctx, order, add); err != nil {
				return err
			}
		}
	}
	if err := pending.flush(ctx); err != nil {
		return err
	}
	// A receiver's answer in the delivery log may repeat the events that it was sent.
	return answerkey.Replace(ctx, e.Store.DB, batch.Tenant)
}

// postponeForExports leaves in the batch the erasures whose versions may be rewritten now.
func (e Eraser) postponeForExports(ctx context.Context, batch *erasure.Batch) error {
	head, err := e.Store.Head(ctx, batch.Tenant)
	if err != nil {
		return err
	}
	pin, err := e.Store.OldestContentPin(ctx, head)
	if err != nil {
		return err
	}
	batch.Postpone(func(one erasure.Erasure) string {
		if !pin.KeepsContentBefore(one.Through) {
			return ""
		}
		return fmt.Sprintf("Export %s still reads the orders' earlier versions. They are rewritten when it has ended.", pin.ID)
	})
	if batch.Through() == 0 {
		return nil
	}
	err = e.Store.AllowRewrites(ctx, batch.Tenant, batch.Through())
	if errors.Is(err, orderstore.ErrContentPinned) {
		batch.Postpone(func(erasure.Erasure) string { return "An export still reads the orders' earlier versions." })
		return nil
	}
	return err
}

// rewrites gathers erased versions, with the traces of what they held.
type rewrites struct {
	history *mongo.Collection
	batch   *erasure.Batch
	traces  map[string]erasure.Traces
	writes  []mongo.WriteModel
	bytes   int
}

// add takes the versions of one order in their order.
func (r *rewrites) add(ctx context.Context, orderKey string, version codec.Version) error {
	order, err := version.Order()
	if err != nil || !schema.HasPersonalData(&order) {
		return err
	}
	erased, err := version.WithoutPersonalData()
	if err != nil {
		return err
	}
	traces, known := r.traces[orderKey]
	if !known {
		traces.From = version.Sequence()
	}
	traces.Until = version.Int("until")
	traces.Persons = append(traces.Persons, erasure.Persons(order.CustomerID, order.Email)...)
	r.traces[orderKey] = traces

	// A version that the retention has purged meanwhile matches nothing, and stays gone.
	same := bson.M{"_id": string(version.Key())}
	r.writes = append(r.writes, mongo.NewReplaceOneModel().SetFilter(same).SetReplacement(bson.Raw(erased)))
	r.bytes += len(erased)
	if r.bytes < rewriteBytes {
		return nil
	}
	return r.flush(ctx)
}

func (r *rewrites) flush(ctx context.Context) error {
	if len(r.writes) == 0 {
		return nil
	}
	if err := r.batch.AddTraces(ctx, r.traces); err != nil {
		return err
	}
	if _, err := r.history.BulkWrite(ctx, r.writes); err != nil {
		return fmt.Errorf("rewrite earlier versions: %w", err)
	}
	clear(r.traces)
	r.writes, r.bytes = nil, 0
	return nil
}
