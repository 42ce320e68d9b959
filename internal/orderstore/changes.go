package orderstore

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
)

// maxRoutedTenants is how many tenants' ranges of ids a query names, so that it goes to their shards only. More tenants
// would reach most shards anyway, and each range adds to the cost of planning.
const maxRoutedTenants = 4

// Changes returns the versions after a position, at most limit, in commit order and without a gap. If any of them is
// gone it fails with CURSOR_EXPIRED.
func (s *Store) Changes(ctx context.Context, tenant string, after Position, limit int) (listing Listing, err error) {
	err = s.snapshot(ctx, tenant, func(ctx context.Context, head Head) error {
		if err := head.Holds(after); err != nil {
			return err
		}
		wanted := newBacklog(head, after)
		wanted.reserve(limit)
		cut, err := s.fill(ctx, map[string]*backlog{tenant: wanted}, limit)
		listing = wanted.listing()
		if found := len(listing.Versions); err == nil && found < len(wanted.slots) && (!cut || found == 0) {
			return errMissingVersion(tenant, after.Sequence+int64(found)+1)
		}
		return err
	})
	return listing, err
}

// Backlogs is Changes for many tenants in three queries, with a Listing for each tenant that has a head. The tenants
// share limit fairly. A Listing is empty if its head does not hold the position, and may be empty with More set if the
// others filled the reply; Changes reads such a tenant alone.
func (s *Store) Backlogs(ctx context.Context, after map[string]Position, limit int) (listings []Listing, err error) {
	err = mongodb.Snapshot(ctx, s.db, func(ctx context.Context) error {
		heads, err := s.findHeads(ctx, slices.Collect(maps.Keys(after)))
		if err != nil {
			return err
		}
		backlogs := make(map[string]*backlog, len(heads))
		for _, head := range heads {
			backlogs[head.Tenant] = newBacklog(head, after[head.Tenant])
		}
		// The short backlogs go first and leave the rest of their share to the long ones.
		byLength := slices.SortedFunc(maps.Values(backlogs), func(a, b *backlog) int { return cmp.Compare(a.length, b.length) })
		left := limit
		for i, b := range byLength {
			b.reserve(left / (len(byLength) - i))
			left -= len(b.slots)
		}
		maps.DeleteFunc(backlogs, func(_ string, b *backlog) bool { return len(b.slots) == 0 })
		_, err = s.fill(ctx, backlogs, limit)
		listings = make([]Listing, len(byLength))
		for i, b := range byLength {
			listings[i] = b.listing()
		}
		return err
	})
	return listings, err
}

// backlog is a tenant's versions from after a sequence to its head.
type backlog struct {
	head          Head
	after, length int64
	// slots has a place for each version that is wanted. Each sequence has one, in one of the two collections.
	slots []codec.Version
}

func newBacklog(head Head, after Position) *backlog {
	if head.Holds(after) != nil {
		return &backlog{head: head}
	}
	return &backlog{head: head, after: after.Sequence, length: head.Sequence - after.Sequence}
}

func (b *backlog) reserve(most int) { b.slots = make([]codec.Version, min(b.length, int64(most))) }

// found returns the versions up to the first that is missing.
func (b *backlog) found() []codec.Version {
	if gap := slices.IndexFunc(b.slots, func(version codec.Version) bool { return version == nil }); gap >= 0 {
		return b.slots[:gap]
	}
	return b.slots
}

func (b *backlog) listing() Listing {
	found := b.found()
	return Listing{Head: b.head, Versions: found, More: int64(len(found)) < b.length}
}

// fill puts versions into the backlogs' slots, of which there are at most limit, and tells if a reply had no room for all.
func (s *Store) fill(ctx context.Context, backlogs map[string]*backlog, limit int) (cut bool, err error) {
	// Routing a query to a tenant's shards costs a test of each document.
	routed := len(backlogs) <= maxRoutedTenants && mongodb.Routed(s.db)
	for _, collection := range []*mongo.Collection{s.orders, s.history} {
		var branches []bson.D
		for tenant, b := range backlogs {
			if found := len(b.found()); found < len(b.slots) {
				missing := bson.D{{Key: "$gt", Value: b.after + int64(found)}, {Key: "$lte", Value: b.after + int64(len(b.slots))}}
				branch := bson.D{{Key: "tenant", Value: tenant}, {Key: "seq", Value: missing}}
				if routed {
					branch = append(branch, everyID(tenant).filter()...)
				}
				branches = append(branches, branch)
			}
		}
		if len(branches) == 0 {
			break
		}
		filter, find := bson.D{{Key: "$or", Value: branches}}, options.Find().SetHint(bySequence)
		if len(branches) == 1 {
			// A reply that is cut must then hold the first ones, also when several shards answer.
			filter, find = branches[0], find.SetSort(mongodb.Keys("seq"))
		}
		versions, more, err := findBatch(ctx, collection, filter, find, limit)
		if err != nil {
			return false, err
		}
		for _, version := range versions {
			b := backlogs[version.Tenant()]
			b.slots[version.Sequence()-b.after-1] = version
		}
		cut = cut || more
	}
	return cut, nil
}
