// Package integrity keeps the stored orders and their digests in agreement. Check compares them, Repair accepts what is
// stored, and Migrate brings tenants of database format 1 up to date.
//
// The last two rebuild a tenant: they lock its head, seal each version anew and add up the digests. Each batch commits
// with its progress, so a rebuild may be killed anywhere, and any process, or several at once, can finish it.
package integrity

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
)

// batchVersions keeps a batch's transaction short.
const batchVersions = 1000

// rebuild is the progress of a rebuild, kept in the head.
type rebuild struct {
	// Repair also takes over the count, the digest and the last sequence, and starts a new history.
	Repair bool `bson:"repair"`
	// InHistory is set when the live orders are done. After is the last _id that is done.
	InHistory bool   `bson:"inHistory"`
	After     string `bson:"after"`
	// Found has the live orders' count and digest so far, and the highest sequence and time of any version.
	Found   orderstore.Mark `bson:"found"`
	Content int64           `bson:"content"`
}

// lockedHead is a head with its rebuild, which is nil once that is done.
type lockedHead struct {
	orderstore.Head `bson:",inline"`
	Rebuild         *rebuild `bson:"rebuild,omitempty"`
}

// finishRebuild runs a tenant's rebuild to its end, if it has one. It calls progress after each batch.
func finishRebuild(ctx context.Context, store *orderstore.Store, tenant string, progress func(versions int)) error {
	head, err := mongodb.FindOne[lockedHead](ctx, store.HeadDocuments, bson.M{"_id": tenant})
	if err == nil && head.Rebuild != nil && head.Rebuild.Repair && !head.Rebuild.InHistory && head.Rebuild.After == "" {
		err = renumber(ctx, store, tenant)
	}
	for err == nil && head.Rebuild != nil {
		var versions int
		err = mongodb.Transact(ctx, store.DB, func(ctx context.Context) (err error) {
			defer background.Recover(&err)
			head, versions, err = rebuildBatch(ctx, store, tenant)
			return err
		})
		if err == nil {
			progress(versions)
		}
	}
	if err != nil {
		return fmt.Errorf("rebuild the digests of tenant %s: %w", tenant, err)
	}
	return nil
}

// rebuildBatch does the next batch in ctx's transaction, and returns the head after it.
func rebuildBatch(ctx context.Context, store *orderstore.Store, tenant string) (head lockedHead, done int, err error) {
	byTenant := bson.M{"_id": tenant}
	if err := store.HeadDocuments.FindOneAndUpdate(ctx, byTenant, orderstore.Lock).Decode(&head); err != nil || head.Rebuild == nil {
		return head, 0, err
	}
	r, collection := head.Rebuild, store.Live
	if r.InHistory {
		collection = store.History
	}
	versions, more, err := readAfter(ctx, collection, tenant, r.After)
	if err != nil {
		return head, 0, err
	}
	var writes mongodb.Batch
	if len(versions) > 0 {
		r.After = string(versions[len(versions)-1].Key())
	}
	for _, version := range versions {
		// A version that cannot be read stays without a seal, so every reader refuses it and Check names it.
		if sealed, err := version.Resealed(); err == nil {
			r.add(sealed)
			if !bytes.Equal(sealed, version) {
				writes.Update(collection, orderstore.WithID(string(version.Key())), bson.Raw(sealed))
			}
		}
	}
	if r.Repair && r.InHistory {
		undone, err := undoneVersions(ctx, store, versions)
		if err != nil {
			return head, 0, err
		}
		for _, version := range undone {
			writes.Delete(store.History, orderstore.WithID(string(version.Key())))
		}
	}
	if err := writes.Run(ctx); err != nil {
		return head, 0, err
	}
	if !more && r.InHistory {
		head = lockedHead{Head: r.outcome(head.Head)}
	} else if !more {
		r.InHistory, r.After = true, ""
	}
	_, err = store.HeadDocuments.ReplaceOne(ctx, byTenant, head)
	return head, len(versions), err
}

// readAfter reads a batch of a tenant's versions in the order of their _ids. An empty key starts at the first.
func readAfter(ctx context.Context, collection *mongo.Collection, tenant, key string) ([]codec.Version, bool, error) {
	rest := orderstore.EveryID(tenant)
	if key != "" {
		rest.Start = orderstore.JustAfter(key)
	}
	return orderstore.FindBatch(ctx, collection, rest.Filter(), options.Find().SetSort(orderstore.IDIndex), batchVersions)
}

func (r *rebuild) add(version codec.Version) {
	r.Found.Sequence = max(r.Found.Sequence, version.Sequence(), version.Int("until"))
	if at := version.UpdatedAt(); at.After(r.Found.Time) {
		r.Found.Time = at
	}
	if !r.InHistory {
		r.Found.Count++
		r.Found.SignedDigest += int64(version.Digest())
		r.Content += int64(version.SealedContent())
	}
}

// outcome is the head after the rebuild. A migration keeps the count and digest, so earlier damage still shows.
func (r *rebuild) outcome(head orderstore.Head) orderstore.Head {
	head.SignedContent = r.Content
	if !r.Repair {
		return head
	}
	head.Count, head.SignedDigest = r.Found.Count, r.Found.SignedDigest
	head.Sequence = max(head.Sequence, r.Found.Sequence)
	if r.Found.Time.After(head.Time) {
		head.Time = r.Found.Time
	}
	return head.Restarted(time.Now())
}
