package lease

import (
	"context"
	"crypto/rand"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
)

// Holder leases many documents of a collection under one name, with one write for a whole batch.
type Holder struct{ lease Lease }

// NewHolder makes a Holder whose leases last for term unless they are renewed.
func NewHolder(collection *mongo.Collection, term time.Duration) *Holder {
	return &Holder{Lease{collection: collection, holder: rand.Text(), term: term}}
}

// ClaimBatch takes those of the documents with the ids that match filter and that no other holder has, and returns
// their fields in projection.
func ClaimBatch[Document any](ctx context.Context, h *Holder, ids []string, filter, projection bson.M) (claimed []Document, err error) {
	among, byID := bson.M{"_id": bson.M{"$in": ids}}, bson.M{"_id": 1}
	available := bson.M{"$and": bson.A{among, filter, bson.M{"$or": bson.A{Free(), h.held()}}}}
	result, err := h.lease.collection.UpdateMany(ctx, available, h.lease.extension(), options.UpdateMany().SetHint(byID))
	if err != nil || result.MatchedCount == 0 {
		return nil, err
	}
	cursor, err := h.lease.collection.Find(ctx, bson.M{"$and": bson.A{among, filter, h.held()}},
		options.Find().SetHint(byID).SetProjection(projection).SetBatchSize(int32(len(ids))+1))
	if err != nil {
		return nil, err
	}
	err = cursor.All(ctx, &claimed)
	return claimed, err
}

func (h *Holder) held() bson.M { return bson.M{Field + ".holder": h.lease.holder} }

// Fence matches those of the documents with the ids that nobody else has claimed or released since.
func (h *Holder) Fence(ids ...string) bson.M {
	fence := h.held()
	fence["_id"] = bson.M{"$in": ids}
	return fence
}

// Renew extends the leases on the documents with the ids.
func (h *Holder) Renew(ctx context.Context, ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	_, err := h.lease.collection.UpdateMany(ctx, h.Fence(ids...), h.lease.extension())
	return err
}

// Release frees all the held documents that match filter.
func (h *Holder) Release(ctx context.Context, filter bson.M) error {
	_, err := h.lease.collection.UpdateMany(ctx, bson.M{"$and": bson.A{filter, h.held()}}, bson.M{"$unset": bson.M{Field: ""}})
	return err
}
