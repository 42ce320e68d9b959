package search

import (
	"cmp"
	"context"
	"slices"

	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// recentChanges is how far behind the head a count's position may be for it to pass over the changes since, rather than
// over the history in the Query's range.
const recentChanges = 20_000

// Count counts a Query's versions.
func (r *Reader) Count(ctx context.Context, q Query) (int64, error) {
	count := func(ctx context.Context, via Sort) (int64, error) { return r.countVia(ctx, q, via) }
	switch {
	case q.selectsAllLive():
		return r.countLive(ctx, q.Tenant, q.At)
	case q.narrowsUpdates() && q.narrowsIDs() && !q.namesFew():
		return race(ctx, r.secondReads, ByUpdate, ByCreation, count)
	case q.narrowsUpdates():
		return count(ctx, ByUpdate)
	case q.narrowsIDs():
		return count(ctx, ByCreation)
	}
	return count(ctx, q.Sort)
}

// countLive takes constant time, as every version carries the count after it.
func (r *Reader) countLive(ctx context.Context, tenant string, at *orderstore.Position) (total int64, err error) {
	err = r.store.Snapshot(ctx, tenant, func(ctx context.Context, head orderstore.Head) error {
		mark, err := r.store.MarkOf(ctx, head, *cmp.Or(at, new(head.Position())))
		total = mark.Count
		return err
	})
	return total, err
}

func (r *Reader) countVia(ctx context.Context, q Query, via Sort) (total int64, err error) {
	err = r.query(ctx, q, func(ctx context.Context, head orderstore.Head) error {
		total = 0
		for _, from := range q.sources(head) {
			order := via
			if from == replacedOrders && head.Sequence-q.At.Sequence <= recentChanges {
				order = byReplacement
			}
			p := r.plan(q, order, from, head)
			if from == liveOrders && slices.Equal(p.index, orderstore.IDIndex) && !q.narrowsUpdates() {
				// Counting an index's keys is several times as fast as passing over the documents.
				everyStatus := q
				everyStatus.Statuses = contract.Statuses
				p = r.plan(everyStatus, via, from, head)
			}
			found, err := p.collection.CountDocuments(ctx, p.filter, options.Count().SetHint(p.index))
			if err != nil {
				return err
			}
			total += found
		}
		return nil
	})
	return total, err
}
