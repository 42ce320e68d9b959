package main

import (
	"context"
	"crypto/rand"
	"fmt"
	mathrand "math/rand/v2"

	"golang.org/x/sync/errgroup"

	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// recentShare is the newest part of a shop's orders that still changes. Of two years' orders, it is five weeks'.
const recentShare = 0.05

func init() {
	scenarios["export-repeat"] = scenario{
		about: "an export again after 1% of the orders changed, beside mongodump and a first export",
		run:   runRepeatExport,
	}
}

// changePattern picks the place of an order to change, from 0 for the newest to 1 for the oldest.
type changePattern func(*mathrand.Rand) float64

// recentOrders picks half of its orders from the newest 0.6%, and none beyond recentShare.
func recentOrders(random *mathrand.Rand) float64 {
	x := random.Float64()
	return recentShare * x * x * x
}

func runRepeatExport(ctx context.Context, r *rig) error {
	d, err := r.seeded(ctx)
	if err != nil {
		return err
	}
	first, err := medianExport(ctx, d, contract.ExportRequest{}, r.Orders)
	if err != nil {
		return err
	}
	dump, err := medianDump(ctx, d)
	if err != nil {
		return err
	}
	recent, err := medianRepeat(ctx, d, r.Orders/100, recentOrders)
	if err != nil {
		return err
	}
	reportSpeedUp(fmt.Sprintf("1%% changed, among the newest 5%%: %s", recent.reuse()), recent.took, "bare mongodump", dump)
	reportMemory("the export service's peak, with the first export", recent.mib)
	unchanged, err := medianRepeat(ctx, d, 0, nil)
	if err != nil {
		return err
	}
	reportSpeedUp("nothing changed: "+unchanged.reuse(), unchanged.took, "bare mongodump", dump)
	spread, err := medianRepeat(ctx, d, r.Orders/100, (*mathrand.Rand).Float64)
	if err != nil {
		return err
	}
	reportWithin("1% changed, of any age: "+spread.reuse(), spread.took, "a first export", first.took)
	reportWithin("a first export", first.took, "bare mongodump", dump)
	return nil
}

func (r exportRun) reuse() string { return fmt.Sprintf("%d of %d parts reused", r.reused, r.parts) }

// medianRepeat makes an export, and then in each round changes some orders and times the export again.
func medianRepeat(ctx context.Context, d *deployment, changes int, pattern changePattern) (exportRun, error) {
	round := 0
	return medianOnNewProcesses(ctx, d, func(sdk *client.Client) (exportRun, error) {
		round++
		export := func() (exportRun, error) { return timeKeptExport(ctx, sdk, contract.ExportRequest{}, d.rig.Orders) }
		if round == 1 {
			if _, err := export(); err != nil {
				return exportRun{}, err
			}
		}
		if err := changeOrders(ctx, d, changes, pattern); err != nil {
			return exportRun{}, err
		}
		run, err := export()
		if err != nil {
			return run, err
		}
		// The next round needs only this export, and the next scenario none.
		base := run.id
		if round == rounds {
			base = ""
		}
		return run, deleteExports(ctx, sdk, base)
	})
}

// changeOrders changes that many different orders.
func changeOrders(ctx context.Context, d *deployment, count int, pattern changePattern) error {
	if count == 0 {
		return nil
	}
	places, random := map[int]bool{}, mathrand.New(mathrand.NewPCG(1, 0))
	for len(places) < count {
		places[int(pattern(random)*float64(d.rig.Orders))] = true
	}
	orders, err := d.serve(ctx, "orders")
	if err != nil {
		return err
	}
	defer orders.stop()
	var writers errgroup.Group
	writers.SetLimit(32)
	place, patch := 0, client.OrderPatch{Note: client.Set("Changed " + rand.Text())}
	newestFirst := client.OrderQuery{Paging: client.Paging{Limit: contract.MaxPageLimit}, Sort: "-createdAt", Fields: []string{"id"}}
	for order, err := range orders.sdk.Orders(ctx, newestFirst) {
		if err != nil {
			return err
		}
		if places[place] {
			writers.Go(func() error {
				_, err := orders.sdk.PatchOrder(ctx, order.ID, patch)
				return err
			})
			count--
		}
		if count == 0 {
			break
		}
		place++
	}
	if err := writers.Wait(); err != nil {
		return err
	}
	return d.flushToDisk(ctx)
}
