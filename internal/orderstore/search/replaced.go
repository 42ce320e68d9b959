package search

import (
	"context"
	"slices"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
)

const (
	// changeCost is about what a read by replacement spends on each change since its position.
	changeCost = 3 * time.Microsecond
	// fewChanges cost too little to try another way first.
	fewChanges = 200
	// clockStep is how coarsely MongoDB times a command.
	clockStep = 10 * time.Millisecond
)

// replaced has two ways to find the versions that were live at a Query's position and have been replaced since. By
// replacement, every read of a walk passes over all changes since the position. In order, a read passes over the history
// of its own range, which is mostly short, but can be any length.
type replaced struct {
	inOrder, byReplacement plan
	changes                int64
}

// read goes in order for as long as the other way would take, so it costs about twice the better way at worst.
func (r replaced) read(ctx context.Context, limit int, projection bson.D) ([]codec.Version, bool, error) {
	if r.changes > fewChanges && !slices.Equal(r.inOrder.index, r.byReplacement.index) {
		versions, more, err := r.inOrder.readWithin(ctx, clockStep+time.Duration(r.changes)*changeCost, limit, projection)
		if !mongodb.Unavailable(err) {
			return versions, more, err
		}
	}
	return r.byReplacement.read(ctx, limit, projection)
}
