// Package lease lets instances share work: one of them holds a document until it stops renewing. Leases run on MongoDB's
// clock. A holder may be frozen past its lease without knowing, so a lease only avoids duplicate work. Whatever must
// happen once is written with Fence as its filter.
package lease

import (
	"context"
	"errors"
	"fmt"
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
	// id is kept as stored, so that a document with a damaged id can still be released.
	id bson.RawValue
}

// Free matches the documents that nobody holds.
func Free() bson.M { return bson.M{"$expr": bson.M{"$lt": bson.A{"$" + Field + ".until", "$$NOW"}}} }

// Claim takes the first document, in sort order, that matches filter and that nobody holds. The lease is nil if there
// is none. If the document cannot be decoded, both the lease and an error are returned.
func Claim[Document any](
	ctx context.Context, collection *mongo.Collection, filter bson.M, sort bson.D, term time.Duration,
) (*Lease, Document, error) {
	var document Document
	holder, find := NewHolder(collection, term), options.FindOneAndUpdate()
	if sort != nil {
		find.SetSort(sort)
	}
	raw, err := collection.FindOneAndUpdate(ctx, bson.M{"$and": bson.A{filter, Free()}}, holder.extension(), find).Raw()
	if errors.Is(err, mongo.ErrNoDocuments) {
		return nil, document, nil
	}
	if err != nil {
		return nil, document, fmt.Errorf("claim a document of %s: %w", collection.Name(), err)
	}
	lease := &Lease{holder: holder, id: raw.Lookup("_id")}
	if err := bson.Unmarshal(raw, &document); err != nil {
		return lease, document, fmt.Errorf("decode the document %s of %s: %w", lease.id, collection.Name(), err)
	}
	return lease, document, nil
}

// Fence matches the document only while nobody else has claimed it.
func (l *Lease) Fence() bson.M { return bson.M{"_id": l.id, holderField: l.holder.name} }

// Hold runs work while renewing the lease, and ends work's context with ErrLost if the lease goes. Work that succeeds
// counts as progress of the background job that ctx belongs to.
func (l *Lease) Hold(ctx context.Context, work func(context.Context) error) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go l.renew(ctx, stop)
	err := work(ctx)
	if err != nil && errors.Is(context.Cause(ctx), ErrLost) {
		return context.Cause(ctx)
	}
	if err == nil && ctx.Err() == nil {
		background.Progress(ctx)
	}
	return err
}

// renew extends the lease until ctx ends. It calls lost when another holder has the document, or may have it.
func (l *Lease) renew(ctx context.Context, lost context.CancelCauseFunc) {
	term := l.holder.term
	expiry := time.AfterFunc(term, func() { lost(fmt.Errorf("%w: MongoDB did not renew it within %s", ErrLost, term)) })
	defer expiry.Stop()
	for background.Sleep(ctx, term/4) {
		asked := time.Now()
		result, err := l.holder.collection.UpdateOne(ctx, l.Fence(), l.holder.extension())
		switch {
		case err != nil:
			// A later try may still come in time.
		case result.MatchedCount == 0:
			lost(ErrLost)
		default:
			expiry.Reset(term - time.Since(asked))
		}
	}
}

// Release frees the document at once, even if ctx has ended. If that fails, the lease runs out by itself.
func (l *Lease) Release(ctx context.Context) {
	ctx, cancel := background.Grace(ctx, time.Second)
	defer cancel()
	_, _ = l.holder.collection.UpdateOne(ctx, l.Fence(), release)
}
