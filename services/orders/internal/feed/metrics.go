package feed

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/orderfeed/orderfeed/internal/orderstore"
)

// lagPeriod is more often than metrics are usually scraped.
const lagPeriod = 5 * time.Second

var (
	openStreams = promauto.NewGauge(prometheus.GaugeOpts{
		Name: "orderfeed_feed_open_streams", Help: "SSE and NDJSON streams of the feed that are open.",
	})
	publishedEvents = promauto.NewCounter(prometheus.CounterOpts{
		Name: "orderfeed_feed_events_published_total", Help: "Events that this replica's relay stored in the NATS stream.",
	})
	lagEvents = promauto.NewGauge(prometheus.GaugeOpts{
		Name: "orderfeed_feed_relay_lag_events", Help: "Committed events of all tenants that are not known to be in the NATS stream.",
	})
	lagSeconds = promauto.NewGauge(prometheus.GaugeOpts{
		Name: "orderfeed_feed_relay_lag_seconds", Help: "Age of the oldest committed event that is not known to be in the NATS stream.",
	})
)

// measureLag compares the heads with the notes, so every replica knows the lag, also while none relays. It queues the
// tenants that are behind, in case nothing else woke the relay for them.
func (r *relay) measureLag(ctx context.Context) error {
	heads, err := r.store.Heads(ctx)
	if err != nil {
		return err
	}
	noted, err := r.notes.load(ctx)
	if err != nil {
		return err
	}
	var events int64
	behind := map[string]orderstore.Position{}
	for _, head := range heads {
		at := noted[head.Tenant].Position
		if at.Epoch != head.Epoch || at.Sequence < head.Floor.Sequence {
			at = orderstore.Position{Epoch: head.Epoch, Sequence: head.Floor.Sequence}
		}
		if at.Sequence < head.Sequence {
			events, behind[head.Tenant] = events+head.Sequence-at.Sequence, at
			r.due.add(head.Tenant)
		}
	}
	age, err := r.ageOfOldest(ctx, behind)
	if err == nil {
		lagEvents.Set(float64(events))
		lagSeconds.Set(age.Seconds())
	}
	return err
}

// ageOfOldest is the age of the oldest event after any of the positions.
func (r *relay) ageOfOldest(ctx context.Context, positions map[string]orderstore.Position) (age time.Duration, err error) {
	for tenants := range slices.Chunk(slices.Collect(maps.Keys(positions)), roundTenants) {
		after := make(map[string]orderstore.Position, len(tenants))
		for _, tenant := range tenants {
			after[tenant] = positions[tenant]
		}
		listings, err := r.store.Backlogs(ctx, after, len(after))
		if err != nil {
			return 0, err
		}
		for _, listing := range listings {
			if len(listing.Versions) > 0 {
				age = max(age, time.Since(listing.Versions[0].UpdatedAt()))
			}
		}
	}
	return age, nil
}
