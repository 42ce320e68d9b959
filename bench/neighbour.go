package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/orderfeed/orderfeed/internal/base/background"
)

// probePause makes the quiet tenant a light user.
const probePause = 4 * time.Millisecond

func init() {
	scenarios["neighbour"] = scenario{about: "a quiet tenant's reads and writes while another overloads the server", run: runNeighbour}
}

func runNeighbour(ctx context.Context, r *rig) error {
	d, seeding, err := serving(ctx, r.empty, "orders")
	if err != nil {
		return err
	}
	quiet, err := newQuietTenant(ctx, d, seeding)
	if err != nil {
		return err
	}
	loads, err := prepareHeavyLoads(ctx, d, seeding)
	if err != nil {
		return err
	}
	idle, err := quiet.probe(ctx, seeding, r.Duration)
	if err != nil {
		return err
	}
	seeding.stop()
	for _, heavy := range loads {
		if err := measureBeside(ctx, d, heavy, quiet, idle); err != nil {
			return fmt.Errorf("%s: %w", heavy.what, err)
		}
	}
	return nil
}

// measureBeside runs one heavy load on a new server, so that the peak of memory is that load's.
func measureBeside(ctx context.Context, d *deployment, heavy heavyLoad, quiet quietTenant, idle probeResult) error {
	if err := d.flushToDisk(ctx); err != nil {
		return err
	}
	orders, err := d.serve(ctx, "orders")
	if err != nil {
		return err
	}
	defer orders.stop()
	target := orders
	if heavy.service != "" {
		target, err = d.serve(ctx, heavy.service)
		if err != nil {
			return err
		}
		defer target.stop()
	}
	// The quiet tenant is already connected and at work when the load begins.
	if _, err := quiet.probe(ctx, orders, d.rig.Duration/10); err != nil {
		return err
	}
	running := heavy.start(ctx, target.url)
	busy, probeErr := quiet.probe(ctx, orders, d.rig.Duration)
	if err := errors.Join(probeErr, running.stop()); err != nil {
		return err
	}
	mib, err := peakMiB(target.command.Process)
	if err != nil {
		return err
	}
	fmt.Printf("  %s\n", heavy.what)
	reportFigure("  its answers", "%d served, %d refused with 429, %d 5xx", running.served, running.refused, running.failed)
	reportMemory("  the server's peak memory", mib)
	if running.refused > 0 {
		reportFigure("  the slowest 429", "%s", short(running.slowestRefusal))
	}
	reportFigure("  the quiet tenant's 5xx and 429", "%d", busy.failures)
	reportFigure("  its median GET and create", "%s and %s; idle %s and %s", short(busy.gets.percentile(50)),
		short(busy.creates.percentile(50)), short(idle.gets.percentile(50)), short(idle.creates.percentile(50)))
	reportWithin("  its GET, p99", busy.gets.percentile(99), "idle", idle.gets.percentile(99))
	reportWithin("  its create, p99", busy.creates.percentile(99), "idle", idle.creates.percentile(99))
	return nil
}

// quietTenant reads one order and creates others.
type quietTenant struct {
	key, orderID string
	body         []byte
}

type probeResult struct {
	gets, creates latencies
	failures      int64
}

func newQuietTenant(ctx context.Context, d *deployment, at *server) (quietTenant, error) {
	key, ids, err := seedTenant(ctx, d, at, "quiet", 1, nil)
	if err != nil {
		return quietTenant{}, err
	}
	return quietTenant{key: key, orderID: ids[0], body: newOrderBodies()[0]}, nil
}

func (q quietTenant) probe(ctx context.Context, at *server, duration time.Duration) (result probeResult, err error) {
	var failures atomic.Int64
	repeat := func(times *latencies, c call) error {
		for end := time.Now().Add(duration); time.Now().Before(end) && background.Sleep(ctx, probePause); {
			started := time.Now()
			answer, err := c.send(ctx, at.url)
			if err != nil {
				return err
			}
			*times = append(*times, time.Since(started))
			if answer.status >= http.StatusTooManyRequests {
				failures.Add(1)
			}
		}
		return ctx.Err()
	}
	var probes errgroup.Group
	probes.Go(func() error {
		return repeat(&result.gets, call{key: q.key, method: http.MethodGet, path: "/v1/orders/" + q.orderID})
	})
	probes.Go(func() error {
		return repeat(&result.creates, call{key: q.key, method: http.MethodPost, path: "/v1/orders", body: q.body})
	})
	err = probes.Wait()
	result.failures = failures.Load()
	return result, err
}
