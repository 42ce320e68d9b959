package integrity

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
)

// progressPause is how often a long migration says that it is still going.
const progressPause = 10 * time.Second

// formatOne matches the heads that a server of database format 1 wrote.
var formatOne = bson.M{"epoch": bson.M{"$type": "number"}}

// Migrate gives each version of database format 1 its seal and each head its content digest, and finishes any rebuild
// that was cut short. Orders keep their bytes, and cursors stay valid. With nothing to do it costs one query.
//
// One tenant's failure does not stop the others, and that tenant stays locked.
func Migrate(ctx context.Context, store *orderstore.Store, log *slog.Logger) error {
	unfinished := bson.M{"$or": bson.A{formatOne, bson.M{orderstore.RebuildField: bson.M{"$exists": true}}}}
	heads, err := mongodb.FindAll[bson.Raw](ctx, store.HeadDocuments, unfinished)
	if err != nil || len(heads) == 0 {
		return err
	}
	// From here on a server of format 1 that was left running can neither read nor move these heads.
	lock := bson.M{"epoch": bson.M{"id": "$epoch"}, "tag": int32(0), orderstore.RebuildField: bson.M{"$literal": rebuild{}}}
	err = mongodb.Transact(ctx, store.DB, func(ctx context.Context) error {
		_, err := store.HeadDocuments.UpdateMany(ctx, formatOne, []bson.M{{"$set": lock}})
		return err
	})
	if err != nil {
		return fmt.Errorf("lock the tenants for their migration: %w", err)
	}
	log.Info("migrating orders", "tenants", len(heads))
	done, logged := 0, time.Now()
	progress := func(versions int) {
		background.Progress(ctx)
		done += versions
		if time.Since(logged) >= progressPause {
			logged = time.Now()
			log.Info("still migrating orders", "versions", done)
		}
	}
	var failures error
	for _, head := range heads {
		tenant, _ := head.Lookup("_id").StringValueOK()
		err := finishRebuild(ctx, store, tenant, progress)
		if mongodb.Unavailable(err) || ctx.Err() != nil {
			return err
		}
		failures = errors.Join(failures, err)
	}
	log.Info("migrated orders", "versions", done)
	return failures
}
