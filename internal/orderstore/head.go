package orderstore

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// Mark is how a tenant's orders stood after one sequence.
type Mark struct {
	Sequence int64 `bson:"seq"`
	// Tag is that of the version with the sequence. See Position.
	Tag int32 `bson:"tag"`
	// Time is the updatedAt of the version with the sequence. It never goes backwards.
	Time  time.Time `bson:"updatedAt"`
	Count int64     `bson:"count"`
	// SignedDigest has the digest's bits, as BSON has no unsigned integer.
	SignedDigest int64 `bson:"digest"`
}

// State is the count and digest of the live orders.
func (m Mark) State() contract.State {
	return contract.State{Count: m.Count, Digest: contract.Digest(m.SignedDigest)}
}

// Epoch names one history of a tenant. A reset starts another.
//
// Database format 1 stored the bare ID. A server of that format cannot read this document in its place, which is what
// stops it from writing to a tenant that has been migrated.
type Epoch struct {
	ID int64 `bson:"id"`
	// Reset is true if a reset started the history, and Start is the sequence at which it did.
	Reset bool  `bson:"reset"`
	Start int64 `bson:"start"`
}

// Head is a tenant's latest Mark, and how far back its history reaches.
type Head struct {
	Tenant string `bson:"_id"`
	Epoch  Epoch  `bson:"epoch"`
	Mark   `bson:",inline"`
	// SignedContent has the bits of the content digest of the live orders.
	SignedContent int64 `bson:"content"`
	// Floor is the oldest sequence that can be read from: the events up to and including it are gone.
	Floor Mark `bson:"floor"`
	// TombstonesSince is the time from which every deletion still has its tombstone.
	TombstonesSince time.Time `bson:"tombstonesSince"`
	// Erased is the sequence up to which an erasure may rewrite replaced versions. Nothing may keep copies of those.
	Erased int64 `bson:"erased,omitempty"`

	// Err is set if the tenant cannot be served now. Then only Tenant is known.
	Err error `bson:"-"`
}

// RebuildField is in a head while the tenant's digests are worked out anew. It keeps readers and writers out.
const RebuildField = "rebuild"

// ErrDamagedHead is in the Err of a head that cannot be read.
var ErrDamagedHead = errors.New("a head was changed from outside; run `orderfeed check`")

// decodeHead puts any fault into Head.Err, so that one damaged head does not fail a read of many.
func decodeHead(document bson.Raw) (head Head) {
	tenant, _ := document.Lookup("_id").StringValueOK()
	if document.Lookup("epoch").IsNumber() || !document.Lookup(RebuildField).IsZero() {
		busy := contract.Errorf(contract.CodeUnavailable, "The tenant's orders are being upgraded or repaired. Try again.")
		return Head{Tenant: tenant, Err: busy}
	}
	if err := bson.Unmarshal(document, &head); err != nil {
		return Head{Tenant: tenant, Err: fmt.Errorf("%w (tenant %s: %s)", ErrDamagedHead, tenant, err.Error())}
	}
	return head
}

// ContentDigest is that of the live orders.
func (h Head) ContentDigest() contract.Digest { return contract.Digest(h.SignedContent) }

// Position is where the head stands.
func (h Head) Position() Position { return h.PositionOf(h.Mark) }

// PositionOf is where a Mark of the head's history stands.
func (h Head) PositionOf(mark Mark) Position {
	return Position{Epoch: h.Epoch.ID, Sequence: mark.Sequence, Tag: mark.Tag}
}

// Holds fails with CURSOR_EXPIRED if the head alone shows that the position is gone. Between the floor and the head it
// cannot see the tag, so a caller's own position needs Store.MarkOf.
func (h Head) Holds(position Position) error {
	switch {
	case position.Epoch != h.Epoch.ID || position.Sequence > h.Sequence:
		return ErrOtherHistory()
	case position.Sequence < h.Floor.Sequence:
		return expired("The changes after this position are older than the feed's retention")
	case position.Sequence == h.Sequence:
		return position.CheckTag(h.Tag)
	case position.Sequence == h.Floor.Sequence:
		return position.CheckTag(h.Floor.Tag)
	}
	return nil
}

// Head returns the tenant's head after every acknowledged write.
func (s *Store) Head(ctx context.Context, tenant string) (head Head, err error) {
	err = s.Snapshot(ctx, tenant, func(_ context.Context, read Head) error {
		head = read
		return nil
	})
	return head, err
}

// Heads returns the head of every tenant that has one. Some may have Err set.
func (s *Store) Heads(ctx context.Context) ([]Head, error) { return s.FindHeads(ctx, nil) }

// FindHeads is Heads for some tenants. As the first read of a snapshot or transaction, it makes that include the
// tenants' acknowledged writes.
func (s *Store) FindHeads(ctx context.Context, tenants []string) (heads []Head, err error) {
	filter, find := bson.M{}, options.Find().SetBatchSize(10_000)
	if len(tenants) == 1 {
		filter, find = bson.M{"_id": tenants[0]}, options.Find() // MongoDB skips its planner for this form only.
	} else if tenants != nil {
		filter = bson.M{"_id": bson.M{"$in": tenants}}
	}
	if err := mongodb.CatchUp(ctx, s.HeadDocuments, filter); err != nil {
		return nil, fmt.Errorf("catch up with heads: %w", err)
	}
	cursor, err := s.HeadDocuments.Find(ctx, filter, find)
	if err != nil {
		return nil, fmt.Errorf("read heads: %w", err)
	}
	defer cursor.Close(ctx)
	for cursor.Next(ctx) {
		heads = append(heads, decodeHead(cursor.Current))
	}
	return heads, cursor.Err()
}

// ReadHead reads a head in the caller's snapshot or transaction. It fails with mongo.ErrNoDocuments if there is none.
func (s *Store) ReadHead(ctx context.Context, tenant string) (Head, error) {
	return headIn(s.HeadDocuments.FindOne(ctx, bson.D{{Key: "_id", Value: tenant}}))
}

// LockHead is ReadHead, and makes any other transaction on the tenant conflict with the caller's.
func (s *Store) LockHead(ctx context.Context, tenant string) (Head, error) {
	return headIn(s.HeadDocuments.FindOneAndUpdate(ctx, bson.M{"_id": tenant}, Lock))
}

// Lock is an update whose only use is to conflict with other transactions on the same document.
var Lock = bson.M{"$inc": bson.M{"turns": 1}}

func headIn(result *mongo.SingleResult) (Head, error) {
	document, err := result.Raw()
	if err != nil {
		return Head{}, fmt.Errorf("read the tenant's head: %w", err)
	}
	head := decodeHead(document)
	return head, head.Err
}

// WatchHeads calls moved with each tenant whose head changes, or with "" when any may have, until ctx ends.
func (s *Store) WatchHeads(ctx context.Context, log *slog.Logger, moved func(tenant string)) {
	mongodb.Watch(ctx, log, s.HeadDocuments, moved)
}
