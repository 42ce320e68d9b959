package admission

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// fill takes single units for the tenant until it is refused, and returns how many it got.
func fill(ticket *Ticket, resource Resource, unit int64) (taken int64) {
	for ticket.TakeNow(resource, unit) == nil {
		taken += unit
	}
	return taken
}

func TestATenantGetsItsShareAndManyTenantsLeaveRoomForAnother(t *testing.T) {
	control := NewControl()
	total := fill(control.NewTicket("first"), Memory, mib)
	if total != limits[Memory].share {
		t.Errorf("one tenant got %d bytes", total)
	}
	for i := range 4 {
		total += fill(control.NewTicket(fmt.Sprint("busy", i)), Memory, mib)
	}
	if total > limits[Memory].total {
		t.Errorf("five tenants got %d bytes", total)
	}
	if err := control.NewTicket("quiet").TakeNow(Memory, OrderBytes); err != nil {
		t.Error(err)
	}
}

func TestOneRequestWaitsOnlySoLongInAll(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		control := NewControl()
		bodies := control.NewTicket("shop")
		fill(bodies, Bodies, mib)
		fill(control.NewTicket("shop"), Memory, mib)
		time.AfterFunc(MaxWait/2, bodies.Close)

		ticket, started := control.NewTicket("shop"), time.Now()
		if err := ticket.Take(t.Context(), Bodies, mib); err != nil {
			t.Fatal(err)
		}
		err := ticket.Take(t.Context(), Memory, mib)
		if !contract.HasCode(err, contract.CodeRateLimited) || time.Since(started) != MaxWait {
			t.Errorf("got %v after %s on the test's clock", err, time.Since(started))
		}
	})
}

func TestSmallWorkWaitsBehindLargeWorkUntilThatLeaves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		control := NewControl()
		control.NewTicket("shop").Set(Memory, limits[Memory].share-mib)
		ctx, leave := context.WithCancel(t.Context())
		large, small := make(chan error, 1), make(chan error, 1)
		go func() { large <- control.NewTicket("shop").Take(ctx, Memory, 2*mib) }()
		synctest.Wait()
		go func() { small <- control.NewTicket("shop").Take(t.Context(), Memory, mib) }()
		synctest.Wait()
		if len(small) > 0 {
			t.Fatal("the small work went first")
		}
		leave()
		if largeErr, smallErr := <-large, <-small; !errors.Is(largeErr, context.Canceled) || smallErr != nil {
			t.Errorf("the large work got %v, and the small work %v", largeErr, smallErr)
		}
	})
}

func TestSlowQueriesLeaveProcessorsFreeOnlyWhileAnotherTenantIsActive(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		control := NewControl()
		control.NewTicket("other")
		ticket := control.NewTicket("shop")
		if got := fill(ticket, SlowQueries, 1); got != min(limits[SlowQueries].share, processorShare()) {
			t.Errorf("beside another tenant it got %d", got)
		}
		ticket.Close()
		time.Sleep(activePeriod)
		if got := fill(control.NewTicket("shop"), SlowQueries, 1); got != limits[SlowQueries].share {
			t.Errorf("alone it got %d", got)
		}
	})
}

func TestAReadIsLargeWorkAfterALargeOne(t *testing.T) {
	control := NewControl()
	for _, step := range []struct {
		lastRead int
		want     int64
	}{{mib, 0}, {maxReplyBytes, 1}, {0, 1}, {mib, 0}} {
		ticket := control.NewTicket("shop")
		ticket.NoteRead(step.lastRead)
		if err := ticket.BeginRead(t.Context(), 1000); err != nil || ticket.held[LargeWork] != step.want {
			t.Errorf("after a read of %d bytes it holds %v, with the error %v", step.lastRead, ticket.held, err)
		}
		ticket.Close()
	}
}

func TestRandomWorkNeverPassesTheLimitsAndGivesAllBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		control := NewControl()
		var total, granted, refused atomic.Int64
		var byTenant [5]atomic.Int64
		var workers sync.WaitGroup
		for seed := range uint64(200) {
			workers.Go(func() {
				random := rand.New(rand.NewPCG(seed, 0))
				for range 20 {
					tenant, amount := random.IntN(len(byTenant)), 1+random.Int64N(40*mib)
					ticket := control.NewTicket(fmt.Sprint(tenant))
					if ticket.Take(t.Context(), Memory, amount) != nil {
						refused.Add(1)
						continue
					}
					granted.Add(1)
					own, all := byTenant[tenant].Add(amount), total.Add(amount)
					if own > limits[Memory].share || all > limits[Memory].total {
						t.Errorf("a tenant holds %d of %d", own, all)
					}
					time.Sleep(time.Duration(random.IntN(4)) * MaxWait / 10)
					byTenant[tenant].Add(-amount)
					total.Add(-amount)
					ticket.Close()
				}
			})
		}
		workers.Wait()
		pool := control.pools[Memory]
		if pool.used != 0 || len(pool.held) > 0 || len(pool.waiting) > 0 || granted.Load() == 0 || refused.Load() == 0 {
			t.Errorf("after %d grants and %d refusals, %v is held and %v waits", granted.Load(), refused.Load(), pool.held, pool.waiting)
		}
	})
}
