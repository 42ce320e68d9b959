package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/orderfeed/orderfeed/internal/api/apikeys"
	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

const (
	ordersOfACustomer = 20
	queuedErasures    = 100
)

func init() {
	scenarios["erasure"] = scenario{
		about: "erasing one customer and a hundred, beside a full export, and pages meanwhile",
		run:   runErasure,
	}
}

// runErasure seeds orders of its own, as erasing would spoil the shared ones.
func runErasure(ctx context.Context, r *rig) error {
	d, err := r.empty(ctx)
	if err != nil {
		return err
	}
	d.key, err = apikeys.New(d.db).Create(ctx, tenant, contract.Scopes...)
	if err != nil {
		return err
	}
	all, err := d.serve(ctx, "all")
	if err != nil {
		return err
	}
	// Each customer's orders are spread over the whole history, and so over all of the stream's files.
	customers, seeded := &erasedCustomers{sdk: all.sdk, count: r.Orders / ordersOfACustomer}, 0
	_, err = seedWith(ctx, all.sdk, r.Orders, func(order *contract.Order) {
		order.CustomerID = fmt.Sprint("customer-", seeded%customers.count)
		seeded++
	})
	if err != nil {
		return err
	}
	// The first erasure also waits until the relay has caught up.
	if err := errors.Join(customers.erase(ctx, 1), d.flushToDisk(ctx)); err != nil {
		return err
	}

	var exports, singles latencies
	for range rounds {
		export, err := timeExport(ctx, all.sdk, contract.ExportRequest{}, r.Orders)
		if err != nil {
			return err
		}
		single, err := timed(func() error { return customers.erase(ctx, 1) })
		if err != nil {
			return err
		}
		exports, singles = append(exports, export.took), append(singles, single)
	}
	reportWithin("one customer of 20 orders", singles.percentile(50), "a full export", exports.percentile(50))
	queued, err := timed(func() error { return customers.erase(ctx, queuedErasures) })
	if err != nil {
		return err
	}
	reportWithin("100 queued erasures", queued, "a full export", exports.percentile(50))

	pages := func() (outcome, error) { return walkPages(ctx, d, all, "", 1, r.Duration/rounds) }
	eraseOne := func() error { return customers.erase(ctx, 1) }
	sums, err := alternate(func() (outcome, error) { return whileRepeating(eraseOne, pages) }, pages)
	if err != nil {
		return err
	}
	reportWithin("pages of 100 while erasing, p99", sums[0].percentile(99), "idle", sums[1].percentile(99))
	return nil
}

// erasedCustomers erases each customer once.
type erasedCustomers struct {
	sdk         *client.Client
	count, done int
}

// erase queues erasures of the next customers, and waits until all are completed.
func (c *erasedCustomers) erase(ctx context.Context, customers int) error {
	if c.done+customers > c.count {
		return errors.New("no customer is left to erase; give more --orders")
	}
	var ids []string
	for range customers {
		accepted, err := c.sdk.CreateErasure(ctx, contract.ErasureRequest{CustomerID: fmt.Sprint("customer-", c.done)})
		if err != nil {
			return err
		}
		ids = append(ids, accepted.ID)
		c.done++
	}
	for _, id := range slices.Backward(ids) {
		if err := c.await(ctx, id); err != nil {
			return err
		}
	}
	return nil
}

// await polls at a steady rate. The SDK's own wait slows down, which would add to the time.
func (c *erasedCustomers) await(ctx context.Context, id string) error {
	for {
		erasure, err := c.sdk.GetErasure(ctx, id)
		switch {
		case err != nil:
			return err
		case erasure.Status != contract.ErasureCompleted:
			background.Sleep(ctx, 20*time.Millisecond)
		case erasure.OrderCount < ordersOfACustomer:
			return fmt.Errorf("an erasure covered %d orders, not %d", erasure.OrderCount, ordersOfACustomer)
		default:
			return nil
		}
	}
}
