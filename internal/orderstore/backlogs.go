package orderstore

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/mongodb"
)

// maxRoutedTenants is how many tenants' ranges of ids a query names, so that it goes to their shards only. More tenants
// would reach most shards anyway, and each range adds to the cost of planning.
const maxRoutedTenants = 4

// Backlogs reads the changes of many tenants in three queries: a Listing for each tenant that has a head, with versions
// that follow its position without a gap. The tenants share limit fairly. A Listing is empty if its head does not hold
// the position, and may be empty with More set if the others filled the reply; Changes reads such a tenant alone.
func (s *Store) Backlogs(ctx context.Context, after map[string]Position, limit int) (listings []Listing, err error) {
	err = mongodb.Snapshot(ctx, s.db, func(ctx context.Context) error {
		heads, err := s.findHeads(ctx, bson.M{"_id": bson.M{"$in": slices.Collect(maps.Keys(after))}})
		if err != nil {
			return err
		}
		backlog := func(head Head) int64 {
			if head.Holds(after[head.Tenant]) != nil {
				return 0
			}
			return head.Sequence - after[head.Tenant].Sequence
		}
		// The short backlogs go first and leave the rest of their share to the long ones.
		slices.SortFunc(heads, func(a, b Head) int { return cmp.Compare(backlog(a), backlog(b)) })
		slots, left := make(map[string][]Version, len(heads)), limit
		for i, head := range heads {
			slots[head.Tenant] = make([]Version, min(backlog(head), int64(left/(len(heads)-i))))
			left -= len(slots[head.Tenant])
		}
		for _, collection := range []*mongo.Collection{s.orders, s.history} {
			if err := fillSlots(ctx, collection, after, slots, limit); err != nil {
				return err
			}
		}
		listings = make([]Listing, len(heads))
		for i, head := range heads {
			versions := slots[head.Tenant][:filledSlots(slots[head.Tenant])]
			listings[i] = Listing{Head: head, Versions: versions, More: int64(len(versions)) < backlog(head)}
		}
		return nil
	})
	return listings, err
}

// fillSlots puts the versions that the collection has in their places. A tenant's first slot follows its position.
func fillSlots(ctx context.Context, collection *mongo.Collection, after map[string]Position, slots map[string][]Version, limit int) error {
	var branches []bson.D
	for tenant, versions := range slots {
		filled, start := filledSlots(versions), after[tenant].Sequence
		if filled == len(versions) {
			continue
		}
		routed := len(slots) <= maxRoutedTenants && mongodb.Routed(collection.Database())
		branches = append(branches, sequences(tenant, start+int64(filled), start+int64(len(versions)), routed))
	}
	if len(branches) == 0 {
		return nil
	}
	found, _, err := findBatch(ctx, collection, bson.D{{Key: "$or", Value: branches}}, options.Find().SetHint(bySequence), limit)
	for _, version := range found {
		tenant := version.text("tenant")
		slots[tenant][version.Sequence()-after[tenant].Sequence-1] = version
	}
	return err
}

func filledSlots(slots []Version) (filled int) {
	for filled < len(slots) && slots[filled] != nil {
		filled++
	}
	return filled
}
