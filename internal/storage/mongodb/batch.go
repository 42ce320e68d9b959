package mongodb

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"
)

// maxCommandBytes leaves room under MongoDB's 16 MiB for what the driver adds.
const maxCommandBytes = 15 << 20

// errUnmatched says that an update or a deletion of a Batch found no document.
var errUnmatched = errors.New("a write of the batch matched no document")

// Batch is writes of raw BSON to several collections of one database, made in order by the bulkWrite command. The
// driver's own BulkWrite decodes and copies each document again, which took a sixth of a busy server's time.
type Batch struct {
	collections []*mongo.Collection
	// commands holds the elements of each command's ops.
	commands [][]byte
	writes   int
	// matches is how many documents the updates and deletions must find.
	matches int
}

// Insert adds a document.
func (b *Batch) Insert(collection *mongo.Collection, document bson.Raw) {
	b.add("insert", collection, "document", document, nil)
}

// Update replaces one document, or changes it by operators.
func (b *Batch) Update(collection *mongo.Collection, filter, change bson.Raw) {
	b.matches++
	b.add("update", collection, "filter", filter, change)
}

// Delete removes one document.
func (b *Batch) Delete(collection *mongo.Collection, filter bson.Raw) {
	b.matches++
	b.add("delete", collection, "filter", filter, nil)
}

func (b *Batch) add(operation string, collection *mongo.Collection, name string, document, change bson.Raw) {
	if !slices.Contains(b.collections, collection) {
		b.collections = append(b.collections, collection)
	}
	if b.commands == nil || len(b.commands[len(b.commands)-1])+len(document)+len(change) > maxCommandBytes {
		b.commands = append(b.commands, nil)
		b.writes = 0
	}
	last := &b.commands[len(b.commands)-1]
	if need := len(document) + len(change) + 64; cap(*last)-len(*last) < need {
		*last = slices.Grow(*last, len(*last)+need)
	}
	start, ops := bsoncore.AppendDocumentElementStart(*last, strconv.Itoa(b.writes))
	ops = bsoncore.AppendInt32Element(ops, operation, int32(slices.Index(b.collections, collection)))
	ops = bsoncore.AppendDocumentElement(ops, name, document)
	if change != nil {
		ops = bsoncore.AppendDocumentElement(ops, "updateMods", change)
	}
	*last, _ = bsoncore.AppendDocumentEnd(ops, start) // It fails only on a start that the driver did not give.
	b.writes++
}

// Run makes the writes, and stops at the first that fails. ctx belongs to the caller's transaction.
func (b *Batch) Run(ctx context.Context) error {
	var namespaces []bson.M
	for _, collection := range b.collections {
		namespaces = append(namespaces, bson.M{"ns": collection.Database().Name() + "." + collection.Name()})
	}
	matched := 0
	for _, ops := range b.commands {
		var reply struct {
			Matched int `bson:"nMatched"`
			Deleted int `bson:"nDeleted"`
			Cursor  struct {
				Failures []struct {
					Code    int    `bson:"code"`
					Message string `bson:"errmsg"`
				} `bson:"firstBatch"`
			} `bson:"cursor"`
		}
		array := bson.RawValue{Type: bson.TypeArray, Value: bsoncore.BuildDocument(make([]byte, 0, len(ops)+5), ops)}
		err := b.collections[0].Database().Client().Database("admin").RunCommand(ctx, bson.D{
			{Key: "bulkWrite", Value: 1}, {Key: "errorsOnly", Value: true}, {Key: "nsInfo", Value: namespaces},
			{Key: "ops", Value: array},
		}).Decode(&reply)
		if err != nil {
			return fmt.Errorf("write a batch: %w", err)
		}
		if failures := reply.Cursor.Failures; len(failures) > 0 {
			return mongo.WriteError{Code: failures[0].Code, Message: failures[0].Message}
		}
		matched += reply.Matched + reply.Deleted
	}
	if matched != b.matches {
		return errUnmatched
	}
	return nil
}
