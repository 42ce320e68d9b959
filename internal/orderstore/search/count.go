package search

import (
	"cmp"
	"context"
	"slices"
	"time"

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
	outside := q.outsideRange()
	switch {
	case q.selectsAllLive():
		return r.countAllBut(ctx, q, nil)
	case len(outside) > 0:
		// A count passes over each order that it counts. If a range of time has most orders, those outside it are fewer.
		return race(ctx, r.secondReads, false, true, func(ctx context.Context, subtract bool) (int64, error) {
			if subtract {
				return r.countAllBut(ctx, q, outside)
			}
			return count(ctx, q.countOrder())
		})
	case q.narrowsUpdates() && q.narrowsIDs() && !q.namesFew():
		return race(ctx, r.secondReads, ByUpdate, ByCreation, count)
	}
	return count(ctx, q.countOrder())
}

// countOrder is that of the index which the filter narrows.
func (q Query) countOrder() Sort {
	switch {
	case q.narrowsUpdates():
		return ByUpdate
	case q.narrowsIDs():
		return ByCreation
	}
	return q.Sort
}

// outsideRange selects the live orders before and after the Query's range of time. It is empty unless one such range is
// all that narrows the Query.
func (q Query) outsideRange() (outside []Filter) {
	var start, end *time.Time
	var before, after Filter
	rest := q
	if q.narrowsUpdates() {
		start, end, rest.UpdatedSince, rest.UpdatedBefore = q.UpdatedSince, q.UpdatedBefore, nil, nil
		before.UpdatedBefore, after.UpdatedSince = start, end
	} else {
		start, end, rest.CreatedFrom, rest.CreatedBefore = q.CreatedFrom, q.CreatedBefore, nil, nil
		before.CreatedBefore, after.CreatedFrom = start, end
	}
	if !rest.selectsAllLive() || start != nil && end != nil && end.Before(*start) {
		return nil
	}
	if start != nil {
		outside = append(outside, before)
	}
	if end != nil {
		outside = append(outside, after)
	}
	return outside
}

// countAllBut counts the live orders at the Query's position, less those of each filter. With no filter it takes constant
// time, as every version carries the count after it.
func (r *Reader) countAllBut(ctx context.Context, q Query, excluded []Filter) (total int64, err error) {
	err = r.store.Snapshot(ctx, q.Tenant, func(ctx context.Context, head orderstore.Head) error {
		mark, err := r.store.MarkOf(ctx, head, *cmp.Or(q.At, new(head.Position())))
		if err != nil {
			return err
		}
		total = mark.Count
		for _, filter := range excluded {
			others := Query{Tenant: q.Tenant, Filter: filter, At: q.At}
			found, err := r.countAt(ctx, head, others, others.countOrder())
			if err != nil {
				return err
			}
			total -= found
		}
		return nil
	})
	return total, err
}

func (r *Reader) countVia(ctx context.Context, q Query, via Sort) (total int64, err error) {
	err = r.query(ctx, q, func(ctx context.Context, head orderstore.Head) error {
		total, err = r.countAt(ctx, head, q, via)
		return err
	})
	return total, err
}

func (r *Reader) countAt(ctx context.Context, head orderstore.Head, q Query, via Sort) (total int64, err error) {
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
			return 0, err
		}
		total += found
	}
	return total, nil
}
