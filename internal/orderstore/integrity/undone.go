package integrity

import (
	"context"
	"slices"

	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
)

// undoneVersions returns those of the history's versions that are not older than their live order. A backup that
// read the history after the orders has such versions, and they would block the order's next change.
func undoneVersions(ctx context.Context, store *orderstore.Store, past []codec.Version) (undone []codec.Version, err error) {
	// MongoDB seeks to each key only in a list this short.
	const keysAtOnce = 128
	liveKey := func(version codec.Version) string { return version.Tenant() + "/" + string(version.ID()) }
	for versions := range slices.Chunk(past, keysAtOnce) {
		keys := make([]string, len(versions))
		for i, version := range versions {
			keys[i] = liveKey(version)
		}
		find := options.Find().SetProjection(mongodb.Keys("version"))
		orders, err := orderstore.FindAll(ctx, store.Live, orderstore.AnyOf(slices.Compact(keys)), find)
		if err != nil {
			return nil, err
		}
		liveNumbers := map[string]int64{}
		for _, order := range orders {
			liveNumbers[string(order.Key())] = order.Int("version")
		}
		for _, version := range versions {
			if number, live := liveNumbers[liveKey(version)]; live && version.Int("version") >= number {
				undone = append(undone, version)
			}
		}
	}
	return undone, nil
}
