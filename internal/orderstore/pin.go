package orderstore

import (
	"context"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
)

// Pin keeps a stretch of a tenant's history readable.
type Pin struct {
	ID     string `bson:"_id"`
	Tenant string `bson:"tenant"`
	// From is the oldest position that must stay.
	From Position `bson:",inline"`
	// ExpiresAt ends a pin that nobody removed.
	ExpiresAt time.Time `bson:"expiresAt"`
}

// Pin adds a pin and returns the Mark at a position no earlier than it. ctx belongs to the caller's transaction. It
// fails with CURSOR_EXPIRED if either position is already gone.
func (s *Store) Pin(ctx context.Context, pin Pin, at Position) (Mark, error) {
	if err := s.lockRetention(ctx, pin.Tenant); err != nil {
		return Mark{}, err
	}
	head, err := s.readHead(ctx, pin.Tenant)
	if err != nil {
		return Mark{}, err
	}
	for _, position := range []Position{pin.From, at} {
		if err := head.Holds(position); err != nil {
			return Mark{}, err
		}
	}
	if _, err := s.pins.InsertOne(ctx, pin); err != nil {
		return Mark{}, err
	}
	return s.markAt(ctx, head, at.Sequence)
}

// Unpin removes a pin, if it is there.
func (s *Store) Unpin(ctx context.Context, id string) error {
	_, err := s.pins.DeleteOne(ctx, bson.M{"_id": id})
	return err
}

// lockRetention makes a transaction that adds a pin conflict with one that raises the floor. The lock is a document of
// its own, because a busy tenant's head is nearly always held by a write.
func (s *Store) lockRetention(ctx context.Context, tenant string) error {
	_, err := s.pins.UpdateByID(ctx, "lock/"+tenant, bson.M{"$inc": bson.M{"turns": 1}}, options.UpdateOne().SetUpsert(true))
	return err
}
