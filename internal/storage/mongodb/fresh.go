package mongodb

import (
	"context"
	"errors"
	"fmt"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/event"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/readconcern"
)

// MongoDB may read from a moment before a write that it has acknowledged, in two cases:
//
//   - A new primary learns what was committed only when its own first write reaches a majority.
//   - A mongos takes the latest moment that it has heard of, and the write may have gone through another.
//
// current prevents the first, and costs one more read after each election. CatchUp prevents the second, and costs one
// more read each time.

// countPrimary is called before the driver sends anything to the server.
func (d *deployment) countPrimary(change *event.ServerDescriptionChangedEvent) {
	const primary = "RSPrimary"
	was, is := change.PreviousDescription, change.NewDescription
	if is.Kind == primary && (was.Kind != primary || was.ElectionID != is.ElectionID) {
		d.primaries.Add(1)
	}
}

// current runs read on a primary that is known to have committed all that its predecessors acknowledged. It runs read
// again if the primary changed meanwhile.
func current(ctx context.Context, db *mongo.Database, read func() error) error {
	servers := deploymentOf(db)
	for {
		primary := servers.primaries.Load()
		if servers.confirmed.Load() != primary {
			if err := confirmPrimary(ctx, db); err != nil {
				return fmt.Errorf("confirm that the primary is up to date: %w", err)
			}
			servers.confirmed.Store(primary)
		}
		err := read()
		if servers.primaries.Load() == primary {
			return err
		}
	}
}

// confirmPrimary makes a linearizable read, for which the primary writes and waits until a majority has that. It has a
// session of its own, as ctx may belong to a transaction.
func confirmPrimary(ctx context.Context, db *mongo.Database) error {
	own := options.Session().SetCausalConsistency(false)
	return db.Client().UseSessionWithOptions(ctx, own, func(ctx context.Context) error {
		return findNothing(ctx, db, readconcern.Linearizable())
	})
}

// nothing names a collection that does not exist. A mongos asks the database's primary shard for it.
const nothing = "nothing"

// findNothing makes a read whose only use is that the primary answers it.
func findNothing(ctx context.Context, db *mongo.Database, concern *readconcern.ReadConcern) error {
	err := db.Collection(nothing, options.Collection().SetReadConcern(concern)).FindOne(ctx, bson.M{"_id": 0}).Err()
	if errors.Is(err, mongo.ErrNoDocuments) {
		return nil
	}
	return err
}

// CatchUp makes the client's later snapshots and transactions include every acknowledged write to the documents of an
// unsharded collection that match filter, with all else that the same transaction wrote on any shard. It does nothing
// on a replica set.
//
// Its read waits for a commit that has been decided but has not reached the shard. The reply carries the shard's
// clock, which the driver passes on to whichever mongos it uses next.
func CatchUp(ctx context.Context, collection *mongo.Collection, filter bson.M) error {
	if !Routed(collection.Database()) {
		return nil
	}
	latest := collection.Clone(options.Collection().SetReadConcern(readconcern.Local()))
	return collection.Database().Client().UseSession(ctx, func(ctx context.Context) error {
		// Only a read that is to follow some time, however early, waits for prepared transactions.
		if err := mongo.SessionFromContext(ctx).AdvanceOperationTime(&bson.Timestamp{T: 1}); err != nil {
			return err
		}
		cursor, err := latest.Find(ctx, filter, options.Find().SetProjection(Keys("_id")).SetBatchSize(10_000))
		if err != nil {
			return fmt.Errorf("catch up with %s: %w", collection.Name(), err)
		}
		return cursor.All(ctx, new([]bson.Raw))
	})
}
