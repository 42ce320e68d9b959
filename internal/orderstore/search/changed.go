package search

import (
	"context"
	"fmt"

	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/internal/orderstore"
)

// changedBatch is small enough that a caller who stops early has not waited for much more than it needed.
const changedBatch = 4000

// Changed calls visit, until that returns false, with the id of each order that has changed after a position and
// matched the filter at any time since. It may name an order twice, and may name changed orders that never matched.
// The id is valid only during the call. Changed fails with CURSOR_EXPIRED unless the position is in the retained history.
func (r *Reader) Changed(
	ctx context.Context, tenant string, filter Filter, since orderstore.Position, visit func(id []byte) bool,
) error {
	// An erasure takes a customer's values out of earlier versions, so those are matched only by what never changes in them.
	lasting := Filter{Statuses: filter.Statuses, CreatedFrom: filter.CreatedFrom, CreatedBefore: filter.CreatedBefore}
	earlier := Query{Tenant: tenant, Filter: lasting, At: &since}
	present := Query{Tenant: tenant, Filter: filter, Sort: BySequence, After: Key{Sequence: since.Sequence}}
	return r.store.Snapshot(ctx, tenant, func(ctx context.Context, head orderstore.Head) error {
		if _, err := r.store.MarkOf(ctx, head, since); err != nil {
			return err
		}
		// With a blank head the plan has no upper bound on the sequence, so it also finds versions that came and went.
		replaced := r.plan(earlier, byReplacement, replacedOrders, orderstore.Head{})
		for _, p := range []plan{replaced, r.plan(present, BySequence, liveOrders, head)} {
			if more, err := p.visitIDs(ctx, visit); err != nil || !more {
				return err
			}
		}
		return nil
	})
}

// visitIDs reads a plan's ids in no order. It reports whether visit wants more.
func (p plan) visitIDs(ctx context.Context, visit func(id []byte) bool) (more bool, err error) {
	find := options.Find().SetHint(p.index).SetProjection(orderstore.IDIndex).SetBatchSize(changedBatch)
	cursor, err := p.collection.Find(ctx, p.filter, find)
	if err != nil {
		return false, fmt.Errorf("find the changed orders in %s: %w", p.collection.Name(), err)
	}
	defer cursor.Close(ctx)
	for cursor.Next(ctx) {
		if !visit(codec.Version(cursor.Current).ID()) {
			return false, nil
		}
	}
	if err := cursor.Err(); err != nil {
		return false, fmt.Errorf("read the changed orders in %s: %w", p.collection.Name(), err)
	}
	return true, nil
}
