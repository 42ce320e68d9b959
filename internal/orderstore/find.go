package orderstore

import (
	"context"
	"errors"
	"slices"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/order/codec"
)

// findBatch reads one reply of at most limit documents, and tells whether more match. The versions share that reply's
// memory, which the driver does not reuse.
func findBatch(ctx context.Context, collection *mongo.Collection, filter bson.D, find *options.FindOptionsBuilder, limit int) ([]codec.Version, bool, error) {
	cursor, err := collection.Find(ctx, filter, find.SetLimit(int64(limit)+1).SetBatchSize(int32(limit)+2))
	if err != nil {
		return nil, false, err
	}
	return firstReply(ctx, cursor, limit)
}

func firstReply(ctx context.Context, cursor *mongo.Cursor, limit int) ([]codec.Version, bool, error) {
	defer cursor.Close(ctx)
	versions := make([]codec.Version, 0, cursor.RemainingBatchLength())
	for cursor.RemainingBatchLength() > 0 && cursor.Next(ctx) {
		versions = append(versions, codec.Version(cursor.Current))
	}
	return versions[:min(len(versions), limit)], len(versions) > limit || cursor.ID() != 0, cursor.Err()
}

// read is findBatch by a plan. The projection may be nil.
func (p plan) read(ctx context.Context, limit int, projection bson.D) ([]codec.Version, bool, error) {
	find := options.Find().SetSort(p.sort).SetHint(p.index)
	if projection != nil {
		find.SetProjection(projection)
	}
	return findBatch(ctx, p.collection, p.filter, find, limit)
}

// readWithin is read, given up by MongoDB after a time. The driver has no way to ask that of a find.
func (p plan) readWithin(ctx context.Context, allowed time.Duration, limit int, projection bson.D) ([]codec.Version, bool, error) {
	stages := []bson.M{{"$match": p.filter}, {"$sort": p.sort}, {"$limit": limit + 1}}
	if projection != nil {
		stages = append(stages, bson.M{"$project": projection})
	}
	timed := options.Aggregate().SetCustom(bson.M{"maxTimeMS": allowed.Milliseconds()}) //nolint:staticcheck // A context's deadline is not sent for a cursor.
	cursor, err := p.collection.Aggregate(ctx, stages, timed.SetHint(p.index).SetBatchSize(int32(limit)+2))
	if err != nil {
		return nil, false, err
	}
	return firstReply(ctx, cursor, limit)
}

func findAll(ctx context.Context, collection *mongo.Collection, filter bson.D, find *options.FindOptionsBuilder) (versions []codec.Version, err error) {
	cursor, err := collection.Find(ctx, filter, find.SetBatchSize(100_000))
	if err != nil {
		return nil, err
	}
	defer cursor.Close(ctx)
	for cursor.Next(ctx) {
		versions = append(versions, codec.Version(cursor.Current))
	}
	return versions, cursor.Err()
}

// findOrders reads the live orders with these _ids, and tells whether the reply had no room for all.
func (s *Store) findOrders(ctx context.Context, keys []string) (found []codec.Version, cut bool, err error) {
	switch keys = slices.Compact(slices.Sorted(slices.Values(keys))); len(keys) {
	case 0:
		return nil, false, nil
	case 1:
		// MongoDB skips its planner for this form only.
		order, err := s.orders.FindOne(ctx, bson.D{{Key: "_id", Value: keys[0]}}).Raw()
		if errors.Is(err, mongo.ErrNoDocuments) {
			return nil, false, nil
		}
		return []codec.Version{codec.Version(order)}, false, err
	}
	return findBatch(ctx, s.orders, anyOf(keys), options.Find(), len(keys))
}

// anyOf gives each _id a range, to which MongoDB seeks. For $in it would scan from the least to the greatest.
func anyOf(keys []string) bson.D {
	branches := make([]bson.D, len(keys))
	for i, key := range keys {
		branches[i] = idRange{justBefore(key), justAfter(key)}.filter()
	}
	return bson.D{{Key: "$or", Value: branches}}
}
