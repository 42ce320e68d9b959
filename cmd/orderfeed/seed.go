package main

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/importer"
	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/terminal"
	"github.com/orderfeed/orderfeed/internal/order/sample"
	"github.com/orderfeed/orderfeed/pkg/client"
)

type seedCommand struct {
	Count uint32 `required:"" placeholder:"N" help:"How many orders to create."`
	Seed  uint64 `default:"1" help:"The same seed gives the same orders, apart from their ids."`

	Connection `embed:""`
}

type seedResult struct {
	Created int64 `json:"created"`
}

func (*seedCommand) Help() string {
	return `Each run adds its orders to those already there. Example:

	orderfeed seed --count 100000`
}

func (c *seedCommand) Run(ctx context.Context, api *client.Client, out *terminal.Terminal) error {
	began, bar := time.Now(), out.Bar("Seeding")
	var created atomic.Int64
	group, sending := errgroup.WithContext(ctx)
	group.SetLimit(importer.BatchesInFlight)
	for orders := range sample.Batches(c.Seed, int(c.Count)) {
		if sending.Err() != nil {
			break
		}
		group.Go(func() error {
			batch, err := api.CreateOrders(sending, orders)
			for _, result := range batch.Results {
				if result.Error != nil {
					return result.Error
				}
			}
			done := created.Add(int64(len(batch.Results)))
			bar.Set(done, int64(c.Count), fmt.Sprint(done, " orders"))
			return err
		})
	}
	err := cmp.Or(group.Wait(), ctx.Err())
	bar.Close()
	if err != nil {
		return fmt.Errorf("after %d orders: %w", created.Load(), err)
	}
	return out.Result(seedResult{created.Load()}, "Created %s in %s.", counted(created.Load(), "order"), since(began))
}
