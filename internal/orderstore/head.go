package orderstore

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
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

// Head is a tenant's latest Mark, and how far back its history reaches.
type Head struct {
	Tenant string `bson:"_id"`
	Epoch  int64  `bson:"epoch"`
	Mark   `bson:",inline"`
	// SignedContent has the bits of the content digest of the live orders.
	SignedContent int64 `bson:"content"`
	// Floor is the oldest sequence that can be read from: the events up to and including it are gone.
	Floor Mark `bson:"floor"`
	// TombstonesSince is the time from which every deletion still has its tombstone.
	TombstonesSince time.Time `bson:"tombstonesSince"`
}

func newHead(tenant string) Head { return Head{Tenant: tenant, Epoch: rand.Int64()} }

// Position is where the head stands.
func (h Head) Position() Position { return Position{Epoch: h.Epoch, Sequence: h.Sequence} }

// Holds is nil if the state at the position and every event after it can be read, and otherwise CURSOR_EXPIRED.
func (h Head) Holds(position Position) error {
	switch {
	case position.Epoch != h.Epoch || position.Sequence > h.Sequence:
		return expired("The cursor is from another history: the server's data was restored or reset")
	case position.Sequence < h.Floor.Sequence:
		return expired("The changes after this position are older than the feed's retention")
	}
	return nil
}

// Head returns the tenant's head after every acknowledged write.
func (s *Store) Head(ctx context.Context, tenant string) (head Head, err error) {
	err = s.snapshot(ctx, tenant, func(_ context.Context, read Head) error {
		head = read
		return nil
	})
	return head, err
}

// Heads returns the head of every tenant that has one.
func (s *Store) Heads(ctx context.Context) ([]Head, error) { return s.findHeads(ctx, nil) }

// findHeads reads the tenants' heads, or with nil all. As the first read of a snapshot or transaction, it makes that
// include the tenants' acknowledged writes.
func (s *Store) findHeads(ctx context.Context, tenants []string) (heads []Head, err error) {
	filter, find := bson.M{}, options.Find().SetBatchSize(10_000)
	if len(tenants) == 1 {
		filter, find = bson.M{"_id": tenants[0]}, options.Find() // MongoDB skips its planner for this form only.
	} else if tenants != nil {
		filter = bson.M{"_id": bson.M{"$in": tenants}}
	}
	if err := mongodb.CatchUp(ctx, s.heads, filter); err != nil {
		return nil, err
	}
	cursor, err := s.heads.Find(ctx, filter, find)
	if err == nil {
		err = cursor.All(ctx, &heads)
	}
	return heads, err
}

// WatchHeads calls moved with each tenant whose head changes, or with "" when any may have, until ctx ends.
func (s *Store) WatchHeads(ctx context.Context, log *slog.Logger, moved func(tenant string)) {
	mongodb.Watch(ctx, log, s.heads, moved)
}

// present runs read on one moment that includes every acknowledged write of the tenant, each of which moved its head.
func (s *Store) present(ctx context.Context, tenant string, read func(context.Context) error) error {
	if err := mongodb.CatchUp(ctx, s.heads, bson.M{"_id": tenant}); err != nil {
		return err
	}
	return mongodb.Snapshot(ctx, s.db, read)
}

// snapshot is present with the tenant's head at that moment.
func (s *Store) snapshot(ctx context.Context, tenant string, read func(context.Context, Head) error) error {
	for {
		missing := false
		err := s.present(ctx, tenant, func(ctx context.Context) error {
			head, err := s.readHead(ctx, tenant)
			if missing = errors.Is(err, mongo.ErrNoDocuments); err != nil {
				return err
			}
			return read(ctx, head)
		})
		if !missing {
			return err
		}
		// Even a tenant without orders hands out cursors, so it needs its epoch.
		create := bson.M{"$setOnInsert": newHead(tenant)}
		if _, err := s.heads.UpdateByID(ctx, tenant, create, options.UpdateOne().SetUpsert(true)); err != nil {
			return err
		}
	}
}

func (s *Store) readHead(ctx context.Context, tenant string) (head Head, err error) {
	err = s.heads.FindOne(ctx, bson.D{{Key: "_id", Value: tenant}}).Decode(&head)
	return head, err
}

// markAt reads the Mark of a sequence that the head holds.
func (s *Store) markAt(ctx context.Context, head Head, sequence int64) (mark Mark, err error) {
	switch sequence {
	case head.Sequence:
		return head.Mark, nil
	case head.Floor.Sequence:
		return head.Floor, nil
	}
	for _, collection := range []*mongo.Collection{s.orders, s.history} {
		err = collection.FindOne(ctx, append(everyID(head.Tenant).filter(), bson.E{Key: "tenant", Value: head.Tenant}, bson.E{Key: "seq", Value: sequence}),
			options.FindOne().SetHint(bySequence)).Decode(&mark)
		if !errors.Is(err, mongo.ErrNoDocuments) {
			return mark, err
		}
	}
	return mark, errMissingVersion(head.Tenant, sequence)
}

func errMissingVersion(tenant string, sequence int64) error {
	return fmt.Errorf("tenant %s has no version with sequence %d; its collections were changed from outside", tenant, sequence)
}
