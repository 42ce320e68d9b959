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

// purgeBatch keeps each delete short beside the writes that wait for the same disk.
const purgeBatch = 1000

var errPinned = errors.New("a new pin holds the floor back")

// Purge gives up every tenant's events from before cutoff, except those that a pin holds, and deletes the versions that
// only they needed. A head always tells what is gone before it goes, so Purge may stop anywhere or run twice at once.
func (s *Store) Purge(ctx context.Context, cutoff time.Time) error {
	heads, err := s.Heads(ctx)
	if err != nil {
		return err
	}
	var failures error
	for _, head := range heads {
		if head.Floor, err = s.raiseFloor(ctx, head, cutoff); err == nil && head.Floor.Sequence > 0 {
			err = s.deleteBelowFloor(ctx, head)
		}
		if mongodb.Unavailable(err) || ctx.Err() != nil {
			return err
		} else if err != nil {
			failures = errors.Join(failures, fmt.Errorf("purge tenant %s: %w", head.Tenant, err))
		}
	}
	return failures
}

// raiseFloor returns the floor that the tenant has afterwards.
func (s *Store) raiseFloor(ctx context.Context, head Head, cutoff time.Time) (Mark, error) {
	floor, err := s.lastMarkBefore(ctx, head, cutoff, head.Sequence)
	if err != nil || floor.Sequence == head.Floor.Sequence {
		return head.Floor, err
	}
	free, err := s.unpinned(ctx, head, floor.Sequence)
	if err == nil && free < floor.Sequence {
		floor, err = s.lastMarkBefore(ctx, head, cutoff, free)
	}
	if err != nil || floor.Sequence == head.Floor.Sequence {
		return head.Floor, err
	}
	err = mongodb.Transact(ctx, s.db, func(ctx context.Context) error {
		// The head comes first: a busy tenant would have moved it by the second command, every time.
		if _, err := s.heads.UpdateOne(ctx,
			bson.M{"_id": head.Tenant, "epoch": head.Epoch, "floor.seq": bson.M{"$lt": floor.Sequence}},
			bson.M{"$set": bson.M{"floor": floor}}); err != nil {
			return err
		}
		if err := s.lockRetention(ctx, head.Tenant); err != nil {
			return err
		}
		free, err := s.unpinned(ctx, head, floor.Sequence)
		if err == nil && free < floor.Sequence {
			return errPinned
		}
		return err
	})
	if err != nil && !errors.Is(err, errPinned) {
		return head.Floor, err
	}
	head, err = s.readHead(ctx, head.Tenant)
	return head.Floor, err
}

// lastMarkBefore finds the last Mark from the floor up to a sequence that is older than cutoff, or else the floor.
func (s *Store) lastMarkBefore(ctx context.Context, head Head, cutoff time.Time, most int64) (Mark, error) {
	found := head.Floor
	// Most of the time not even the first one is old enough, so the search begins there.
	for probe := found.Sequence + 1; found.Sequence < most; probe = (found.Sequence + most + 1) / 2 {
		mark, err := s.markAt(ctx, head, probe)
		if err != nil {
			return found, err
		}
		if mark.Time.Before(cutoff) {
			found = mark
		} else {
			most = probe - 1
		}
	}
	return found, nil
}

// unpinned is the highest floor, up to wanted, that the live pins of the head's history allow.
func (s *Store) unpinned(ctx context.Context, head Head, wanted int64) (int64, error) {
	var oldest Pin
	err := s.pins.FindOne(ctx,
		bson.M{"tenant": head.Tenant, "epoch": head.Epoch, "seq": bson.M{"$lt": wanted}, "expiresAt": bson.M{"$gt": time.Now()}},
		options.FindOne().SetSort(mongodb.Keys("seq"))).Decode(&oldest)
	if errors.Is(err, mongo.ErrNoDocuments) {
		return wanted, nil
	}
	return oldest.From.Sequence, err
}

// deleteBelowFloor deletes the history that no position from the floor on needs. Tombstones as young as the floor stay:
// someone who polls with updatedSince and is up to date with the floor still asks for them.
func (s *Store) deleteBelowFloor(ctx context.Context, head Head) error {
	ofTenant := func(conditions ...bson.E) bson.D {
		return append(append(everyID(head.Tenant).filter(), bson.E{Key: "tenant", Value: head.Tenant}), conditions...)
	}
	older := bson.E{Key: "updatedAt", Value: bson.M{"$lt": head.Floor.Time}}
	var newest Mark
	err := s.history.FindOne(ctx, ofTenant(bson.E{Key: "deleted", Value: true}, older),
		options.FindOne().SetHint(byUpdate).SetSort(mongodb.Keys("-updatedAt"))).Decode(&newest)
	if err == nil {
		_, err = s.heads.UpdateByID(ctx, head.Tenant, bson.M{"$max": bson.M{"tombstonesSince": newest.Time.Add(time.Millisecond)}})
	}
	if err != nil && !errors.Is(err, mongo.ErrNoDocuments) {
		return err
	}

	unneeded := func(until int64) bson.D {
		return ofTenant(bson.E{Key: "until", Value: bson.M{"$lte": until}},
			bson.E{Key: "$or", Value: []bson.D{{{Key: "deleted", Value: bson.M{"$exists": false}}}, {older}}})
	}
	for {
		batch, more, err := findBatch(ctx, s.history, unneeded(head.Floor.Sequence),
			options.Find().SetHint(byUntil).SetSort(mongodb.Keys("until")).SetProjection(mongodb.Keys("until")), purgeBatch)
		if err != nil || len(batch) == 0 {
			return err
		}
		_, err = s.history.DeleteMany(ctx, unneeded(batch[len(batch)-1].Int("until")), options.DeleteMany().SetHint(byUntil))
		if err != nil || !more {
			return err
		}
	}
}
