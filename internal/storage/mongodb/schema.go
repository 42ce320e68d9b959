package mongodb

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/base/background"
)

// Schema describes a collection.
type Schema struct {
	Name string
	// Clustered stores the documents in _id order, so that a range of ids is one sequential read.
	Clustered bool
	// Sharded spreads ranges of ids over the shards of a sharded cluster.
	Sharded bool
	Indexes []mongo.IndexModel
}

// Ensure creates the collection and its indexes unless they exist. Instances may race to do so.
func Ensure(ctx context.Context, db *mongo.Database, schema Schema) (*mongo.Collection, error) {
	create := options.CreateCollection()
	if schema.Clustered {
		create.SetClusteredIndex(bson.D{{Key: "key", Value: Keys("_id")}, {Key: "unique", Value: true}})
	}
	// Looking first keeps a restart clear of the locks that a chunk's migration holds.
	existing, err := db.ListCollectionNames(ctx, bson.M{"name": schema.Name})
	if err == nil && len(existing) == 0 {
		err = db.CreateCollection(ctx, schema.Name, create)
	}
	if err != nil && !hasCode(err, codeNamespaceExists) {
		return nil, fmt.Errorf("create collection %s: %w", schema.Name, err)
	}
	collection := db.Collection(schema.Name)
	if schema.Sharded && Routed(db) {
		// Sharding a large collection can take hours.
		long, cancel := LongCall(ctx)
		defer cancel()
		if err := shard(long, collection); err != nil {
			return nil, fmt.Errorf("shard collection %s on {_id: 1}: %w", schema.Name, err)
		}
	}
	if len(schema.Indexes) > 0 {
		// The driver writes each index's name into its options, and servers in one process share schemas.
		indexes := slices.Clone(schema.Indexes)
		for i, index := range indexes {
			if index.Options != nil {
				indexes[i].Options = &options.IndexOptionsBuilder{Opts: slices.Clone(index.Options.Opts)}
			}
		}
		create := func(ctx context.Context) ([]string, error) { return collection.Indexes().CreateMany(ctx, indexes) }
		if _, err := AllowSlow(ctx, create); err != nil {
			return nil, fmt.Errorf("index collection %s: %w", schema.Name, err)
		}
	}
	return collection, nil
}

// Setup ensures one collection after another, until one fails.
type Setup struct {
	DB  *mongo.Database
	Err error
}

// Ensure returns the collection, which is of use only while Err is nil.
func (s *Setup) Ensure(ctx context.Context, schema Schema) (collection *mongo.Collection) {
	if s.Err == nil {
		collection, s.Err = Ensure(ctx, s.DB, schema)
	}
	return collection
}

// shard needs the enableSharding privilege only if the collection is not sharded yet.
func shard(ctx context.Context, collection *mongo.Collection) error {
	db := collection.Database()
	for {
		var stats struct{ Sharded bool }
		if err := db.RunCommand(ctx, bson.M{"collStats": collection.Name()}).Decode(&stats); err != nil || stats.Sharded {
			return err
		}
		err := db.Client().Database("admin").RunCommand(ctx, bson.D{
			{Key: "shardCollection", Value: db.Name() + "." + collection.Name()}, {Key: "key", Value: Keys("_id")},
		}).Err()
		if !hasCode(err, codeLockBusy, codeConflictingDDL) || !background.Sleep(ctx, maxConflictPause) {
			return err
		}
	}
}

// Keys is an index key or a sort over the fields. A leading "-" reverses a field.
func Keys(fields ...string) bson.D {
	keys := make(bson.D, len(fields))
	for i, field := range fields {
		keys[i] = bson.E{Key: field, Value: 1}
		if name, reversed := strings.CutPrefix(field, "-"); reversed {
			keys[i] = bson.E{Key: name, Value: -1}
		}
	}
	return keys
}

// Expiring is an index that removes each document once the time in its field has passed.
func Expiring(field string) mongo.IndexModel {
	return mongo.IndexModel{Keys: Keys(field), Options: options.Index().SetExpireAfterSeconds(0)}
}
