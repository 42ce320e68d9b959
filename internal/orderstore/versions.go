package orderstore

import (
	"context"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/base/ids"
	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
)

// Versions returns one order's retained versions, its tombstone included, from the one beyond a version number (0 is
// the end), and how many there are in all. An order of which nothing is retained is NOT_FOUND.
func (s *Store) Versions(ctx context.Context, tenant, id string, beyond int64, descending bool, limit int) (listing Listing, total int64, err error) {
	if !ids.Valid(IDPrefix, id) {
		return listing, 0, errNoOrder()
	}
	key := tenant + "/" + id
	whole := idRange{justBefore(key), justAfter(key)}
	rest, sort, operator := whole, "_id", "$gt"
	if descending {
		sort, operator = "-_id", "$lt"
	}
	liveFilter := bson.D{{Key: "_id", Value: key}}
	if beyond > 0 {
		liveFilter = append(liveFilter, bson.E{Key: "version", Value: bson.M{operator: beyond}})
		if descending {
			rest.end = justBefore(codec.HistoryKey(key, beyond))
		} else {
			rest.start = justAfter(codec.HistoryKey(key, beyond))
		}
	}
	err = s.present(ctx, tenant, func(ctx context.Context) error {
		listing, total = Listing{}, 0
		for _, collection := range []*mongo.Collection{s.orders, s.history} {
			count, err := collection.CountDocuments(ctx, whole.filter())
			if err != nil {
				return err
			}
			total += count
		}
		live, _, err := findBatch(ctx, s.orders, liveFilter, options.Find(), 1)
		if err != nil {
			return err
		}
		past, more, err := findBatch(ctx, s.history, rest.filter(), options.Find().SetSort(mongodb.Keys(sort)), limit)
		order := Query{Sort: BySequence, Descending: descending}
		listing.add(live, false, limit, order.compare)
		listing.add(past, more, limit, order.compare)
		return err
	})
	if err == nil && total == 0 {
		err = errNoOrder()
	}
	return listing, total, err
}
