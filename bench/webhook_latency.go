package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/internal/webhook/outbox"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

const (
	hangingReceivers = 100
	// hangingBacklog is how many deliveries are due for each of them.
	hangingBacklog = 50
)

func init() {
	scenarios["webhook-latency"] = scenario{
		about:        "from an export's completion to its webhook, with and without 100 hanging receivers",
		run:          runWebhookLatency,
		ownBuildOnly: true,
	}
}

// runWebhookLatency gives the hanging receivers the healthy one's tenant, host and port, which is the hardest case.
func runWebhookLatency(ctx context.Context, r *rig) error {
	var measured []latencies
	for _, obstruct := range []func(context.Context, webhookRun) error{nil, hangCallbacks, hangEndpoints} {
		times, err := timeWebhooks(ctx, r, obstruct)
		r.cleanUp()
		if err != nil {
			return err
		}
		measured = append(measured, times)
	}
	calm := measured[0]
	reportFigure("none hanging", "median %s, p99 %s", short(calm.percentile(50)), short(calm.percentile(99)))
	reportWithin("p99, 100 hanging with 5,000 deliveries due",
		measured[1].percentile(99), "none hanging", calm.percentile(99))
	reportWithin("p99, each export also sent to those 100", measured[2].percentile(99), "none hanging", calm.percentile(99))
	return nil
}

func hangCallbacks(ctx context.Context, run webhookRun) error {
	notices := make([]outbox.Notice, hangingReceivers*hangingBacklog)
	for i := range notices {
		notices[i] = run.completionNotice(fmt.Sprint(run.receiver.url, "/hang/", i%hangingReceivers))
	}
	return run.addNotices(ctx, notices)
}

func hangEndpoints(ctx context.Context, run webhookRun) error {
	for i := range hangingReceivers {
		request := contract.WebhookEndpointRequest{URL: fmt.Sprint(run.receiver.url, "/hang/", i)}
		if _, err := run.notify.sdk.CreateWebhookEndpoint(ctx, request); err != nil {
			return err
		}
	}
	notices := make([]outbox.Notice, hangingBacklog)
	for i := range notices {
		notices[i] = run.completionNotice("")
	}
	return run.addNotices(ctx, notices)
}

// timeWebhooks completes one export after another, and times each from before its notice is written.
func timeWebhooks(
	ctx context.Context, r *rig, obstruct func(context.Context, webhookRun) error,
) (times latencies, err error) {
	const pause, warmUp = 5 * time.Millisecond, 20
	run, err := startWebhookRun(ctx, r)
	if err != nil {
		return nil, err
	}
	if obstruct != nil {
		if err := obstruct(ctx, run); err != nil {
			return nil, err
		}
		err := awaitWebhooks(ctx, "receivers to hang", func() (bool, error) {
			return run.receiver.hanging.Load() >= hangingReceivers, nil
		})
		if err != nil {
			return nil, err
		}
	}
	notices, err := outbox.Open(ctx, run.db)
	if err != nil {
		return nil, err
	}
	// This runs three times as long as usual, to include the moment when the hanging requests time out.
	end := time.Now().Add(3 * r.Duration)
	for time.Now().Before(end) || len(times) <= warmUp {
		background.Sleep(ctx, pause)
		started := time.Now()
		if err := notices.Add(ctx, run.completionNotice(run.receiver.url+"/timed")); err != nil {
			return nil, err
		}
		select {
		case arrived := <-run.receiver.arrivals:
			times = append(times, arrived.Sub(started))
		case <-time.After(time.Minute):
			return nil, errors.New("a webhook did not arrive")
		}
	}
	return times[warmUp:], nil
}
