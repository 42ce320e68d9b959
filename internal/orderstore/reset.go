package orderstore

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
)

// lastReset names the document with the time of the last ResetFeed. A restored backup may lack a tenant altogether, so
// a head that is made later takes that time from here.
var lastReset = bson.M{"_id": "last"}

// BlankHead is how every new tenant starts. For makes it one tenant's.
func (s *Store) BlankHead(ctx context.Context) (Head, error) {
	var reset struct{ At time.Time }
	err := s.resets.FindOne(ctx, lastReset).Decode(&reset)
	if errors.Is(err, mongo.ErrNoDocuments) {
		return Head{}, nil
	} else if err != nil {
		return Head{}, fmt.Errorf("read the time of the last reset: %w", err)
	}
	return Head{}.Restarted(reset.At), nil
}

// For is a blank head as that of a new tenant.
func (h Head) For(tenant string) Head {
	h.Tenant, h.Epoch.ID = tenant, rand.Int64()
	return h
}

// Restarted is the head at the start of a new history: each earlier cursor and each earlier updatedSince gets
// CURSOR_EXPIRED. Orders and sequences stay as they are.
func (h Head) Restarted(now time.Time) Head {
	h.Epoch = Epoch{ID: rand.Int64(), Reset: true, Start: h.Sequence}
	// The clock moves too, so that every updatedAt of the new history is later than those of the old one.
	h.Time = slices.MaxFunc([]time.Time{now.Truncate(time.Millisecond), h.Time.Add(time.Millisecond)}, time.Time.Compare)
	h.Floor, h.TombstonesSince = h.Mark, h.Time
	return h
}

// ResetFeed starts a new history for every tenant. It is safe to run again.
func (s *Store) ResetFeed(ctx context.Context) (tenants int, err error) {
	note := bson.M{"$max": bson.M{"at": time.Now()}}
	if _, err := s.resets.UpdateOne(ctx, lastReset, note, options.UpdateOne().SetUpsert(true)); err != nil {
		return 0, fmt.Errorf("note the time of the reset: %w", err)
	}
	heads, err := s.Heads(ctx)
	for _, head := range heads {
		if failure := s.Reset(ctx, head); failure != nil {
			err = errors.Join(err, failure)
		} else {
			tenants++
		}
	}
	return tenants, err
}

// Reset starts a new history for the head's tenant, unless one has been started since the head was read.
func (s *Store) Reset(ctx context.Context, seen Head) error {
	err := mongodb.Transact(ctx, s.DB, func(ctx context.Context) error {
		head, err := s.LockHead(ctx, seen.Tenant)
		if err != nil || seen.Err == nil && head.Epoch != seen.Epoch {
			return err
		}
		_, err = s.HeadDocuments.ReplaceOne(ctx, bson.M{"_id": head.Tenant}, head.Restarted(time.Now()))
		return err
	})
	if err != nil {
		return fmt.Errorf("reset the feed of tenant %s: %w", seen.Tenant, err)
	}
	return nil
}
