package relay

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/orderfeed/orderfeed/internal/base/telemetry"
	"github.com/orderfeed/orderfeed/internal/orderstore"
)

// lagPeriod is more often than metrics are usually scraped.
const lagPeriod = 5 * time.Second

var (
	lagEvents = telemetry.NewMeasurement(prometheus.GaugeOpts{
		Name: "orderfeed_feed_relay_lag_events", Help: "Committed events of all tenants that are not known to be in the NATS stream.",
	})
	lagSeconds = telemetry.NewMeasurement(prometheus.GaugeOpts{
		Name: "orderfeed_feed_relay_lag_seconds", Help: "Age of the oldest committed event that is not known to be in the NATS stream.",
	})
)

// measureLag compares the heads with the notes, so every instance knows the lag, also while none relays. It queues the
// tenants that are behind, in case nothing else woke the relay for them.
func (r *Relay) measureLag(ctx context.Context) error {
	events, age, err := r.lag(ctx)
	lagEvents.Record(float64(events), err)
	lagSeconds.Record(age.Seconds(), err)
	return err
}

func (r *Relay) lag(ctx context.Context) (events int64, age time.Duration, err error) {
	heads, err := r.store.Heads(ctx)
	if err != nil {
		return 0, 0, err
	}
	noted, err := r.notes.load(ctx)
	if err != nil {
		return 0, 0, err
	}
	behind := map[string]orderstore.Position{}
	for _, head := range heads {
		at := noted[head.Tenant].Position
		if head.Err == nil && at == head.Position() {
			continue
		}
		r.due.Add(head.Tenant)
		if head.Err != nil {
			continue
		}
		if head.Holds(at) != nil {
			at = head.PositionOf(head.Floor)
		}
		if at.Sequence < head.Sequence {
			events += head.Sequence - at.Sequence
			behind[head.Tenant] = at
		}
	}
	age, err = r.reader.AgeOfOldest(ctx, behind)
	return events, age, err
}
