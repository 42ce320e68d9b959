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

// Pin keeps a part of a tenant's history readable.
type Pin struct {
	ID     string `bson:"_id"`
	Tenant string `bson:"tenant"`
	// From is the oldest position that must stay.
	From Position `bson:",inline"`
	// Content, if set, is a sequence whose content digest the reader has promised. Erasures rewrite nothing of that state.
	Content *int64 `bson:"content,omitempty"`
	// ExpiresAt ends a pin that nobody removed.
	ExpiresAt time.Time `bson:"expiresAt"`
}

// Pin adds a pin and returns the Mark at a position no earlier than it. ctx belongs to the caller's transaction. It
// fails with CURSOR_EXPIRED if either position is already gone.
func (s *Store) Pin(ctx context.Context, pin Pin, at Position) (Mark, error) {
	if err := s.LockRetention(ctx, pin.Tenant); err != nil {
		return Mark{}, err
	}
	head, err := s.ReadHead(ctx, pin.Tenant)
	if err != nil {
		return Mark{}, err
	}
	if pin.Content != nil && *pin.Content < head.Erased {
		return Mark{}, ErrErasedSince
	}
	if _, err := s.MarkOf(ctx, head, pin.From); err != nil {
		return Mark{}, err
	}
	if _, err := s.pins.InsertOne(ctx, pin); err != nil {
		return Mark{}, fmt.Errorf("pin the history: %w", err)
	}
	return s.MarkOf(ctx, head, at)
}

// Unpin removes a pin, if it is there.
func (s *Store) Unpin(ctx context.Context, id string) error {
	_, err := s.pins.DeleteOne(ctx, bson.M{"_id": id})
	return err
}

// LockRetention makes a transaction that adds a pin conflict with one that raises the floor. The lock is a document of
// its own, because a busy tenant's head is nearly always held by a write.
func (s *Store) LockRetention(ctx context.Context, tenant string) error {
	_, err := s.pins.UpdateByID(ctx, "lock/"+tenant, Lock, options.UpdateOne().SetUpsert(true))
	return err
}

// Unpinned is the highest floor, up to wanted, that the live pins of the head's history allow.
func (s *Store) Unpinned(ctx context.Context, head Head, wanted int64) (int64, error) {
	var oldest Pin
	err := s.pins.FindOne(ctx,
		bson.M{"tenant": head.Tenant, "epoch": head.Epoch.ID, "seq": bson.M{"$lt": wanted}, "expiresAt": bson.M{"$gt": time.Now()}},
		options.FindOne().SetSort(mongodb.Keys("seq"))).Decode(&oldest)
	if errors.Is(err, mongo.ErrNoDocuments) {
		return wanted, nil
	}
	return oldest.From.Sequence, err
}
