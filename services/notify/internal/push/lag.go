package push

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/orderfeed/orderfeed/internal/base/telemetry"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/services/notify/internal/store"
)

// lagPause is more often than metrics are usually scraped.
const lagPause = 5 * time.Second

// lagGauges measure the endpoints of one kind. The lag of a failing receiver is its owner's concern, and any other
// lag may be the operator's.
type lagGauges struct {
	failing         bool
	events, seconds *telemetry.Measurement
}

var lags = []lagGauges{newLagGauges("answering", false), newLagGauges("failing", true)}

func newLagGauges(label string, failing bool) lagGauges {
	labels := prometheus.Labels{"receiver": label}
	return lagGauges{
		failing: failing,
		events: telemetry.NewMeasurement(prometheus.GaugeOpts{
			Name: "orderfeed_webhook_lag_events", ConstLabels: labels,
			Help: "Order events that wait for enabled endpoints, by whether the receiver is answering or failing.",
		}),
		seconds: telemetry.NewMeasurement(prometheus.GaugeOpts{
			Name: "orderfeed_webhook_lag_seconds", ConstLabels: labels,
			Help: "Age of the oldest order event that waits for an enabled endpoint, by whether the receiver is answering or failing.",
		}),
	}
}

// measureLag covers the endpoints of all instances, so that the lag also shows while their own instance is stuck.
func (p *Pusher) measureLag(ctx context.Context) error {
	subscriptions, heads, err := p.readPositions(ctx)
	for _, gauges := range lags {
		events, earliest := behind(subscriptions, heads, gauges.failing)
		var age time.Duration
		if err == nil {
			age, err = p.reader.AgeOfOldest(ctx, earliest)
		}
		gauges.events.Record(float64(events), err)
		gauges.seconds.Record(age.Seconds(), err)
	}
	return err
}

func (p *Pusher) readPositions(ctx context.Context) (map[string]*store.Subscription, map[string]orderstore.Head, error) {
	subscriptions, err := p.Store.Subscriptions(ctx, slices.Collect(maps.Keys(p.allEndpoints()))...)
	if err != nil {
		return nil, nil, err
	}
	var tenants []string
	for _, subscription := range subscriptions {
		tenants = append(tenants, subscription.Tenant)
	}
	heads, err := p.readHeads(ctx, tenants)
	return subscriptions, heads, err
}

// behind sums the lag of the subscriptions of one kind, and gives each tenant's earliest position among those that lag.
func behind(
	subscriptions map[string]*store.Subscription, heads map[string]orderstore.Head, failing bool,
) (events int64, earliest map[string]orderstore.Position) {
	earliest = map[string]orderstore.Position{}
	for _, subscription := range subscriptions {
		head, readable := heads[subscription.Tenant]
		start := subscription.Start(head)
		if !readable || subscription.Failures.IsZero() == failing || start.Sequence == head.Sequence {
			continue
		}
		events += head.Sequence - start.Sequence
		if known, exists := earliest[head.Tenant]; !exists || start.Sequence < known.Sequence {
			earliest[head.Tenant] = start
		}
	}
	return events, earliest
}
