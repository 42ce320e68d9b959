package integrity

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
)

// Repair accepts a tenant's orders as they are stored: it works out the digests anew and starts a new history, so that
// every reader reloads. Meanwhile the tenant's writes, feed and exports get UNAVAILABLE.
//
// The report must be the tenant's latest. Repair refuses if that lists a version which cannot be read.
func Repair(ctx context.Context, store *orderstore.Store, report Report) error {
	if report.Unreadable.Count > 0 {
		return fmt.Errorf("tenant %s has documents that are not orders, such as %s; correct or delete them in MongoDB first",
			report.Tenant, report.Unreadable.First[0])
	}
	err := mongodb.Transact(ctx, store.DB, func(ctx context.Context) error {
		// Nothing of a damaged head is needed.
		head, err := store.LockHead(ctx, report.Tenant)
		if err != nil && !errors.Is(err, orderstore.ErrDamagedHead) {
			return err
		}
		locked := lockedHead{Head: head, Rebuild: &rebuild{Repair: true}}
		_, err = store.HeadDocuments.ReplaceOne(ctx, bson.M{"_id": report.Tenant}, locked)
		return err
	})
	if err != nil {
		return fmt.Errorf("lock tenant %s for its repair: %w", report.Tenant, err)
	}
	return finishRebuild(ctx, store, report.Tenant, func(int) {})
}

// renumber makes the live orders' sequences rise with their times again, which lists by updatedAt rely on. A backup
// whose head is older than its orders breaks that, as new writes then use sequences that are taken.
func renumber(ctx context.Context, store *orderstore.Store, tenant string) error {
	inOrder := mongodb.Keys("updatedAt", "seq")
	find := options.Find().SetHint(orderstore.UpdateIndex).SetSort(inOrder).SetProjection(inOrder).SetBatchSize(10 * batchVersions)
	cursor, err := store.Live.Find(ctx, orderstore.OfTenant(tenant), find)
	if err != nil {
		return err
	}
	defer cursor.Close(ctx)
	var changes []mongo.WriteModel
	for last := int64(0); cursor.Next(ctx); {
		background.Alive(ctx)
		order := codec.Version(cursor.Current)
		last = max(last+1, order.Sequence())
		if last != order.Sequence() {
			// Naming the old sequence makes it harmless if another instance has done this already.
			unchanged := bson.M{"_id": string(order.Key()), "seq": order.Sequence()}
			changes = append(changes, mongo.NewUpdateOneModel().SetFilter(unchanged).SetUpdate(bson.M{"$set": bson.M{"seq": last}}))
		}
	}
	if err := cursor.Err(); err != nil {
		return err
	}
	for batch := range slices.Chunk(changes, batchVersions) {
		background.Alive(ctx)
		if _, err := store.Live.BulkWrite(ctx, batch); err != nil {
			return err
		}
	}
	return nil
}
