package lease

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
)

const holderField = Field + ".holder"

var release = bson.M{"$unset": bson.M{Field: ""}}

// Holder leases any number of a collection's documents under one name, with one write for a whole batch.
type Holder struct {
	collection *mongo.Collection
	name       string
	term       time.Duration
}

// NewHolder makes a Holder whose leases last for term unless they are renewed.
func NewHolder(collection *mongo.Collection, term time.Duration) *Holder {
	return &Holder{collection: collection, name: rand.Text(), term: term}
}

// extension is the update that makes a document the holder's for one term from now.
func (h *Holder) extension() []bson.M {
	until := bson.M{"$add": bson.A{"$$NOW", h.term.Milliseconds()}}
	return []bson.M{{"$set": bson.M{Field: bson.M{"holder": h.name, "until": until}}}}
}

// ClaimBatch takes those of the documents with the ids that match filter and that no other holder has, and returns
// their fields in projection.
func ClaimBatch[Document any](ctx context.Context, h *Holder, ids []string, filter, projection bson.M) ([]Document, error) {
	byID := bson.M{"_id": 1}
	available := bson.M{"_id": bson.M{"$in": ids}, "$or": bson.A{Free(), bson.M{holderField: h.name}}}
	wanted := bson.M{"$and": bson.A{available, filter}}
	result, err := h.collection.UpdateMany(ctx, wanted, h.extension(), options.UpdateMany().SetHint(byID))
	if err != nil {
		return nil, fmt.Errorf("claim documents of %s: %w", h.collection.Name(), err)
	}
	if result.MatchedCount == 0 {
		return nil, nil
	}
	return mongodb.FindAll[Document](ctx, h.collection, bson.M{"$and": bson.A{h.Fence(ids...), filter}},
		options.Find().SetHint(byID).SetProjection(projection).SetBatchSize(int32(len(ids))+1))
}

// Fence matches those of the documents with the ids that nobody else has claimed or released since.
func (h *Holder) Fence(ids ...string) bson.M {
	return bson.M{"_id": bson.M{"$in": ids}, holderField: h.name}
}

// Renew extends the leases on the documents with the ids.
func (h *Holder) Renew(ctx context.Context, ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	if _, err := h.collection.UpdateMany(ctx, h.Fence(ids...), h.extension()); err != nil {
		return fmt.Errorf("renew leases in %s: %w", h.collection.Name(), err)
	}
	return nil
}

// Release frees all the held documents that match filter.
func (h *Holder) Release(ctx context.Context, filter bson.M) error {
	held := bson.M{"$and": bson.A{filter, bson.M{holderField: h.name}}}
	if _, err := h.collection.UpdateMany(ctx, held, release); err != nil {
		return fmt.Errorf("release leases in %s: %w", h.collection.Name(), err)
	}
	return nil
}
