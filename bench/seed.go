package main

import (
	"context"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// seedBatches is how many batches a seed has in flight.
const seedBatches = 4

// seeded returns the deployment whose one tenant has r.Orders sample orders with external ids, and no server running.
// Scenarios share it, so they may change its orders but not their number.
func (r *rig) seeded(ctx context.Context) (*deployment, error) {
	name := fmt.Sprintf("seeded_%d_%08x", r.Orders, sampleChecksum())
	// Another build may have another database format, so it gets a database of its own.
	if r.Binary != "" {
		name += fmt.Sprintf("_%08x", crc32.ChecksumIEEE([]byte(r.Binary)))
	}
	d, err := r.deploy(ctx, r.mongoURI(name), filepath.Join(r.Dir, name))
	if err != nil {
		return nil, err
	}
	if r.NoRelay {
		if err := d.nats.Stop(); err != nil {
			return nil, err
		}
	}
	server, err := d.serve(ctx, "orders")
	if err != nil {
		return nil, err
	}
	defer server.stop()
	head, err := server.sdk.OrderDigest(ctx)
	if err != nil || head.Count == int64(r.Orders) {
		return d, err
	}
	fmt.Fprintf(os.Stderr, "  seeding %d orders\n", r.Orders)
	took, err := timed(func() error { return seedRest(ctx, server.sdk, int(head.Count), r.Orders) })
	if err != nil {
		return nil, err
	}
	fmt.Fprintf(os.Stderr, "  seeded in %s\n", took.Round(time.Millisecond))
	return d, d.flushToDisk(ctx)
}

// seedRest brings a tenant that has some of the numbered sample orders up to count.
func seedRest(ctx context.Context, sdk *client.Client, present, count int) error {
	// A seed that was cut short may lack some of its last batches.
	from := (present/contract.MaxBatchOrders - 100*seedBatches) * contract.MaxBatchOrders
	// An order that is there already is refused, so only the final count tells whether all arrived.
	err := createSamples(ctx, sdk, from, count, numbered(), func(int, contract.BatchResult) error { return nil })
	if err != nil {
		return err
	}
	head, err := sdk.OrderDigest(ctx)
	if err == nil && head.Count != int64(count) {
		return fmt.Errorf("the seeded tenant has %d orders, not %d; remove the folder of --dir", head.Count, count)
	}
	return err
}

// seed creates sample orders.
func seed(ctx context.Context, sdk *client.Client, count int) error {
	_, err := seedWith(ctx, sdk, count, nil)
	return err
}

// seedWith creates sample orders, each passed through reshape if there is one, and returns their ids.
func seedWith(ctx context.Context, sdk *client.Client, count int, reshape func(*contract.Order)) ([]string, error) {
	ids := make([]string, count)
	err := createSamples(ctx, sdk, 0, count, reshape, func(place int, result contract.BatchResult) error {
		ids[place] = result.ID
		if result.Error != nil {
			return result.Error
		}
		return nil
	})
	return ids, err
}

// createSamples sends the batches of count sample orders that begin at the place from or later. It gives each order's
// place and result to check, from several goroutines.
func createSamples(
	ctx context.Context, sdk *client.Client, from, count int, reshape func(*contract.Order),
	check func(place int, result contract.BatchResult) error,
) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(seedBatches)
	next := 0
	for batch := range sampleBatches(1, count, reshape) {
		if ctx.Err() != nil {
			break
		}
		first := next
		next += len(batch)
		if first < from {
			continue
		}
		group.Go(func() error {
			created, err := sdk.CreateOrders(ctx, batch)
			for i, result := range created.Results {
				if err := check(first+i, result); err != nil {
					return err
				}
			}
			return err
		})
	}
	return group.Wait()
}
