package orderstore

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
)

var (
	// ErrErasedSince refuses a pin that keeps content, because an erasure has been allowed to rewrite that content.
	ErrErasedSince = errors.New("an erasure has rewritten the orders at this position")
	// ErrContentPinned refuses a rewrite, because a reader relies on the content digest of an earlier position.
	ErrContentPinned = errors.New("a pin keeps the content that is to be rewritten")
)

// KeepsContentBefore reports whether the pin forbids rewriting the versions that were replaced up to the sequence.
func (p Pin) KeepsContentBefore(sequence int64) bool {
	return p.Content != nil && *p.Content < sequence
}

// OldestContentPin returns the earliest of the head's pins that keep content. It is zero if there is none.
func (s *Store) OldestContentPin(ctx context.Context, head Head) (oldest Pin, err error) {
	live := bson.M{
		"tenant": head.Tenant, "epoch": head.Epoch.ID, "content": bson.M{"$exists": true}, "expiresAt": bson.M{"$gt": time.Now()},
	}
	err = s.pins.FindOne(ctx, live, options.FindOne().SetSort(mongodb.Keys("content"))).Decode(&oldest)
	if err != nil && !errors.Is(err, mongo.ErrNoDocuments) {
		return Pin{}, fmt.Errorf("read the tenant's pins: %w", err)
	}
	return oldest, nil
}

// AllowRewrites raises the head's Erased. After it, the versions that were replaced up to the sequence may be rewritten.
// It fails with ErrContentPinned while a pin keeps the content of an earlier position.
func (s *Store) AllowRewrites(ctx context.Context, tenant string, through int64) error {
	return mongodb.Transact(ctx, s.DB, func(ctx context.Context) error {
		// The head comes first: a busy tenant would have moved it by the second command, every time.
		head, err := headIn(s.HeadDocuments.FindOneAndUpdate(ctx, bson.M{"_id": tenant}, bson.M{"$max": bson.M{"erased": through}}))
		if err != nil {
			return err
		}
		if err := s.LockRetention(ctx, tenant); err != nil {
			return err
		}
		oldest, err := s.OldestContentPin(ctx, head)
		if oldest.KeepsContentBefore(through) {
			return ErrContentPinned
		}
		return err
	})
}
