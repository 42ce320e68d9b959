package mongodb

import (
	"context"
	"slices"
	"time"

	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/readconcern"
)

// RoundTrip measures what a query costs before it finds anything. A ping would leave out the way from a mongos to a shard.
func RoundTrip(ctx context.Context, db *mongo.Database) (time.Duration, error) {
	tries := make([]time.Duration, 8)
	for i := range tries {
		started := time.Now()
		if err := findNothing(ctx, db, readconcern.Majority()); err != nil {
			return 0, err
		}
		tries[i] = time.Since(started)
	}
	return slices.Min(tries), nil
}
