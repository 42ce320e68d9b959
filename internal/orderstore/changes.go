package orderstore

import (
	"context"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/ids"
	"github.com/orderfeed/orderfeed/internal/mongodb"
)

// Changes returns the versions after a position, at most limit, in commit order and without a gap. If any of them is
// gone it fails with CURSOR_EXPIRED.
func (s *Store) Changes(ctx context.Context, tenant string, after Position, limit int) (listing Listing, err error) {
	err = s.snapshot(ctx, tenant, func(ctx context.Context, head Head) error {
		listing = Listing{Head: head}
		if err := head.Holds(after); err != nil {
			return err
		}
		// Each sequence has one version, in one of the two collections.
		slots := make([]Version, min(int64(limit), head.Sequence-after.Sequence))
		filled := 0
		for _, collection := range []*mongo.Collection{s.orders, s.history} {
			if filled == len(slots) {
				break
			}
			filter := sequences(tenant, after.Sequence+int64(filled), after.Sequence+int64(len(slots)), mongodb.Routed(s.db))
			versions, cut, err := findBatch(ctx, collection, filter, options.Find().SetHint(bySequence).SetSort(mongodb.Keys("seq")), limit)
			if err != nil {
				return err
			}
			for _, version := range versions {
				slots[version.Sequence()-after.Sequence-1] = version
			}
			if cut {
				slots = slots[:versions[len(versions)-1].Sequence()-after.Sequence]
			}
			filled = filledSlots(slots)
		}
		if filled < len(slots) {
			return errMissingVersion(tenant, after.Sequence+int64(filled)+1)
		}
		listing.Versions, listing.More = slots, after.Sequence+int64(filled) < head.Sequence
		return nil
	})
	return listing, err
}

// sequences matches a tenant's versions after one sequence and through another. Routing it to the tenant's shards
// costs a test of each document.
func sequences(tenant string, after, through int64, routed bool) bson.D {
	filter := bson.D{{Key: "tenant", Value: tenant}, {Key: "seq", Value: bson.D{{Key: "$gt", Value: after}, {Key: "$lte", Value: through}}}}
	if routed {
		filter = append(filter, everyID(tenant).filter()...)
	}
	return filter
}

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
			rest.end = justBefore(historyKey(key, beyond))
		} else {
			rest.start = justAfter(historyKey(key, beyond))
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
