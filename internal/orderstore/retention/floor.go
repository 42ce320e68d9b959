package retention

import (
	"context"
	"errors"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
)

var errPinned = errors.New("a new pin holds the floor back")

// raiseFloor moves the tenant's floor as near to the cutoff as its pins allow, and leaves the outcome in p.head.
func (p *purge) raiseFloor(ctx context.Context) error {
	floor, err := p.lastOldMark(ctx, p.head.Sequence)
	if err != nil || floor.Sequence == p.head.Floor.Sequence {
		return err
	}
	free, err := p.store.Unpinned(ctx, p.head, floor.Sequence)
	if err == nil && free < floor.Sequence {
		floor, err = p.lastOldMark(ctx, free)
	}
	if err != nil || floor.Sequence == p.head.Floor.Sequence {
		return err
	}
	err = mongodb.Transact(ctx, p.store.DB, func(ctx context.Context) error { return p.setFloor(ctx, floor) })
	if err != nil && !errors.Is(err, errPinned) {
		return err
	}
	p.head, err = p.store.ReadHead(ctx, p.head.Tenant)
	return err
}

func (p *purge) setFloor(ctx context.Context, floor orderstore.Mark) error {
	// The head comes first: a busy tenant would have moved it by the second command, every time.
	lower := bson.M{"_id": p.head.Tenant, "epoch.id": p.head.Epoch.ID, "floor.seq": bson.M{"$lt": floor.Sequence}}
	if _, err := p.store.HeadDocuments.UpdateOne(ctx, lower, bson.M{"$set": bson.M{"floor": floor}}); err != nil {
		return err
	}
	if err := p.store.LockRetention(ctx, p.head.Tenant); err != nil {
		return err
	}
	free, err := p.store.Unpinned(ctx, p.head, floor.Sequence)
	if err == nil && free < floor.Sequence {
		return errPinned
	}
	return err
}

// lastOldMark finds the last Mark from the floor up to a sequence that is older than the cutoff, or else the floor.
func (p *purge) lastOldMark(ctx context.Context, most int64) (orderstore.Mark, error) {
	found := p.head.Floor
	// Most of the time not even the first one is old enough, so the search begins there.
	for probe := found.Sequence + 1; found.Sequence < most; probe = (found.Sequence + most + 1) / 2 {
		mark, err := p.store.MarkAt(ctx, p.head, probe)
		if err != nil {
			return found, err
		}
		if mark.Time.Before(p.cutoff) {
			found = mark
		} else {
			most = probe - 1
		}
	}
	return found, nil
}
