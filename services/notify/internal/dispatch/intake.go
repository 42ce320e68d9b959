package dispatch

import (
	"context"

	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/services/notify/internal/schedule"
	"github.com/orderfeed/orderfeed/services/notify/internal/store"
)

const (
	// firstTake is few enough notices for one transaction even if each has the most endpoints.
	firstTake = 32
	// takeDeliveries is about how many deliveries each later transaction creates.
	takeDeliveries = 512
)

// takeNotices empties the outbox. Each notice leaves it in the transaction that creates its deliveries.
func (d *Dispatcher) takeNotices(ctx context.Context) error {
	for limit := firstTake; ; {
		var taken int
		var deliveries []store.Delivery
		err := mongodb.Transact(ctx, d.db, func(ctx context.Context) error {
			notices, err := d.outbox.Take(ctx, int64(limit))
			taken, deliveries = len(notices), nil
			if err != nil || taken == 0 {
				return err
			}
			deliveries, err = d.store.Enqueue(ctx, notices)
			return err
		})
		if err != nil {
			return err
		}
		refs := make([]schedule.Ref, len(deliveries))
		for i, delivery := range deliveries {
			refs[i] = delivery.Ref()
		}
		d.Offer(refs...)
		if taken < limit {
			return nil
		}
		background.Progress(ctx)
		limit = max(1, takeDeliveries*taken/max(taken, len(deliveries)))
	}
}
