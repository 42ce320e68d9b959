package search

import (
	"context"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/base/ids"
	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
)

// Versions returns one order's retained versions, its tombstone included, from the one beyond a version number (0 is
// the end), and how many there are in all. An order of which nothing is retained is NOT_FOUND.
func (r *Reader) Versions(
	ctx context.Context, tenant, id string, beyond int64, descending bool, limit int,
) (listing Listing, total int64, err error) {
	if !ids.Valid(orderstore.IDPrefix, id) {
		return listing, 0, orderstore.ErrNoOrder()
	}
	key := tenant + "/" + id
	whole := orderstore.Around(key)
	rest, sort, operator := whole, "_id", "$gt"
	if descending {
		sort, operator = "-_id", "$lt"
	}
	liveFilter := bson.D{{Key: "_id", Value: key}}
	if beyond > 0 {
		liveFilter = append(liveFilter, bson.E{Key: "version", Value: bson.M{operator: beyond}})
		if descending {
			rest.End = orderstore.JustBefore(codec.HistoryKey(key, beyond))
		} else {
			rest.Start = orderstore.JustAfter(codec.HistoryKey(key, beyond))
		}
	}
	err = r.store.Present(ctx, tenant, func(ctx context.Context) error {
		listing, total = Listing{}, 0
		for _, collection := range r.store.Collections() {
			count, err := collection.CountDocuments(ctx, whole.Filter())
			if err != nil {
				return err
			}
			total += count
		}
		live, _, err := orderstore.FindBatch(ctx, r.store.Live, liveFilter, options.Find(), 1)
		if err != nil {
			return err
		}
		past, more, err := orderstore.FindBatch(ctx, r.store.History, rest.Filter(), options.Find().SetSort(mongodb.Keys(sort)), limit)
		order := Query{Sort: BySequence, Descending: descending}
		listing.add(live, false, limit, order.compare)
		listing.add(past, more, limit, order.compare)
		return err
	})
	if err == nil && total == 0 {
		err = orderstore.ErrNoOrder()
	}
	return listing, total, err
}
