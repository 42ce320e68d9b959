package mongodb

import (
	"context"
	"errors"

	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/base/background"
)

// Snapshot runs read with every query in it seeing one majority-committed moment. MongoDB keeps a moment only briefly,
// so read should be short; it is run again if the moment passes. On a replica set the moment follows every acknowledged
// write; on a sharded cluster, those that CatchUp has covered before the first query.
func Snapshot(ctx context.Context, db *mongo.Database, read func(context.Context) error) error {
	for {
		err := current(ctx, db, func() error { return readOnce(ctx, db, read) })
		if !hasCode(err, staleSnapshotCodes...) || !background.Sleep(ctx, maxConflictPause) {
			return err
		}
	}
}

func readOnce(ctx context.Context, db *mongo.Database, read func(context.Context) error) error {
	return db.Client().UseSessionWithOptions(ctx, options.Session().SetSnapshot(true), func(inSession context.Context) error {
		err := read(inSession)
		// MongoDB looks only twice a second whether a query's caller has left.
		if errors.Is(err, context.Canceled) && mongo.IsNetworkError(err) {
			ctx, cancel := background.Grace(ctx, cleanupTimeout)
			defer cancel()
			reportRefusal(db, killSessions(ctx, db, mongo.SessionFromContext(inSession).ID()))
		}
		return err
	})
}
