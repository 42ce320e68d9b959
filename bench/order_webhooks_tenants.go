package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"

	"golang.org/x/sync/errgroup"
)

const (
	// hangingShare says that the receiver of one tenant in so many can hang.
	hangingShare = 10
	// tenantWrites is the steady rate of all tenants together. It leaves a small machine time to spare. On a busy one,
	// the hanging receivers would save work and make the others faster.
	tenantWrites = 250
)

func canHang(tenant int) bool { return tenant%hangingShare == 0 }

// pushRun is 1,000 tenants who write orders.
type pushRun struct {
	*rig
	orders   *server
	receiver *eventReceiver
	keys     []string
}

func runPushTenants(ctx context.Context, r *rig) error {
	d, orders, notify, err := servePush(ctx, r)
	if err != nil {
		return err
	}
	run := pushRun{rig: r, orders: orders, receiver: startEventReceiver(r), keys: make([]string, manyTenants)}
	err = eachTenant(func(i int) (err error) {
		run.keys[i], err = d.newKey(ctx, fmt.Sprint("shop", i))
		if err != nil {
			return err
		}
		return run.write(ctx, i)
	})
	if err != nil {
		return err
	}
	alone, err := run.writeFlatOut(ctx)
	if err != nil {
		return err
	}
	err = eachTenant(func(i int) error {
		path := "/timed"
		if canHang(i) {
			path = "/hang"
		}
		_, err := subscribe(ctx, notify, run.keys[i], run.receiver.url+path, "")
		return err
	})
	if err != nil {
		return err
	}
	calm, err := run.measure(ctx)
	if err != nil {
		return err
	}
	run.receiver.hangs.Store(true)
	hanging, err := run.measure(ctx)
	if err != nil {
		return err
	}
	mib, err := peakMiB(notify.command.Process)
	if err != nil {
		return err
	}
	reportWithin("the others' p50, with 100 hanging", hanging.percentile(50), "none hanging", calm.percentile(50))
	reportWithin("the others' p99, with 100 hanging", hanging.percentile(99), "none hanging", calm.percentile(99))
	reportRate("creates by 64 clients, with 100 hanging", hanging.perSecond, "none hanging", calm.perSecond)
	reportRate("creates by 64 clients, with 100 hanging", hanging.perSecond, "no endpoints", alone.perSecond)
	reportMemory("the notify service's peak memory", mib)
	return nil
}

func eachTenant(do func(i int) error) error {
	var group errgroup.Group
	group.SetLimit(8)
	for i := range manyTenants {
		group.Go(func() error { return do(i) })
	}
	return group.Wait()
}

func (p pushRun) write(ctx context.Context, tenant int) error {
	const order = `{"currency":"GBP","items":[{"sku":"A","quantity":2,"unitPrice":"2.55"}]}`
	return fetch(ctx, http.MethodPost, p.orders.url+"/v1/orders", p.keys[tenant], []byte(order), nil)
}

// measure gives the ages of the events at a steady rate of writes, and then the highest rate of writes.
func (p pushRun) measure(ctx context.Context) (outcome, error) {
	toOthers := func(writes int) int { return writes - writes/hangingShare }
	// After this every endpoint has had a request, so all that can hang do.
	if err := eachTenant(func(i int) error { return p.write(ctx, i) }); err != nil {
		return outcome{}, fmt.Errorf("warm up: %w", err)
	}
	if _, err := p.receiver.take(ctx, toOthers(manyTenants)); err != nil {
		return outcome{}, fmt.Errorf("warm up: %w", err)
	}
	// This runs three times as long as usual, to include the moment when the hanging requests time out.
	writes := 3 * max(1, int(p.Duration.Seconds())) * tenantWrites
	if _, err := writeSteadily(ctx, p.orders, p.keys, tenantWrites, writes); err != nil {
		return outcome{}, err
	}
	ages, err := p.receiver.take(ctx, toOthers(writes))
	if err != nil {
		return outcome{}, err
	}
	flatOut, err := p.writeFlatOut(ctx)
	if err != nil {
		return outcome{}, err
	}
	_, err = p.receiver.take(ctx, flatOut.toOthers)
	return outcome{latencies: ages, perSecond: flatOut.perSecond}, err
}

// writeRate is a rate of writes, and how many of them were by the tenants whose receivers never hang.
type writeRate struct {
	perSecond float64
	toOthers  int
}

func (p pushRun) writeFlatOut(ctx context.Context) (rate writeRate, err error) {
	const clients = 64
	var toOthers [clients]int
	written, err := load(ctx, clients, p.Duration, func(ctx context.Context, client int) error {
		tenant := rand.N(manyTenants)
		if !canHang(tenant) {
			toOthers[client]++
		}
		return p.write(ctx, tenant)
	})
	for _, count := range toOthers {
		rate.toOthers += count
	}
	rate.perSecond = written.perSecond
	return rate, err
}
