package orderstore

import (
	"bytes"
	"cmp"
	"context"
	"reflect"
	"slices"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/ids"
	"github.com/orderfeed/orderfeed/internal/mongodb"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// Listing is the result of one short read. It may be cut short at about 16 MiB from each collection, but is empty
// only if nothing is left.
type Listing struct {
	Versions []Version
	// More reports whether further versions follow.
	More bool
	// Head is the tenant's head at the moment of the read. Only Changes sets it.
	Head Head
}

// Get returns an order's live version, or NOT_FOUND.
func (s *Store) Get(ctx context.Context, tenant, id string) (Version, error) {
	var found []Version
	err := s.present(ctx, tenant, func(ctx context.Context) (err error) {
		if ids.Valid(IDPrefix, id) {
			found, _, err = findBatch(ctx, s.orders, bson.D{{Key: "_id", Value: tenant + "/" + id}}, options.Find(), 1)
		}
		return err
	})
	if len(found) == 0 {
		return nil, cmp.Or(err, errNoOrder())
	}
	return found[0], err
}

// List returns the first versions of a Query, at most limit. It holds nothing open, so a read of any length is a loop
// that moves After; with At set, that loop sees one state throughout. It fails with CURSOR_EXPIRED rather than miss
// anything that was purged.
func (s *Store) List(ctx context.Context, q Query, limit int) (Listing, error) {
	return s.list(ctx, q, limit, nil)
}

// Seek returns the key of the Query's nth version, or of its last if it has fewer.
func (s *Store) Seek(ctx context.Context, q Query, n int) (Key, error) {
	keys, err := s.list(ctx, q, n, mongodb.Keys("seq", "updatedAt"))
	if err != nil || len(keys.Versions) == 0 {
		return Key{}, err
	}
	return keys.Versions[len(keys.Versions)-1].Key(), nil
}

func (s *Store) list(ctx context.Context, q Query, limit int, projection bson.D) (listing Listing, err error) {
	err = s.query(ctx, q, func(ctx context.Context, head Head) error {
		listing = Listing{}
		rest := q
		for _, from := range q.sources(head) {
			p := s.plan(rest, from, head)
			find := options.Find().SetSort(p.sort).SetHint(p.index)
			if projection != nil {
				find.SetProjection(projection)
			}
			versions, more, err := findBatch(ctx, p.collection, p.filter, find, limit)
			if err != nil {
				return err
			}
			listing.add(versions, more, limit, q.compare)
			// What lies past a cut cannot be on this page, so the other sources need not look there.
			if listing.More {
				rest.Through = listing.Versions[len(listing.Versions)-1].Key()
			}
		}
		return nil
	})
	return listing, err
}

// add merges a source's versions, which lie within any earlier cut. If more follow them, the listing is cut after them.
func (l *Listing) add(versions []Version, more bool, limit int, compare func(a, b Version) int) {
	if len(l.Versions) == 0 {
		l.Versions, l.More = versions, more
		return
	}
	merged, earlier := make([]Version, 0, len(l.Versions)+len(versions)), l.Versions
	for _, version := range versions {
		before, _ := slices.BinarySearchFunc(earlier, version, compare)
		merged, earlier = append(append(merged, earlier[:before]...), version), earlier[before:]
	}
	if !more {
		merged = append(merged, earlier...)
	}
	l.Versions, l.More = merged[:min(len(merged), limit)], l.More || more || len(merged) > limit
}

func (q Query) compare(a, b Version) int {
	if q.Descending {
		a, b = b, a
	}
	if q.Sort == ByCreation {
		return bytes.Compare(a.ID(), b.ID())
	}
	return cmp.Compare(a.Sequence(), b.Sequence())
}

// Count counts a Query's versions.
func (s *Store) Count(ctx context.Context, q Query) (total int64, err error) {
	everyOrder := q.Kinds == Live && q.After == (Key{}) && q.Through == (Key{}) && reflect.ValueOf(q.Filter).IsZero()
	if everyOrder && q.At == nil {
		head, err := s.Head(ctx, q.Tenant)
		return head.Count, err
	}
	err = s.query(ctx, q, func(ctx context.Context, head Head) error {
		total = 0
		if everyOrder {
			mark, err := s.markAt(ctx, head, q.At.Sequence)
			total = mark.Count
			return err
		}
		for _, from := range q.sources(head) {
			p := s.plan(q, from, head)
			if from == liveOrders && slices.Equal(p.index, byID) && q.UpdatedSince == nil && q.UpdatedBefore == nil {
				// Counting an index's keys is several times as fast as passing over the documents.
				everyStatus := q
				everyStatus.Statuses = contract.Statuses
				p = s.plan(everyStatus, from, head)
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

// query is snapshot for a Query that the tenant's history can still answer in full. The present state of live orders
// depends on no history, so for it the head is not read.
func (s *Store) query(ctx context.Context, q Query, read func(context.Context, Head) error) error {
	if q.At == nil && q.Kinds == Live {
		return s.present(ctx, q.Tenant, func(ctx context.Context) error { return read(ctx, Head{}) })
	}
	return s.snapshot(ctx, q.Tenant, func(ctx context.Context, head Head) error {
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

// findBatch reads one reply of at most limit documents, and tells whether more match. The versions share that reply's
// memory, which the driver does not reuse.
func findBatch(ctx context.Context, collection *mongo.Collection, filter bson.D, find *options.FindOptionsBuilder, limit int) ([]Version, bool, error) {
	cursor, err := collection.Find(ctx, filter, find.SetLimit(int64(limit)+1).SetBatchSize(int32(limit)+2))
	if err != nil {
		return nil, false, err
	}
	defer cursor.Close(ctx)
	versions := make([]Version, 0, cursor.RemainingBatchLength())
	for cursor.RemainingBatchLength() > 0 && cursor.Next(ctx) {
		versions = append(versions, Version(cursor.Current))
	}
	return versions[:min(len(versions), limit)], len(versions) > limit || cursor.ID() != 0, cursor.Err()
}

func findAll(ctx context.Context, collection *mongo.Collection, filter bson.D, find *options.FindOptionsBuilder) (versions []Version, err error) {
	cursor, err := collection.Find(ctx, filter, find.SetBatchSize(100_000))
	if err != nil {
		return nil, err
	}
	defer cursor.Close(ctx)
	for cursor.Next(ctx) {
		versions = append(versions, Version(cursor.Current))
	}
	return versions, cursor.Err()
}
