package store

import (
	"context"
	"fmt"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
)

// senderFormat is the version of the record that says that an instance sends order webhooks.
const senderFormat = 1

// RenewSender says that the named instance sends order webhooks for one more term.
func (s *Store) RenewSender(ctx context.Context, name string, term time.Duration) error {
	until := bson.M{"$add": bson.A{"$$NOW", term.Milliseconds()}}
	renewal := []bson.M{{"$set": bson.M{"until": until, "formatVersion": senderFormat}}}
	if _, err := s.senders.UpdateByID(ctx, name, renewal, options.UpdateOne().SetUpsert(true)); err != nil {
		return fmt.Errorf("renew this sender of order webhooks: %w", err)
	}
	return nil
}

// RemoveSender ends a term early.
func (s *Store) RemoveSender(ctx context.Context, name string) error {
	if _, err := s.senders.DeleteOne(ctx, bson.M{"_id": name}); err != nil {
		return fmt.Errorf("remove this sender of order webhooks: %w", err)
	}
	return nil
}

// Senders names the instances whose terms have not ended.
func (s *Store) Senders(ctx context.Context) (names []string, err error) {
	alive := bson.M{"$expr": bson.M{"$gt": bson.A{"$until", "$$NOW"}}}
	type row struct {
		Name string `bson:"_id"`
	}
	rows, err := mongodb.FindAll[row](ctx, s.senders, alive)
	if err != nil {
		return nil, fmt.Errorf("read the senders of order webhooks: %w", err)
	}
	for _, row := range rows {
		names = append(names, row.Name)
	}
	return names, nil
}

// RevisedEndpoints reads the endpoints that have had order events, and that were revised at or after a time. It gives
// only their id, tenant, revision, Enabled and Orders.
func (s *Store) RevisedEndpoints(ctx context.Context, since time.Time) ([]Endpoint, error) {
	revised := bson.M{"revisedAt": bson.M{"$gte": since}}
	fields := options.Find().SetProjection(mongodb.Keys("tenant", "revision", "enabled", "orders"))
	endpoints, err := mongodb.FindAll[Endpoint](ctx, s.endpoints, revised, fields)
	if err != nil {
		return nil, fmt.Errorf("list the endpoints with order events: %w", err)
	}
	return endpoints, nil
}
