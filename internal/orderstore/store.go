// Package orderstore is how every tenant's orders and their history lie in MongoDB. The packages below it do the work:
// commit writes, search reads, retention deletes what is old, and integrity checks, repairs and migrates.
//
// A tenant's head document numbers its changes 1, 2, 3… Every write transaction advances the head and stamps each new
// version with its sequence and with the count and digest of the live orders after it. The collection orders holds the
// live versions. A replaced version moves to order_history with the sequence until which it held; tombstones go there
// too. So any retained sequence can be read in two ways: the state at it, and the versions after it.
//
// On a sharded cluster those two collections are sharded by _id, which begins with the tenant, and every query names a
// range of it. The heads stay on the database's primary shard.
package orderstore

import (
	"context"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
)

// IDPrefix starts every order's id. The rest begins with its createdAt, so ids sort by creation.
const IDPrefix = "ord_"

// Store is the collections. It is safe for concurrent use, by any number of processes.
type Store struct {
	DB *mongo.Database
	// Live and History hold codec.Versions.
	Live, History *mongo.Collection
	HeadDocuments *mongo.Collection
	// Fingerprints remembers the imports of orders that were deleted or got another external id.
	Fingerprints *mongo.Collection
	pins, resets *mongo.Collection
}

// The indexes. An _id starts with its tenant, so an index that ends in _id needs no tenant field.
var (
	IDIndex         = mongodb.Keys("_id")
	SequenceIndex   = mongodb.Keys("tenant", "seq")
	UpdateIndex     = mongodb.Keys("tenant", "updatedAt", "seq", "status")
	StatusIndex     = mongodb.Keys("status", "_id")
	CustomerIndex   = mongodb.Keys("customerId", "_id")
	ExternalIDIndex = mongodb.Keys("externalId", "_id")
	LookupIndex     = mongodb.Keys(codec.LookupField, "_id")
	CreateKeyIndex  = mongodb.Keys("createKey", "_id")
	UntilIndex      = mongodb.Keys("tenant", "until", "_id")
	DeletedIndex    = mongodb.Keys("deleted", "_id")
)

// OrdersSchema is the collection of live orders. No index is unique: the head serializes a tenant's writes, which
// keeps external ids unique on a sharded cluster too.
var OrdersSchema = mongodb.Schema{Name: "orders", Clustered: true, Sharded: true, Indexes: []mongo.IndexModel{
	{Keys: SequenceIndex}, {Keys: UpdateIndex}, {Keys: StatusIndex},
	partial(CustomerIndex, bson.M{"customerId": bson.M{"$exists": true}}),
	partial(ExternalIDIndex, bson.M{"externalId": bson.M{"$exists": true}}),
	partial(LookupIndex, bson.M{codec.LookupField: bson.M{"$exists": true}}),
	partial(CreateKeyIndex, bson.M{"createKey": bson.M{"$exists": true}}),
}}

var historySchema = mongodb.Schema{Name: "order_history", Clustered: true, Sharded: true, Indexes: []mongo.IndexModel{
	{Keys: SequenceIndex}, {Keys: UntilIndex},
	partial(DeletedIndex, bson.M{"deleted": true}),
	partial(UpdateIndex, bson.M{"deleted": true}),
	partial(ExternalIDIndex, bson.M{"deleted": true, "externalId": bson.M{"$exists": true}}),
	// An erasure finds by these the orders that once had a value.
	partial(CustomerIndex, bson.M{"customerId": bson.M{"$exists": true}}),
	partial(LookupIndex, bson.M{codec.LookupField: bson.M{"$exists": true}}),
}}

func partial(keys bson.D, filter bson.M) mongo.IndexModel {
	return mongo.IndexModel{Keys: keys, Options: options.Index().SetPartialFilterExpression(filter)}
}

// Open prepares the Store's collections.
func Open(ctx context.Context, db *mongo.Database) (*Store, error) {
	setup := mongodb.Setup{DB: db}
	pinIndexes := []mongo.IndexModel{{Keys: SequenceIndex}, mongodb.Expiring("expiresAt")}
	s := &Store{
		DB:            db,
		HeadDocuments: setup.Ensure(ctx, mongodb.Schema{Name: "order_heads"}),
		Live:          setup.Ensure(ctx, OrdersSchema),
		History:       setup.Ensure(ctx, historySchema),
		Fingerprints:  setup.Ensure(ctx, mongodb.Schema{Name: "order_fingerprints"}),
		pins:          setup.Ensure(ctx, mongodb.Schema{Name: "order_pins", Indexes: pinIndexes}),
		resets:        setup.Ensure(ctx, mongodb.Schema{Name: "order_resets"}),
	}
	return s, setup.Err
}

// Collections are the two that hold versions. Each retained sequence is in one of them.
func (s *Store) Collections() []*mongo.Collection { return []*mongo.Collection{s.Live, s.History} }
