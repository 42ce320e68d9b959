package mongodb

import (
	"context"
	"fmt"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
)

// FindOne reads a document of an unsharded collection after every acknowledged write, or returns mongo.ErrNoDocuments.
func FindOne[Document any](ctx context.Context, collection *mongo.Collection, filter bson.M) (Document, error) {
	var found *mongo.SingleResult
	var document Document
	err := current(ctx, collection.Database(), func() error {
		found = collection.FindOne(ctx, filter)
		return found.Err()
	})
	if err == nil {
		err = found.Decode(&document)
	}
	return document, err
}

// FindAll is FindOne for every document that matches.
func FindAll[Document any](
	ctx context.Context, collection *mongo.Collection, filter bson.M, opts ...options.Lister[options.FindOptions],
) (documents []Document, err error) {
	err = current(ctx, collection.Database(), func() error {
		documents = nil
		cursor, err := collection.Find(ctx, filter, opts...)
		if err != nil {
			return err
		}
		return cursor.All(ctx, &documents)
	})
	if err != nil {
		return documents, fmt.Errorf("find in %s: %w", collection.Name(), err)
	}
	return documents, nil
}

// Count is how many documents FindAll would return.
func Count(ctx context.Context, collection *mongo.Collection, filter bson.M) (count int64, err error) {
	err = current(ctx, collection.Database(), func() (err error) {
		count, err = collection.CountDocuments(ctx, filter)
		return err
	})
	if err != nil {
		return 0, fmt.Errorf("count in %s: %w", collection.Name(), err)
	}
	return count, nil
}
