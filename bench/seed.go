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
	skipped := present/contract.MaxBatchOrders - 100*seedBatches
	group, seeding := errgroup.WithContext(ctx)
	group.SetLimit(seedBatches)
	for batch := range sampleBatches(1, count, numbered()) {
		skipped--
		if skipped >= 0 {
			continue
		}
		if seeding.Err() != nil {
			break
		}
		group.Go(func() error {
			_, err := sdk.CreateOrders(seeding, batch)
			return err
		})
	}
	if err := group.Wait(); err != nil {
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
	ids, next := make([]string, count), 0
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(seedBatches)
	for batch := range sampleBatches(1, count, reshape) {
		if ctx.Err() != nil {
			break
		}
		own := ids[next:]
		next += len(batch)
		group.Go(func() error {
			created, err := sdk.CreateOrders(ctx, batch)
			for i, result := range created.Results {
				own[i] = result.ID
				if result.Error != nil {
					return result.Error
				}
			}
			return err
		})
	}
	return ids, group.Wait()
}
