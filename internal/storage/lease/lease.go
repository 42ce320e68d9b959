// Package lease lets replicas share work: one of them holds a document until it stops renewing. Leases run on MongoDB's
// clock. A holder may be frozen past its lease without knowing, so a lease only avoids doubled effort; whatever must
// happen once is written under Fence.
package lease

import (
	"context"
	"errors"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/base/background"
)

// Field is where a document keeps its lease. Unsetting it releases the document.
const Field = "lease"

// ErrLost is the cause of a context that ended because its lease did.
var ErrLost = errors.New("the lease was lost")

// Lease is the hold on one document.
type Lease struct {
	holder *Holder
	id     string
}

// Free matches the documents that nobody holds.
func Free() bson.M { return bson.M{"$expr": bson.M{"$lt": bson.A{"$" + Field + ".until", "$$NOW"}}} }

// Claim takes the first document, in sort order, that matches filter and that nobody holds. The lease is nil if there
// is none.
func Claim[Document any](ctx context.Context, collection *mongo.Collection, filter bson.M, sort bson.D, term time.Duration) (*Lease, Document, error) {
	var document Document
	holder, find := NewHolder(collection, term), options.FindOneAndUpdate()
	if sort != nil {
		find.SetSort(sort)
	}
	raw, err := collection.FindOneAndUpdate(ctx, bson.M{"$and": bson.A{filter, Free()}}, holder.extension(), find).Raw()
	if errors.Is(err, mongo.ErrNoDocuments) {
		return nil, document, nil
	} else if err != nil {
		return nil, document, err
	}
	err = bson.Unmarshal(raw, &document)
	return &Lease{holder, raw.Lookup("_id").StringValue()}, document, err
}

// Fence matches the document only while nobody else has claimed it.
func (l *Lease) Fence() bson.M { return bson.M{"_id": l.id, holderField: l.holder.name} }

// Hold runs work while renewing the lease, and ends work's context with ErrLost if the lease goes.
func (l *Lease) Hold(ctx context.Context, work func(context.Context) error) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	expiry := time.AfterFunc(l.holder.term, func() { stop(ErrLost) })
	defer expiry.Stop()
	go func() {
		for background.Sleep(ctx, l.holder.term/4) {
			asked := time.Now()
			result, err := l.holder.collection.UpdateOne(ctx, l.Fence(), l.holder.extension())
			if err == nil && result.MatchedCount == 0 {
				stop(ErrLost)
			} else if err == nil {
				expiry.Reset(l.holder.term - time.Since(asked))
			}
		}
	}()
	err := work(ctx)
	if err != nil && errors.Is(context.Cause(ctx), ErrLost) {
		return ErrLost
	}
	return err
}

// Release frees the document at once, even if ctx has ended. Should that fail, the lease runs out by itself.
func (l *Lease) Release(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_, _ = l.holder.collection.UpdateOne(ctx, l.Fence(), release)
}
