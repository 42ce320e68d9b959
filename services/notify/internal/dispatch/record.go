package dispatch

import (
	"context"
	"fmt"
	"time"

	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/services/notify/internal/store"
)

// record stores outcomes until their channel is closed. Deliveries whose outcomes are not stored before ctx ends will
// be attempted again.
func (d *Dispatcher) record(ctx context.Context) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	// A batch that could not be stored is kept for the next step.
	var batch []store.Outcome
	background.Loop(ctx, d.log, "record attempts", pollPause, nil, func(ctx context.Context) error {
		for open := true; open; {
			if len(batch) == 0 {
				batch, open = d.takeOutcomes()
			}
			if err := d.storeOutcomes(ctx, batch); err != nil {
				return err
			}
			batch = nil
			background.Progress(ctx)
		}
		stop()
		return nil
	})
	for range d.outcomes {
		// Senders must not block on a full channel while the instance stops.
	}
}

// takeOutcomes returns all the outcomes that are waiting, or none after a while. open is false after the last one.
func (d *Dispatcher) takeOutcomes() (batch []store.Outcome, open bool) {
	select {
	case first, open := <-d.outcomes:
		if !open {
			return nil, false
		}
		batch = append(batch, first)
	case <-time.After(pollPause):
	}
	for range len(d.outcomes) {
		batch = append(batch, <-d.outcomes)
	}
	return batch, true
}

func (d *Dispatcher) storeOutcomes(ctx context.Context, batch []store.Outcome) error {
	if len(batch) == 0 {
		return nil
	}
	if err := d.queue.Record(ctx, batch); err != nil {
		return fmt.Errorf("record %d webhook attempts: %w", len(batch), err)
	}
	for _, outcome := range batch {
		d.scheduler.Forget(outcome.Job.ID)
		if outcome.Status != contract.DeliveryPending {
			deliveriesFinished.WithLabelValues(string(outcome.Status)).Inc()
		}
	}
	return nil
}
