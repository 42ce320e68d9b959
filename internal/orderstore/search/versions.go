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

// VersionQuery asks for a page of one order's retained versions, its tombstone included.
type VersionQuery struct {
	Tenant, ID string
	// Beyond is the version number after which the page starts, or 0 for the first page.
	Beyond     int64
	Descending bool
	Limit      int
	// Count asks for the number of all the order's versions, which takes a pass over them.
	Count bool
}

// Versions returns the page, and the total if it was asked for. An order of which nothing is retained is NOT_FOUND.
func (r *Reader) Versions(ctx context.Context, q VersionQuery) (listing Listing, total int64, err error) {
	if !ids.Valid(orderstore.IDPrefix, q.ID) {
		return listing, 0, orderstore.ErrNoOrder()
	}
	err = r.store.Present(ctx, q.Tenant, func(ctx context.Context) error {
		listing, err = r.readVersions(ctx, q)
		// A page may also be empty because it lies past the end.
		if err != nil || len(listing.Versions) > 0 && !q.Count {
			return err
		}
		total, err = r.countVersions(ctx, q)
		return err
	})
	if err == nil && len(listing.Versions) == 0 && total == 0 {
		err = orderstore.ErrNoOrder()
	}
	return listing, total, err
}

func (q VersionQuery) liveKey() string { return q.Tenant + "/" + q.ID }

func (r *Reader) readVersions(ctx context.Context, q VersionQuery) (listing Listing, err error) {
	key := q.liveKey()
	rest, sort, operator := orderstore.Around(key), "_id", "$gt"
	if q.Descending {
		sort, operator = "-_id", "$lt"
	}
	liveFilter := bson.D{{Key: "_id", Value: key}}
	if q.Beyond > 0 {
		liveFilter = append(liveFilter, bson.E{Key: "version", Value: bson.M{operator: q.Beyond}})
		if q.Descending {
			rest.End = orderstore.JustBefore(codec.HistoryKey(key, q.Beyond))
		} else {
			rest.Start = orderstore.JustAfter(codec.HistoryKey(key, q.Beyond))
		}
	}
	live, _, err := orderstore.FindBatch(ctx, r.store.Live, liveFilter, options.Find(), 1)
	if err != nil {
		return listing, err
	}
	past, more, err := orderstore.FindBatch(ctx, r.store.History, rest.Filter(), options.Find().SetSort(mongodb.Keys(sort)), q.Limit)
	order := Query{Sort: BySequence, Descending: q.Descending}
	listing.add(live, false, q.Limit, order.compare)
	listing.add(past, more, q.Limit, order.compare)
	return listing, err
}

func (r *Reader) countVersions(ctx context.Context, q VersionQuery) (total int64, err error) {
	for _, collection := range r.store.Collections() {
		count, err := collection.CountDocuments(ctx, orderstore.Around(q.liveKey()).Filter())
		if err != nil {
			return 0, err
		}
		total += count
	}
	return total, nil
}
