package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
)

// writeMongoimportFile writes the deployment's orders as mongoimport needs them, and returns their indexes. A document
// has the order and every field that an index holds, so both sides fill the same indexes with the same keys.
func writeMongoimportFile(ctx context.Context, d *deployment, path string) ([]mongo.IndexModel, error) {
	orders := d.db.Collection(ordersCollection)
	indexes, indexed, err := readIndexes(ctx, orders)
	if err != nil {
		return nil, err
	}
	cursor, err := orders.Find(ctx, bson.M{})
	if err != nil {
		return nil, err
	}
	defer cursor.Close(ctx)
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	buffer := bufio.NewWriter(file)
	for cursor.Next(ctx) {
		var stored bson.D
		if err := cursor.Decode(&stored); err != nil {
			return nil, err
		}
		// The fields before version are Orderfeed's own records, such as digests.
		start := slices.IndexFunc(stored, func(field bson.E) bool { return field.Key == "version" })
		kept := slices.DeleteFunc(slices.Clone(stored[:start]), func(field bson.E) bool { return !indexed[field.Key] })
		line, err := bson.MarshalExtJSON(append(kept, stored[start:]...), false, false)
		if err != nil {
			return nil, err
		}
		_, _ = buffer.Write(append(line, '\n')) // Flush reports it.
	}
	return indexes, errors.Join(cursor.Err(), buffer.Flush(), file.Sync())
}

// readIndexes returns a collection's secondary indexes, and the fields of all its indexes.
func readIndexes(ctx context.Context, collection *mongo.Collection) ([]mongo.IndexModel, map[string]bool, error) {
	var found []struct {
		Key                     bson.D
		Clustered               bool
		PartialFilterExpression bson.D `bson:"partialFilterExpression"`
	}
	cursor, err := collection.Indexes().List(ctx)
	if err == nil {
		err = cursor.All(ctx, &found)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("list the indexes of %s: %w", collection.Name(), err)
	}
	var indexes []mongo.IndexModel
	fields := map[string]bool{}
	for _, index := range found {
		for _, field := range index.Key {
			fields[field.Key] = true
		}
		model := mongo.IndexModel{Keys: index.Key}
		if index.PartialFilterExpression != nil {
			model.Options = options.Index().SetPartialFilterExpression(index.PartialFilterExpression)
		}
		if !index.Clustered {
			indexes = append(indexes, model)
		}
	}
	return indexes, fields, nil
}

// timeMongoimport loads the file into an empty collection with the indexes. The baseline checks no order.
func timeMongoimport(
	ctx context.Context, r *rig, program, file string, indexes []mongo.IndexModel, workers int,
) (time.Duration, error) {
	d, err := r.empty(ctx)
	if err != nil {
		return 0, err
	}
	schema := mongodb.Schema{Name: ordersCollection, Clustered: true, Indexes: indexes}
	if _, err := mongodb.Ensure(ctx, d.db, schema); err != nil {
		return 0, err
	}
	took, _, err := d.timeLoad(ctx, exec.CommandContext(ctx, program, "--quiet", "--uri", d.mongoURI,
		"--collection", ordersCollection, "--file", file, "--numInsertionWorkers", fmt.Sprint(workers)))
	return took, err
}
