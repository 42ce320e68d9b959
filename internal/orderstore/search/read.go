package search

import (
	"context"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/internal/orderstore"
)

// read is FindBatch by a plan. The projection may be nil.
func (p plan) read(ctx context.Context, limit int, projection bson.D) ([]codec.Version, bool, error) {
	find := options.Find().SetSort(p.sort).SetHint(p.index)
	if projection != nil {
		find.SetProjection(projection)
	}
	return orderstore.FindBatch(ctx, p.collection, p.filter, find, limit)
}

// readWithin is read, given up by MongoDB after a time. The driver has no way to ask that of a find.
func (p plan) readWithin(ctx context.Context, allowed time.Duration, limit int, projection bson.D) ([]codec.Version, bool, error) {
	stages := []bson.M{{"$match": p.filter}, {"$sort": p.sort}, {"$limit": limit + 1}}
	if projection != nil {
		stages = append(stages, bson.M{"$project": projection})
	}
	//nolint:staticcheck // A context's deadline is not sent for a cursor.
	timed := options.Aggregate().SetCustom(bson.M{"maxTimeMS": allowed.Milliseconds()})
	cursor, err := p.collection.Aggregate(ctx, stages, timed.SetHint(p.index).SetBatchSize(int32(limit)+2))
	if err != nil {
		return nil, false, err
	}
	return orderstore.FirstReply(ctx, cursor, limit)
}
