package changes

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
)

// maxRoutedTenants is how many tenants' ranges of ids a query names, so that it goes to their shards only. More tenants
// would reach most shards anyway, and each range adds to the cost of planning.
const maxRoutedTenants = 4

// Backlog is the first of a tenant's versions after a position, without a gap.
type Backlog struct {
	Head     orderstore.Head
	After    orderstore.Position
	Versions []codec.Version
	// Err says why the tenant cannot be read. It is CURSOR_EXPIRED if the position is gone.
	Err error
}

func newBacklog(head orderstore.Head, after orderstore.Position) *Backlog {
	if head.Err != nil {
		return &Backlog{Head: head, After: after, Err: head.Err}
	}
	return &Backlog{Head: head, After: after, Err: head.Holds(after)}
}

// length is how many versions lie between the position and the head.
func (b *Backlog) length() int64 {
	if b.Err != nil {
		return 0
	}
	return b.Head.Sequence - b.After.Sequence
}

// reserve makes an empty place for each version that is wanted.
func (b *Backlog) reserve(most int) { b.Versions = make([]codec.Version, min(b.length(), int64(most))) }

// filled counts the places up to the first that is empty.
func (b *Backlog) filled() int {
	if gap := slices.IndexFunc(b.Versions, func(version codec.Version) bool { return version == nil }); gap >= 0 {
		return gap
	}
	return len(b.Versions)
}

// finish drops the places that were not filled, and checks that the first version really follows the position.
func (b *Backlog) finish() {
	b.Versions = b.Versions[:b.filled()]
	if len(b.Versions) == 0 {
		return
	}
	stored := b.Versions[0].PreviousTag()
	if err := b.After.CheckTag(stored); err != nil {
		b.Versions, b.Err = nil, err
		return
	}
	b.After.Tag = stored
}

// backlog reads one tenant. It gives at least one version, if there is any and limit allows.
func (r *Reader) backlog(ctx context.Context, tenant string, after orderstore.Position, limit int) (found Backlog, err error) {
	err = r.store.Snapshot(ctx, tenant, func(ctx context.Context, head orderstore.Head) error {
		found = *newBacklog(head, after)
		found.reserve(limit)
		cut, err := r.fill(ctx, map[string]*Backlog{tenant: &found}, limit)
		if filled := found.filled(); err == nil && filled < len(found.Versions) && (!cut || filled == 0) {
			found.Err = orderstore.ErrMissingVersion(tenant, after.Sequence+int64(filled)+1)
		}
		found.finish()
		return err
	})
	return found, err
}

// backlogs reads many tenants in three queries, and leaves out those without a head. The tenants share limit fairly.
// A Backlog may come without the versions that it has, if the others filled the reply.
func (r *Reader) backlogs(ctx context.Context, after map[string]orderstore.Position, limit int) (found []*Backlog, err error) {
	err = mongodb.Snapshot(ctx, r.store.DB, func(ctx context.Context) error {
		heads, err := r.store.FindHeads(ctx, slices.Collect(maps.Keys(after)))
		if err != nil {
			return err
		}
		found = make([]*Backlog, len(heads))
		for i, head := range heads {
			found[i] = newBacklog(head, after[head.Tenant])
		}
		// The short backlogs go first and leave the rest of their share to the long ones.
		slices.SortFunc(found, func(a, b *Backlog) int { return cmp.Compare(a.length(), b.length()) })
		wanted, left := make(map[string]*Backlog, len(found)), limit
		for i, b := range found {
			b.reserve(left / (len(found) - i))
			left -= len(b.Versions)
			if len(b.Versions) > 0 {
				wanted[b.Head.Tenant] = b
			}
		}
		_, err = r.fill(ctx, wanted, limit)
		for _, b := range found {
			b.finish()
		}
		return err
	})
	return found, err
}

// fill puts versions into the backlogs' places, of which there are at most limit, and tells if a reply had no room for all.
func (r *Reader) fill(ctx context.Context, backlogs map[string]*Backlog, limit int) (cut bool, err error) {
	// Routing a query to a tenant's shards costs a test of each document.
	routed := len(backlogs) <= maxRoutedTenants && mongodb.Routed(r.store.DB)
	for _, collection := range r.store.Collections() {
		var branches []bson.D
		for _, b := range backlogs {
			if b.filled() < len(b.Versions) {
				branches = append(branches, b.missing(routed))
			}
		}
		if len(branches) == 0 {
			break
		}
		filter, find := bson.D{{Key: "$or", Value: branches}}, options.Find().SetHint(orderstore.SequenceIndex)
		if len(branches) == 1 {
			// A reply that is cut must then hold the first ones, also when several shards answer.
			filter, find = branches[0], find.SetSort(mongodb.Keys("seq"))
		}
		versions, more, err := orderstore.FindBatch(ctx, collection, filter, find, limit)
		if err != nil {
			return false, err
		}
		for _, version := range versions {
			if b := backlogs[version.Text("tenant")]; b != nil {
				b.place(version)
			}
		}
		cut = cut || more
	}
	return cut, nil
}

// missing matches the versions of the places that may be empty.
func (b *Backlog) missing(routed bool) bson.D {
	sequences := bson.E{Key: "seq", Value: bson.D{
		{Key: "$gt", Value: b.After.Sequence + int64(b.filled())},
		{Key: "$lte", Value: b.After.Sequence + int64(len(b.Versions))},
	}}
	if routed {
		return orderstore.OfTenant(b.Head.Tenant, sequences)
	}
	return bson.D{{Key: "tenant", Value: b.Head.Tenant}, sequences}
}

// place passes over a version whose sequence was damaged. It then shows as missing.
func (b *Backlog) place(version codec.Version) {
	if i := version.Sequence() - b.After.Sequence - 1; i >= 0 && i < int64(len(b.Versions)) {
		b.Versions[i] = version
	}
}
