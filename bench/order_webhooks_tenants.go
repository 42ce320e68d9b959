package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"

	"golang.org/x/sync/errgroup"
)

// hangingTenants is how many of manyTenants have a receiver that can hang.
const hangingTenants = 100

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
		return err
	})
	if err != nil {
		return err
	}
	if _, err := writeSteadily(ctx, orders, run.keys, manyTenants/2, manyTenants); err != nil {
		return fmt.Errorf("warm up: %w", err)
	}
	alone, err := run.writeFlatOut(ctx)
	if err != nil {
		return err
	}
	err = eachTenant(func(i int) error {
		path := "/timed"
		if i < hangingTenants {
			path = "/hang"
		}
		_, err := subscribe(ctx, notify, run.keys[i], run.receiver.url+path, "")
		return err
	})
	if err != nil {
		return err
	}
	if _, err := run.writeSeconds(ctx, 2); err != nil {
		return fmt.Errorf("warm up: %w", err)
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

// measure gives the ages of the events at 1,000 writes a second, and then the highest rate of writes.
func (p pushRun) measure(ctx context.Context) (outcome, error) {
	ages, err := p.writeSeconds(ctx, max(1, int(p.Duration.Seconds())))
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

// writeSeconds has each tenant write once a second.
func (p pushRun) writeSeconds(ctx context.Context, seconds int) (latencies, error) {
	return writeAndReceive(ctx, p.orders, p.receiver, p.keys, seconds*manyTenants, seconds*(manyTenants-hangingTenants))
}

// writeRate is a rate of writes, and how many of them were by the tenants whose receivers never hang.
type writeRate struct {
	perSecond float64
	toOthers  int
}

func (p pushRun) writeFlatOut(ctx context.Context) (rate writeRate, err error) {
	const clients, order = 64, `{"currency":"GBP","items":[{"sku":"A","quantity":2,"unitPrice":"2.55"}]}`
	var toOthers [clients]int
	written, err := load(ctx, clients, p.Duration, func(ctx context.Context, client int) error {
		shop := rand.N(manyTenants)
		if shop >= hangingTenants {
			toOthers[client]++
		}
		return fetch(ctx, http.MethodPost, p.orders.url+"/v1/orders", p.keys[shop], []byte(order), nil)
	})
	for _, count := range toOthers {
		rate.toOthers += count
	}
	rate.perSecond = written.perSecond
	return rate, err
}
