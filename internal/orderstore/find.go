package orderstore

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// FindBatch reads one reply of at most limit documents, and tells whether more match. The versions share that reply's
// memory, which the driver does not reuse.
func FindBatch(
	ctx context.Context, collection *mongo.Collection, filter bson.D, find *options.FindOptionsBuilder, limit int,
) ([]codec.Version, bool, error) {
	cursor, err := collection.Find(ctx, filter, find.SetLimit(int64(limit)+1).SetBatchSize(int32(limit)+2))
	if err != nil {
		return nil, false, fmt.Errorf("read %s: %w", collection.Name(), err)
	}
	return FirstReply(ctx, cursor, limit)
}

// FirstReply is FindBatch for a cursor that is open already. It closes the cursor.
func FirstReply(ctx context.Context, cursor *mongo.Cursor, limit int) ([]codec.Version, bool, error) {
	defer cursor.Close(ctx)
	versions := make([]codec.Version, 0, cursor.RemainingBatchLength())
	for cursor.RemainingBatchLength() > 0 && cursor.Next(ctx) {
		versions = append(versions, codec.Version(cursor.Current))
	}
	return versions[:min(len(versions), limit)], len(versions) > limit || cursor.ID() != 0, cursor.Err()
}

// FindAll reads every document that matches.
func FindAll(ctx context.Context, collection *mongo.Collection, filter bson.D, find *options.FindOptionsBuilder) ([]codec.Version, error) {
	var versions []codec.Version
	cursor, err := collection.Find(ctx, filter, find.SetBatchSize(100_000))
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", collection.Name(), err)
	}
	defer cursor.Close(ctx)
	for cursor.Next(ctx) {
		versions = append(versions, codec.Version(cursor.Current))
	}
	return versions, cursor.Err()
}

// FindOrders reads the live orders with these _ids, and tells whether the reply had no room for all.
func (s *Store) FindOrders(ctx context.Context, keys []string) (found []codec.Version, cut bool, err error) {
	keys = slices.Compact(slices.Sorted(slices.Values(keys)))
	switch len(keys) {
	case 0:
		return nil, false, nil
	case 1:
		// MongoDB skips its planner for this form only.
		order, err := s.Live.FindOne(ctx, bson.D{{Key: "_id", Value: keys[0]}}).Raw()
		if errors.Is(err, mongo.ErrNoDocuments) {
			return nil, false, nil
		}
		return []codec.Version{codec.Version(order)}, false, err
	}
	return FindBatch(ctx, s.Live, AnyOf(keys), options.Find(), len(keys))
}

// AnyOf gives each _id a range, to which MongoDB seeks. For $in it would scan from the least to the greatest.
func AnyOf(keys []string) bson.D {
	branches := make([]bson.D, len(keys))
	for i, key := range keys {
		branches[i] = Around(key).Filter()
	}
	return bson.D{{Key: "$or", Value: branches}}
}

// ErrNoOrder is the answer for an id that names no live order of the tenant.
func ErrNoOrder() error { return contract.Errorf(contract.CodeNotFound, "There is no such order.") }
