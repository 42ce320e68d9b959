package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func init() {
	scenarios["queries"] = scenario{"one page at a time, with each filter, sort and option", runQueries}
	scenarios["edits"] = scenario{"changes and deletes from 64 clients, relay running", runEdits}
	scenarios["under-export"] = scenario{"pages and writes while full exports run", runUnderExport}
	scenarios["startup"] = scenario{"orderfeed dev, until it prints its URL", runStartUp}
}

func runQueries(ctx context.Context, r *rig) error {
	d, err := r.seeded(ctx)
	if err != nil {
		return err
	}
	orders, err := d.serve(ctx, "orders")
	if err != nil {
		return err
	}
	var some []string
	for order, err := range orders.sdk.Orders(ctx, client.OrderQuery{CustomerID: "cus-7"}) {
		if err != nil {
			return err
		}
		some = append(some, order.ID)
	}
	for _, query := range []string{
		"", "fields=total", "sort=-createdAt", "sort=updatedAt", "updatedSince=2020-01-01", "consistency=snapshot", "page=100",
		"status=PAID", "status=PAID,SHIPPED", "status=PAID&sort=updatedAt", "customerId=cus-7", "customerId=cus-7&status=PAID",
		"externalId=none", "fromDate=2024-01-02&toDate=2024-01-02", "ids=" + strings.Join(append(some, "none"), ","),
		"count=true", "count=true&status=PAID", "count=true&fromDate=2024-01-02", "count=true&updatedSince=2020-01-01",
	} {
		result, err := load(ctx, 1, r.Duration/20, func(ctx context.Context, _ int) error {
			return fetch(ctx, http.MethodGet, orders.url+"/v1/orders?limit=100&"+query, d.key, nil, nil)
		})
		if err != nil {
			return err
		}
		reportFigure(fmt.Sprintf("limit=100&%.40s", query), "median %s", short(result.percentile(50)))
	}
	return nil
}

func runEdits(ctx context.Context, r *rig) error {
	d, err := r.empty(ctx)
	if err != nil {
		return err
	}
	orders, err := d.serve(ctx, "orders")
	if err != nil {
		return err
	}
	ids, err := seedWith(ctx, orders.sdk, r.Orders/10, nil)
	if err != nil {
		return err
	}
	var serial, deleted atomic.Int64
	patch := func(ctx context.Context, id string) error {
		return fetch(ctx, http.MethodPatch, orders.url+"/v1/orders/"+id, d.key, fmt.Appendf(nil, `{"note":"%d"}`, serial.Add(1)), nil)
	}
	for _, edit := range []struct {
		what string
		call func(context.Context, int) error
	}{
		{"GET of any order", func(ctx context.Context, _ int) error {
			return fetch(ctx, http.MethodGet, orders.url+"/v1/orders/"+ids[rand.N(len(ids))], d.key, nil, nil)
		}},
		{"PATCH of any order", func(ctx context.Context, _ int) error { return patch(ctx, ids[rand.N(len(ids))]) }},
		{"PATCH of one order", func(ctx context.Context, _ int) error { return patch(ctx, ids[0]) }},
		{"DELETE", func(ctx context.Context, _ int) error {
			next := int(deleted.Add(1))
			if next >= len(ids) {
				return fmt.Errorf("the orders ran out; raise --orders or lower --duration")
			}
			return fetch(ctx, http.MethodDelete, orders.url+"/v1/orders/"+ids[next], d.key, nil, nil)
		}},
	} {
		result, err := load(ctx, 64, r.Duration/2, edit.call)
		if err != nil {
			return err
		}
		reportFigure(edit.what, "%.0f/s; p99 %s", result.perSecond, short(result.percentile(99)))
	}
	return nil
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
	writer, err := d.newKey(ctx, fmt.Sprint(extraTenantPrefix, time.Now().Unix()))
	if err != nil {
		return err
	}
	bodies := newOrderBodies()
	for _, probe := range []struct {
		what   string
		target float64
		run    func() (outcome, error)
	}{
		{"pages of 100, 1 client", 3, func() (outcome, error) { return walkPages(ctx, d, orders, "", 1, r.Duration/rounds) }},
		{"pages of 100, 8 clients", 3, func() (outcome, error) { return walkPages(ctx, d, orders, "", pageClients, r.Duration/rounds) }},
		{"creates, 1 client", noTarget, func() (outcome, error) {
			return createOrders(ctx, []*server{orders}, []string{writer}, bodies, 1, r.Duration/rounds)
		}},
	} {
		sums, err := alternate(func() (outcome, error) { return whileExporting(ctx, exports, r.Orders, probe.run) }, probe.run)
		if err != nil {
			return err
		}
		reportWithin(probe.what+", p99", sums[0].percentile(99), "idle", sums[1].percentile(99), probe.target)
	}
	return nil
}

// whileExporting runs probe with one full export after another going on.
func whileExporting(ctx context.Context, exports *server, records int, probe func() (outcome, error)) (outcome, error) {
	var exporter errgroup.Group
	var done atomic.Bool
	exporter.Go(func() (err error) {
		for err == nil && !done.Load() {
			_, err = timeExport(ctx, exports.sdk, contract.ExportRequest{}, records)
		}
		return err
	})
	result, err := probe()
	done.Store(true)
	return result, errors.Join(err, exporter.Wait())
}

func runStartUp(ctx context.Context, r *rig) error {
	for _, what := range []string{"in a new folder", "again in that folder"} {
		dev := exec.CommandContext(ctx, r.binary, "dev", "--listen=127.0.0.1:0", "--dir="+filepath.Join(r.scratch, "dev"))
		output, err := dev.StdoutPipe()
		if err != nil {
			return err
		}
		took, err := timed(func() error {
			if err := dev.Start(); err != nil {
				return err
			}
			_, err := bufio.NewReader(output).ReadString('\n')
			return err
		})
		if err != nil {
			return err
		}
		if err := errors.Join(dev.Process.Signal(syscall.SIGTERM), dev.Wait()); err != nil {
			return err
		}
		reportFigure(what, "%s", short(took))
	}
	return nil
}
