package mongodb

import (
	"context"
	"fmt"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
)

// Schema describes a collection.
type Schema struct {
	Name string
	// Clustered stores the documents in _id order, so that a range of ids is one sequential read.
	Clustered bool
	Indexes   []mongo.IndexModel
}

// Ensure creates the collection and its indexes unless they exist. Replicas may race to do so.
func Ensure(ctx context.Context, db *mongo.Database, schema Schema) (*mongo.Collection, error) {
	create := options.CreateCollection()
	if schema.Clustered {
		create.SetClusteredIndex(bson.D{{Key: "key", Value: Keys("_id")}, {Key: "unique", Value: true}})
	}
	if err := db.CreateCollection(ctx, schema.Name, create); err != nil && !hasCode(err, codeNamespaceExists) {
		return nil, fmt.Errorf("create collection %s: %w", schema.Name, err)
	}
	collection := db.Collection(schema.Name)
	if len(schema.Indexes) > 0 {
		if _, err := collection.Indexes().CreateMany(ctx, schema.Indexes); err != nil {
			return nil, fmt.Errorf("index collection %s: %w", schema.Name, err)
		}
	}
	return collection, nil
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
