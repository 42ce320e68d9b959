package main

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

func init() {
	scenarios["under-export"] = scenario{
		about: "pages and writes while full exports run",
		run:   runUnderExport,
	}
}

func runUnderExport(ctx context.Context, r *rig) error {
	d, err := r.seeded(ctx)
	if err != nil {
		return err
	}
	r.afterScenario(func() { removeTenants(ctx, d) })
	orders, err := d.serve(ctx, "orders")
	if err != nil {
		return err
	}
	exports, err := d.serve(ctx, "export")
	if err != nil {
		return err
	}
	if err := probeUnderExport(ctx, d, "apart", orders, exports); err != nil {
		return err
	}
	orders.stop()
	exports.stop()
	all, err := d.serve(ctx, "all")
	if err != nil {
		return err
	}
	return probeUnderExport(ctx, d, "one process", all, all)
}

func probeUnderExport(ctx context.Context, d *deployment, layout string, orders, exports *server) error {
	r := d.rig
	writer, err := d.newKey(ctx, fmt.Sprint(extraTenantPrefix, time.Now().Unix()))
	if err != nil {
		return err
	}
	bodies := newOrderBodies()
	for _, probe := range []struct {
		what string
		run  func() (outcome, error)
	}{
		{"pages of 100, 1 client", func() (outcome, error) {
			return walkPages(ctx, d, orders, "", 1, r.Duration/rounds)
		}},
		{"pages of 100, 8 clients", func() (outcome, error) {
			return walkPages(ctx, d, orders, "", pageClients, r.Duration/rounds)
		}},
		{"creates, 1 client", func() (outcome, error) {
			return createOrders(ctx, []*server{orders}, []string{writer}, bodies, 1, r.Duration/rounds)
		}},
	} {
		busy := func() (outcome, error) { return whileExporting(ctx, exports, r.Orders, probe.run) }
		sums, err := alternate(busy, probe.run)
		if err != nil {
			return err
		}
		reportWithin(layout+": "+probe.what+", p99", sums[0].percentile(99), "idle", sums[1].percentile(99))
	}
	return nil
}

// whileExporting runs probe with one full export after another going on.
func whileExporting(ctx context.Context, exports *server, records int, probe func() (outcome, error)) (outcome, error) {
	return whileRepeating(func() error {
		_, err := timeExport(ctx, exports.sdk, contract.ExportRequest{}, records)
		return err
	}, probe)
}

// whileRepeating runs probe while work is done again and again.
func whileRepeating(work func() error, probe func() (outcome, error)) (outcome, error) {
	var worker errgroup.Group
	var done atomic.Bool
	worker.Go(func() (err error) {
		for err == nil && !done.Load() {
			err = work()
		}
		return err
	})
	result, err := probe()
	done.Store(true)
	return result, errors.Join(err, worker.Wait())
}
