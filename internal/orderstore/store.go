// Package orderstore keeps every tenant's orders and their history.
//
// A tenant's head document numbers its changes 1, 2, 3… Every write transaction advances the head and stamps each new
// version with its sequence and with the count and digest of the live orders after it. The collection orders holds the
// live versions. A replaced version moves to order_history with the sequence until which it held; tombstones go there
// too. So any retained sequence can be read two ways: the state at it (List) and the versions after it (Changes).
//
// On a sharded cluster those two collections are sharded by _id, which begins with the tenant, and every query names a
// range of it. The heads stay on the database's primary shard.
package orderstore

import (
	"context"
	"sync"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/api/idempotency"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
)

// IDPrefix starts every order's id. The rest begins with its createdAt, so ids sort by creation.
const IDPrefix = "ord_"

// Store reads and writes orders. It is safe for concurrent use, by any number of processes.
type Store struct {
	db      *mongo.Database
	heads   *mongo.Collection
	orders  *mongo.Collection
	history *mongo.Collection
	pins    *mongo.Collection
	ledger  *idempotency.Ledger
	queue   queue
	// lookups holds a *lookups for each mongodb.Lane.
	lookups sync.Map
	// secondReads bounds what races add to the load.
	secondReads chan struct{}
}

// An _id starts with its tenant, so an index that ends in _id needs no tenant field.
var (
	byID         = mongodb.Keys("_id")
	bySequence   = mongodb.Keys("tenant", "seq")
	byUpdate     = mongodb.Keys("tenant", "updatedAt", "seq", "status")
	byStatus     = mongodb.Keys("status", "_id")
	byCustomer   = mongodb.Keys("customerId", "_id")
	byExternalID = mongodb.Keys("externalId", "_id")
	byCreateKey  = mongodb.Keys("createKey", "_id")
	byUntil      = mongodb.Keys("tenant", "until", "_id")
	byDeleted    = mongodb.Keys("deleted", "_id")
)

// OrdersSchema is the collection of live orders. No index is unique: the head serializes a tenant's writes, which
// keeps external ids unique on a sharded cluster too.
var OrdersSchema = mongodb.Schema{Name: "orders", Clustered: true, Sharded: true, Indexes: []mongo.IndexModel{
	{Keys: bySequence}, {Keys: byUpdate}, {Keys: byStatus},
	partial(byCustomer, bson.M{"customerId": bson.M{"$exists": true}}),
	partial(byExternalID, bson.M{"externalId": bson.M{"$exists": true}}),
	partial(byCreateKey, bson.M{"createKey": bson.M{"$exists": true}}),
}}

var historySchema = mongodb.Schema{Name: "order_history", Clustered: true, Sharded: true, Indexes: []mongo.IndexModel{
	{Keys: bySequence}, {Keys: byUntil},
	partial(byDeleted, bson.M{"deleted": true}),
	partial(byUpdate, bson.M{"deleted": true}),
	partial(byExternalID, bson.M{"deleted": true, "externalId": bson.M{"$exists": true}}),
}}

func partial(keys bson.D, filter bson.M) mongo.IndexModel {
	return mongo.IndexModel{Keys: keys, Options: options.Index().SetPartialFilterExpression(filter)}
}

// Open prepares the Store's collections. Writes record their idempotency keys in ledger.
func Open(ctx context.Context, db *mongo.Database, ledger *idempotency.Ledger) (*Store, error) {
	setup := mongodb.Setup{DB: db}
	s := &Store{
		db: db, ledger: ledger, queue: queue{busy: map[string]bool{}}, secondReads: make(chan struct{}, maxSecondReads),
		heads:   setup.Ensure(ctx, mongodb.Schema{Name: "order_heads"}),
		orders:  setup.Ensure(ctx, OrdersSchema),
		history: setup.Ensure(ctx, historySchema),
		pins:    setup.Ensure(ctx, mongodb.Schema{Name: "order_pins", Indexes: []mongo.IndexModel{{Keys: bySequence}, mongodb.Expiring("expiresAt")}}),
	}
	return s, setup.Err
}
