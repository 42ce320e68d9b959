package dispatch

import (
	"context"

	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/services/notify/internal/store"
)

// record stores outcomes until their channel is closed. Those that it cannot store before ctx ends are attempted again.
func (d *Dispatcher) record(ctx context.Context) {
	for first := range d.outcomes {
		batch := []store.Outcome{first}
		for range len(d.outcomes) {
			batch = append(batch, <-d.outcomes)
		}
		if !d.storeOutcomes(ctx, batch) {
			continue
		}
		for _, outcome := range batch {
			d.lanes.Forget(outcome.Job.ID)
			if outcome.Status != contract.DeliveryPending {
				deliveriesFinished.WithLabelValues(string(outcome.Status)).Inc()
			}
		}
	}
}

func (d *Dispatcher) storeOutcomes(ctx context.Context, batch []store.Outcome) (stored bool) {
	for first := true; ; first = false {
		err := d.queue.Record(ctx, batch)
		if err == nil {
			return true
		}
		if first && ctx.Err() == nil {
			d.log.Warn("webhook attempts could not be recorded yet", "count", len(batch), "error", err)
		}
		if !background.Sleep(ctx, pollPause) {
			return false
		}
	}
}
