// Package dbformat keeps the version of the database's format, which covers every collection. A release migrates each
// earlier format and touches no later one.
package dbformat

import (
	"context"
	"errors"
	"fmt"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
)

// Current is the format that this release writes. Raising it takes a migration from each earlier one.
const Current = 2

// ErrLater says that a later release has upgraded the database.
var ErrLater = errors.New("upgrade orderfeed")

// Identity returns the collection and the filter of the document whose formatVersion is the database's format.
func Identity(db *mongo.Database) (*mongo.Collection, bson.M) {
	return db.Collection("server"), bson.M{"_id": "identity"}
}

// Read returns the database's format, which is Current for an empty one. It fails with ErrLater on a later format.
func Read(ctx context.Context, db *mongo.Database) (int, error) {
	var stored struct {
		Version int `bson:"formatVersion"`
	}
	collection, filter := Identity(db)
	err := collection.FindOne(ctx, filter).Decode(&stored)
	switch {
	case errors.Is(err, mongo.ErrNoDocuments):
		return Current, nil
	case err != nil:
		return 0, fmt.Errorf("read the database's format: %w", err)
	case stored.Version > Current:
		return stored.Version, fmt.Errorf("the database has format %d and this release reads up to %d; %w",
			stored.Version, Current, ErrLater)
	}
	return stored.Version, nil
}

// Raise marks the database as of the Current format, so that no earlier release starts on it. The migrations follow
// it, and each finds by itself what is left to do.
func Raise(ctx context.Context, db *mongo.Database) error {
	collection, filter := Identity(db)
	if _, err := collection.UpdateOne(ctx, filter, bson.M{"$max": bson.M{"formatVersion": Current}}); err != nil {
		return fmt.Errorf("raise the database's format: %w", err)
	}
	return nil
}
