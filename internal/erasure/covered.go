package erasure

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"strings"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// ordersAtOnce is how many covered orders are worked on, or written, at one time.
const ordersAtOnce = 200

// Order is the notes on one covered order. All the unfinished erasures that cover it share them. So a repeated request
// finds the order after its value is gone, and waits for the same copies as the first.
type Order struct {
	// Key is the order's live _id.
	Key      string   `bson:"_id"`
	Erasures []string `bson:"erasures"`
	Traces   `bson:",inline"`
}

// ID is the order's id.
func (o Order) ID() string { return o.Key[strings.IndexByte(o.Key, '/')+1:] }

// Traces tell which copies of an order may hold personal data, once its versions no longer show that.
type Traces struct {
	// The order had personal data from the sequence From, and no longer at Until. Both are 0 if it never had any.
	From  int64 `bson:"from,omitempty"`
	Until int64 `bson:"until,omitempty"`
	// Persons are the customer ids and email addresses that it had.
	Persons []Person `bson:"persons,omitempty"`
}

// FindOrders starts the erasures, and notes which orders each one covers. It then forgets their requests.
func (b *Batch) FindOrders(ctx context.Context) error {
	queued := bson.M{"_id": bson.M{"$in": b.ids()}, "status": contract.ErasureQueued}
	start := bson.M{"$set": bson.M{"status": contract.ErasureRunning, "startedAt": time.Now()}}
	if _, err := b.store.erasures.UpdateMany(ctx, queued, start); err != nil {
		return fmt.Errorf("start erasures: %w", err)
	}
	var searched []string
	notes := bulk{collection: b.store.covered}
	for _, e := range b.Erasures {
		if e.SealedRequest == nil {
			continue
		}
		if err := b.cover(ctx, e, &notes); err != nil {
			return fmt.Errorf("find the orders of erasure %s: %w", e.ID, err)
		}
		searched = append(searched, e.ID)
	}
	if err := notes.flush(ctx); err != nil {
		return err
	}
	counts := bulk{collection: b.store.erasures}
	for _, id := range searched {
		count, err := mongodb.Count(ctx, b.store.covered, bson.M{"erasures": id})
		if err != nil {
			return err
		}
		found := bson.M{"$max": bson.M{"orderCount": count}, "$unset": bson.M{"sealedRequest": ""}}
		if err := counts.add(ctx, update(id, found)); err != nil {
			return err
		}
	}
	return counts.flush(ctx)
}

func (b *Batch) cover(ctx context.Context, e Erasure, notes *bulk) error {
	plain, err := b.store.keys.Unseal(e.ID, e.SealedRequest)
	if err != nil {
		return err
	}
	var request contract.ErasureRequest
	if err := json.Unmarshal(plain, &request); err != nil {
		return err
	}
	return b.store.match(ctx, b.Tenant, request, func(ids []string) error {
		for _, id := range ids {
			join := update(b.Tenant+"/"+id, bson.M{"$addToSet": bson.M{"erasures": e.ID}})
			if err := notes.add(ctx, join.SetUpsert(true)); err != nil {
				return err
			}
		}
		return nil
	})
}

// Orders yields the orders that any of the batch's erasures covers, some at a time.
func (b *Batch) Orders(ctx context.Context) iter.Seq2[[]Order, error] {
	return func(yield func([]Order, error) bool) {
		find := options.Find().SetHint(coveredIndex).SetSort(orderstore.IDIndex).SetLimit(ordersAtOnce).SetBatchSize(ordersAtOnce + 1)
		for after := ""; ; {
			filter := bson.M{"erasures": bson.M{"$in": b.ids()}, "_id": bson.M{"$gt": after}}
			orders, err := mongodb.FindAll[Order](ctx, b.store.covered, filter, find)
			if err == nil && len(orders) == 0 {
				return
			}
			if !yield(orders, err) || len(orders) < ordersAtOnce {
				return
			}
			after = orders[len(orders)-1].Key
			background.Alive(ctx)
		}
	}
}

// AddTraces adds to the traces of orders, by their keys. Call it before the versions that show them are rewritten.
func (b *Batch) AddTraces(ctx context.Context, traces map[string]Traces) error {
	notes := bulk{collection: b.store.covered}
	for key, found := range traces {
		change := bson.M{"$min": bson.M{"from": found.From}, "$max": bson.M{"until": found.Until}}
		if len(found.Persons) > 0 {
			change["$addToSet"] = bson.M{"persons": bson.M{"$each": found.Persons}}
		}
		if err := notes.add(ctx, update(key, change)); err != nil {
			return err
		}
	}
	return notes.flush(ctx)
}

// Forget cleans contract.PlaceRecord. It removes the notes that no other erasure needs.
func Forget(ctx context.Context, b *Batch) error {
	ours := b.ids()
	for orders, err := range b.Orders(ctx) {
		if err != nil {
			return err
		}
		keys := make([]string, len(orders))
		for i, order := range orders {
			keys[i] = order.Key
		}
		// The two commit together, as a note that names no erasure would never be found again.
		err := mongodb.Transact(ctx, b.store.orders.DB, func(ctx context.Context) error {
			leave := bson.M{"$pullAll": bson.M{"erasures": ours}}
			if _, err := b.store.covered.UpdateMany(ctx, bson.M{"_id": bson.M{"$in": keys}}, leave); err != nil {
				return err
			}
			_, err := b.store.covered.DeleteMany(ctx, bson.M{"_id": bson.M{"$in": keys}, "erasures": bson.M{"$size": 0}})
			return err
		})
		if err != nil {
			return fmt.Errorf("remove an erasure's notes: %w", err)
		}
	}
	return nil
}

func update(id string, change bson.M) *mongo.UpdateOneModel {
	return mongo.NewUpdateOneModel().SetFilter(bson.M{"_id": id}).SetUpdate(change)
}

// bulk gathers small writes to one collection.
type bulk struct {
	collection *mongo.Collection
	writes     []mongo.WriteModel
}

func (b *bulk) add(ctx context.Context, write mongo.WriteModel) error {
	b.writes = append(b.writes, write)
	if len(b.writes) < ordersAtOnce {
		return nil
	}
	return b.flush(ctx)
}

func (b *bulk) flush(ctx context.Context) error {
	if len(b.writes) == 0 {
		return nil
	}
	if _, err := b.collection.BulkWrite(ctx, b.writes); err != nil {
		return fmt.Errorf("write to %s: %w", b.collection.Name(), err)
	}
	b.writes = nil
	return nil
}
