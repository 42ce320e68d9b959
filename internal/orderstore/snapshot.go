package orderstore

import (
	"context"
	"errors"
	"fmt"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
)

// Present runs read on one moment that includes every acknowledged write of the tenant.
func (s *Store) Present(ctx context.Context, tenant string, read func(context.Context) error) error {
	// Each write has moved the head.
	if err := mongodb.CatchUp(ctx, s.HeadDocuments, bson.M{"_id": tenant}); err != nil {
		return fmt.Errorf("catch up with the tenant's head: %w", err)
	}
	return mongodb.Snapshot(ctx, s.DB, read)
}

// Snapshot is Present with the tenant's head at that moment.
func (s *Store) Snapshot(ctx context.Context, tenant string, read func(context.Context, Head) error) error {
	for {
		missing := false
		err := s.Present(ctx, tenant, func(ctx context.Context) error {
			head, err := s.ReadHead(ctx, tenant)
			missing = errors.Is(err, mongo.ErrNoDocuments)
			if err != nil {
				return err
			}
			return read(ctx, head)
		})
		if !missing {
			return err
		}
		// Even a tenant without orders hands out cursors, so it needs its epoch.
		if err := s.createHead(ctx, tenant); err != nil {
			return err
		}
	}
}

func (s *Store) createHead(ctx context.Context, tenant string) error {
	head, err := s.BlankHead(ctx)
	if err != nil {
		return err
	}
	create := bson.M{"$setOnInsert": head.For(tenant)}
	if _, err := s.HeadDocuments.UpdateByID(ctx, tenant, create, options.UpdateOne().SetUpsert(true)); err != nil {
		return fmt.Errorf("create the tenant's head: %w", err)
	}
	return nil
}

// MarkOf reads the Mark at a position. It fails with CURSOR_EXPIRED unless the position is in the head's history.
func (s *Store) MarkOf(ctx context.Context, head Head, position Position) (Mark, error) {
	if err := head.Holds(position); err != nil {
		return Mark{}, err
	}
	mark, err := s.MarkAt(ctx, head, position.Sequence)
	if err != nil {
		return Mark{}, err
	}
	return mark, position.CheckTag(mark.Tag)
}

// CheckHistory fails with CURSOR_EXPIRED if a restore or a reset has undone the position. One that is only older than
// the retention passes.
func (s *Store) CheckHistory(ctx context.Context, head Head, position Position) error {
	if position.Epoch == head.Epoch.ID && position.Sequence < head.Floor.Sequence {
		return nil
	}
	_, err := s.MarkOf(ctx, head, position)
	return err
}

// MarkFields is the projection of a version that makes its Mark.
var MarkFields = mongodb.Keys("seq", "tag", "updatedAt", "count", "digest")

// MarkAt reads the Mark of a sequence that the head holds.
func (s *Store) MarkAt(ctx context.Context, head Head, sequence int64) (mark Mark, err error) {
	switch sequence {
	case head.Sequence:
		return head.Mark, nil
	case head.Floor.Sequence:
		return head.Floor, nil
	}
	filter := OfTenant(head.Tenant, bson.E{Key: "seq", Value: sequence})
	for _, collection := range s.Collections() {
		err = collection.FindOne(ctx, filter, options.FindOne().SetHint(SequenceIndex).SetProjection(MarkFields)).Decode(&mark)
		if err == nil {
			return mark, nil
		} else if !errors.Is(err, mongo.ErrNoDocuments) {
			return mark, fmt.Errorf("read the version with sequence %d: %w", sequence, err)
		}
	}
	return mark, ErrMissingVersion(head.Tenant, sequence)
}

// ErrMissingVersion says that a sequence between a tenant's floor and its head is in neither collection.
func ErrMissingVersion(tenant string, sequence int64) error {
	return fmt.Errorf("tenant %s has no version with sequence %d; run `orderfeed check`", tenant, sequence)
}
