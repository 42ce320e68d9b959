// Package retention deletes the history that is older than the feed keeps. A head always tells what is gone before it
// goes, so a purge may stop anywhere or run twice at once.
package retention

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// purgeBatch keeps each delete short beside the writes that wait for the same disk.
const purgeBatch = 1000

// Purge gives up every tenant's events from before cutoff, except those that a pin holds, and deletes the versions that
// only they needed. One tenant's failure does not stop the others.
func Purge(ctx context.Context, store *orderstore.Store, cutoff time.Time) error {
	heads, err := store.Heads(ctx)
	if err != nil {
		return err
	}
	// A timeout ends the run. In a fixed order, a tenant that always times out would keep those after it waiting for ever.
	rand.Shuffle(len(heads), func(i, j int) { heads[i], heads[j] = heads[j], heads[i] })
	var failures error
	for _, head := range heads {
		// A tenant that is being rebuilt is purged next time.
		if contract.HasCode(head.Err, contract.CodeUnavailable) {
			continue
		}
		err := (&purge{store: store, head: head, cutoff: cutoff}).run(ctx)
		if mongodb.Unavailable(err) || ctx.Err() != nil {
			return err
		} else if err != nil {
			failures = errors.Join(failures, fmt.Errorf("purge tenant %s: %w", head.Tenant, err))
		} else if failures == nil {
			background.Progress(ctx)
		}
		background.Alive(ctx)
	}
	return failures
}

// purge is the work on one tenant.
type purge struct {
	store  *orderstore.Store
	head   orderstore.Head
	cutoff time.Time
}

func (p *purge) run(ctx context.Context) (err error) {
	defer background.Recover(&err)
	if p.head.Err != nil {
		return p.head.Err
	}
	if err := p.raiseFloor(ctx); err != nil {
		return fmt.Errorf("raise the floor: %w", err)
	}
	floor := p.head.Floor
	// A reset raises the floor at once. The orders' earlier versions still stay for their time.
	if !floor.Time.Before(p.cutoff) {
		floor.Time = p.cutoff
		floor.Sequence, err = p.lastOldSequence(ctx)
		if err != nil {
			return fmt.Errorf("find the old versions: %w", err)
		}
	}
	if floor.Sequence == 0 {
		return nil
	}
	return p.deleteBelow(ctx, floor)
}

// lastOldSequence finds the last sequence up to the floor that is older than the cutoff, or 0 if that would free nothing.
// Below the floor some sequences are missing, so each probe takes the next one that is there.
func (p *purge) lastOldSequence(ctx context.Context) (found int64, err error) {
	first, _, err := p.findByUntil(ctx, orderstore.OfTenant(p.head.Tenant), 1)
	if err != nil || len(first) == 0 {
		return 0, err
	}
	for probe, most := first[0].Int("until"), p.head.Floor.Sequence; probe <= most; {
		old, err := p.isOld(ctx, probe)
		if err != nil || !old && found == 0 {
			return 0, err
		}
		if old {
			found = probe
		} else {
			most = probe - 1
		}
		probe = found + 1 + (most-found)/2
	}
	return found, nil
}

func (p *purge) isOld(ctx context.Context, sequence int64) (bool, error) {
	filter := orderstore.OfTenant(p.head.Tenant, bson.E{Key: "seq", Value: bson.M{"$gte": sequence}})
	for _, collection := range p.store.Collections() {
		find := options.Find().SetHint(orderstore.SequenceIndex).SetSort(mongodb.Keys("seq")).SetProjection(orderstore.MarkFields)
		next, _, err := orderstore.FindBatch(ctx, collection, filter, find, 1)
		if err != nil || len(next) > 0 && next[0].UpdatedAt().Before(p.cutoff) {
			return err == nil, err
		}
	}
	return false, nil
}

// deleteBelow deletes the history that no position from the mark on needs. Tombstones as young as the mark stay:
// someone who polls with updatedSince and is up to date with the mark still asks for them.
func (p *purge) deleteBelow(ctx context.Context, mark orderstore.Mark) error {
	older := bson.E{Key: "updatedAt", Value: bson.M{"$lt": mark.Time}}
	if err := p.giveUpTombstones(ctx, older); err != nil {
		return fmt.Errorf("give up old tombstones: %w", err)
	}
	unneeded := func(until int64) bson.D {
		return orderstore.OfTenant(p.head.Tenant, bson.E{Key: "until", Value: bson.M{"$lte": until}},
			bson.E{Key: "$or", Value: []bson.D{{{Key: "deleted", Value: bson.M{"$exists": false}}}, {older}}})
	}
	for {
		batch, more, err := p.findByUntil(ctx, unneeded(mark.Sequence), purgeBatch)
		if err != nil || len(batch) == 0 {
			return err
		}
		filter := unneeded(batch[len(batch)-1].Int("until"))
		_, err = mongodb.AllowSlow(ctx, func(ctx context.Context) (*mongo.DeleteResult, error) {
			return p.store.History.DeleteMany(ctx, filter, options.DeleteMany().SetHint(orderstore.UntilIndex))
		})
		if err != nil {
			return fmt.Errorf("delete old versions: %w", err)
		}
		if !more {
			return nil
		}
		background.Progress(ctx)
	}
}

// giveUpTombstones tells the head that the older tombstones are about to go.
func (p *purge) giveUpTombstones(ctx context.Context, older bson.E) error {
	var newest orderstore.Mark
	err := p.store.History.FindOne(ctx, orderstore.OfTenant(p.head.Tenant, bson.E{Key: "deleted", Value: true}, older),
		options.FindOne().SetHint(orderstore.UpdateIndex).SetSort(mongodb.Keys("-updatedAt"))).Decode(&newest)
	if errors.Is(err, mongo.ErrNoDocuments) {
		return nil
	} else if err != nil {
		return err
	}
	raise := bson.M{"$max": bson.M{"tombstonesSince": newest.Time.Add(time.Millisecond)}}
	_, err = p.store.HeadDocuments.UpdateByID(ctx, p.head.Tenant, raise)
	return err
}

func (p *purge) findByUntil(ctx context.Context, filter bson.D, limit int) ([]codec.Version, bool, error) {
	until := mongodb.Keys("until")
	find := options.Find().SetHint(orderstore.UntilIndex).SetSort(until).SetProjection(until)
	return orderstore.FindBatch(ctx, p.store.History, filter, find, limit)
}
