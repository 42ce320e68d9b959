package search

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// Listing is the result of one short read. It may be cut short at about 16 MiB from each collection, but is empty
// only if nothing is left.
type Listing struct {
	Versions []codec.Version
	// More reports whether further versions follow.
	More bool
}

// List returns the first versions of a Query, at most limit. It holds nothing open, so a read of any length is a loop
// that moves After; with At set, that loop sees one state throughout. It fails with CURSOR_EXPIRED rather than miss
// anything that was purged.
func (r *Reader) List(ctx context.Context, q Query, limit int) (Listing, error) {
	return r.list(ctx, q, limit, nil)
}

// Seek returns the key of the Query's nth version, or of its last if it has fewer.
func (r *Reader) Seek(ctx context.Context, q Query, n int) (Key, error) {
	keys, err := r.list(ctx, q, n, mongodb.Keys("seq", "updatedAt"))
	if err != nil || len(keys.Versions) == 0 {
		return Key{}, err
	}
	return KeyOf(keys.Versions[len(keys.Versions)-1]), nil
}

func (r *Reader) list(ctx context.Context, q Query, limit int, projection bson.D) (Listing, error) {
	read := func(ctx context.Context, via Sort) (Listing, error) { return r.listVia(ctx, q, via, limit, projection) }
	switch {
	case q.namesFew():
	case q.Sort == ByCreation && q.narrowsUpdates():
		return race(ctx, r.secondReads, ByCreation, ByUpdate, read)
	case q.Sort == ByUpdate && q.narrowsIDs():
		return race(ctx, r.secondReads, ByUpdate, ByCreation, read)
	}
	return read(ctx, q.Sort)
}

func (r *Reader) listVia(ctx context.Context, q Query, via Sort, limit int, projection bson.D) (listing Listing, err error) {
	err = r.query(ctx, q, func(ctx context.Context, head orderstore.Head) error {
		listing = Listing{}
		rest := q
		for _, from := range q.sources(head) {
			p := r.plan(rest, via, from, head)
			read := p.read
			if from == replacedOrders {
				other := r.plan(rest, byReplacement, from, head)
				read = replaced{inOrder: p, byReplacement: other, changes: head.Sequence - q.At.Sequence}.read
			}
			versions, more, err := read(ctx, limit, projection)
			if err != nil {
				return err
			}
			listing.add(versions, more, limit, q.compare)
			// What lies past a cut cannot be on this page, so the other sources need not look there.
			if listing.More {
				rest.Through = KeyOf(listing.Versions[len(listing.Versions)-1])
			}
		}
		return nil
	})
	return listing, err
}

// add merges a source's versions, which lie within any earlier cut. If more follow them, the listing is cut after them.
func (l *Listing) add(versions []codec.Version, more bool, limit int, compare func(a, b codec.Version) int) {
	if len(l.Versions) == 0 {
		l.Versions, l.More = versions, more
		return
	}
	merged, earlier := make([]codec.Version, 0, len(l.Versions)+len(versions)), l.Versions
	for _, version := range versions {
		before, _ := slices.BinarySearchFunc(earlier, version, compare)
		merged, earlier = append(append(merged, earlier[:before]...), version), earlier[before:]
	}
	if !more {
		merged = append(merged, earlier...)
	}
	l.Versions, l.More = merged[:min(len(merged), limit)], l.More || more || len(merged) > limit
}

func (q Query) compare(a, b codec.Version) int {
	if q.Descending {
		a, b = b, a
	}
	if q.Sort == ByCreation {
		return bytes.Compare(a.ID(), b.ID())
	}
	return cmp.Compare(a.Sequence(), b.Sequence())
}

// query is snapshot for a Query that the tenant's history can still answer in full. The present state of live orders
// depends on no history, so for it the head is not read.
func (r *Reader) query(ctx context.Context, q Query, read func(context.Context, orderstore.Head) error) error {
	if q.At == nil && q.Kinds == Live {
		return r.store.Present(ctx, q.Tenant, func(ctx context.Context) error { return read(ctx, orderstore.Head{}) })
	}
	return r.store.Snapshot(ctx, q.Tenant, func(ctx context.Context, head orderstore.Head) error {
		if q.At != nil {
			if err := head.Holds(*q.At); err != nil {
				return err
			}
		}
		if q.needsTombstonesBefore(head.TombstonesSince) {
			return contract.Errorf(contract.CodeCursorExpired,
				"Deletions before %[1]s are no longer known. Load all orders again, then poll with updatedSince no earlier than %[1]s.",
				contract.NewTime(head.TombstonesSince))
		}
		return read(ctx, head)
	})
}

func (q Query) needsTombstonesBefore(horizon time.Time) bool {
	passed := q.Sort == ByUpdate && !q.Descending && q.After.UpdatedAt >= horizon.UnixMilli() && q.After != (Key{})
	return q.Kinds != Live && q.UpdatedSince != nil && q.UpdatedSince.Before(horizon) && !passed
}
