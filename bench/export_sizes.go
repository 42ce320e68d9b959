package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

const (
	smallExportOrders = 100
	smallExportRuns   = 21
	largeOrderItems   = 1100
	// ordersPerLargeOrder is how many sample orders have the bytes of one large order.
	ordersPerLargeOrder = 125
	largeOrderBatch     = 100
)

func init() {
	scenarios["export-incremental"] = scenario{
		about: "an export of the 1% of orders that changed, beside a full one",
		run:   runIncrementalExport,
	}
	scenarios["export-small"] = scenario{
		about: "an export of 100 orders, POST to COMPLETED",
		run:   runSmallExport,
	}
	scenarios["export-large-orders"] = scenario{
		about: "the export service's memory on orders of 1,100 items",
		run:   runLargeOrderExport,
	}
}

func runIncrementalExport(ctx context.Context, r *rig) error {
	d, err := r.seeded(ctx)
	if err != nil {
		return err
	}
	since, changed, err := changeEveryHundredth(ctx, d)
	if err != nil {
		return err
	}
	full, err := medianExport(ctx, d, contract.ExportRequest{}, r.Orders)
	if err != nil {
		return err
	}
	incremental, err := medianExport(ctx, d, contract.ExportRequest{Since: since}, changed)
	if err == nil {
		reportWithin(fmt.Sprint(changed, " changed orders"), incremental.took, "all", full.took)
	}
	return err
}

// changeEveryHundredth changes orders all over the collection, and returns the cursor from before that.
func changeEveryHundredth(ctx context.Context, d *deployment) (since string, changed int, err error) {
	orders, err := d.serve(ctx, "orders")
	if err != nil {
		return "", 0, err
	}
	defer orders.stop()
	head, err := orders.sdk.OrderDigest(ctx)
	if err != nil {
		return "", 0, err
	}
	var writers errgroup.Group
	writers.SetLimit(32)
	seen, patch := 0, client.OrderPatch{Note: client.Set("Changed after " + head.FeedCursor)}
	onlyIDs := client.OrderQuery{Paging: client.Paging{Limit: contract.MaxPageLimit}, Fields: []string{"id"}}
	for order, err := range orders.sdk.Orders(ctx, onlyIDs) {
		if err != nil {
			return "", 0, err
		}
		seen++
		if seen%100 == 0 {
			writers.Go(func() error {
				_, err := orders.sdk.PatchOrder(ctx, order.ID, patch)
				return err
			})
		}
	}
	if err := writers.Wait(); err != nil {
		return "", 0, err
	}
	return head.FeedCursor, seen / 100, d.flushToDisk(ctx)
}

func runSmallExport(ctx context.Context, r *rig) error {
	_, all, err := serving(ctx, r.empty, "all")
	if err != nil {
		return err
	}
	if err := seed(ctx, all.sdk, smallExportOrders); err != nil {
		return err
	}
	var times latencies
	for range smallExportRuns {
		run, err := timeExport(ctx, all.sdk, contract.ExportRequest{}, smallExportOrders)
		if err != nil {
			return err
		}
		times = append(times, run.took)
	}
	reportFigure("100 orders", "median %s; slowest of %d %s",
		short(times.percentile(50)), len(times), short(times.percentile(100)))
	return nil
}

func runLargeOrderExport(ctx context.Context, r *rig) error {
	d, orders, err := serving(ctx, r.empty, "orders")
	if err != nil {
		return err
	}
	count, random := 0, rand.New(rand.NewPCG(1, 0))
	for ; count < r.Orders/ordersPerLargeOrder; count += largeOrderBatch {
		if _, err := orders.sdk.CreateOrders(ctx, largeOrders(random)); err != nil {
			return err
		}
	}
	orders.stop()
	for _, request := range []contract.ExportRequest{
		{Format: contract.FormatJSONL, Compression: contract.CompressionGzip},
		{Format: contract.FormatCSV, Compression: contract.CompressionNone},
		{Format: contract.FormatParquet, Compression: contract.CompressionGzip},
	} {
		run, err := medianExport(ctx, d, request, count)
		if err != nil {
			return err
		}
		what := fmt.Sprintf("%d orders as %s, %s, in %s", count, request.Format, request.Compression, short(run.took))
		reportMemory(what, run.mib)
	}
	return nil
}

func largeOrders(random *rand.Rand) []contract.Order {
	enlarge := func(order *contract.Order) { withItems(random, order, largeOrderItems) }
	return slices.Concat(slices.Collect(sampleBatches(random.Uint64(), largeOrderBatch, enlarge))...)
}
