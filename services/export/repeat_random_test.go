package export_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// randomShop changes a tenant's orders at random.
type randomShop struct {
	*apptest.Caller
	t      *testing.T
	random *rand.Rand
	// ids are those of the live orders, sorted.
	ids []string
}

func (s *randomShop) change() {
	place := s.random.IntN(len(s.ids))
	switch s.random.IntN(5) {
	case 0:
		s.ids = append(s.ids, s.Create().ID)
	case 1:
		neighbour, err := s.SDK.GetOrder(s.t.Context(), s.ids[place])
		apptest.Must(s.t, err)
		s.ids = append(s.ids, s.Create(fmt.Sprintf(`"createdAt":%q`, neighbour.CreatedAt)).ID)
	case 2:
		annotate(s.Caller, s.ids[place], fmt.Sprint(s.random.Int()))
	case 3:
		// An order that can no longer be cancelled stays as it is.
		s.Do("POST", "/v1/orders/"+s.ids[place]+"/cancellation", "")
	default:
		end := min(place+1+s.random.IntN(8), len(s.ids))
		for _, id := range s.ids[place:end] {
			remove(s.Caller, id)
		}
		s.ids = slices.Delete(s.ids, place, end)
	}
	slices.Sort(s.ids)
}

// endLeases saves the wait for a dead worker's leases. Outside a transaction, the update would itself wait behind one
// that the worker left open.
func endLeases(t *testing.T, d *apptest.Deployment) {
	t.Helper()
	apptest.Must(t, mongodb.Transact(t.Context(), d.DB(), func(ctx context.Context) error {
		_, err := d.DB().Collection("export_tasks").UpdateMany(ctx, bson.M{}, bson.M{"$unset": bson.M{"lease": ""}})
		return err
	}))
}

func TestEveryRepeatEqualsAFreshExportThroughWritesLostBasesAndKills(t *testing.T) {
	t.Parallel()
	d, random := repeatDeployment(t), rand.New(rand.NewPCG(1, 2))
	// Some parts of CSV end early, by their bytes.
	d.Config.Export.PartBytes = 40_000
	shop := &randomShop{Caller: d.Serve("orders").Caller("shop"), t: t, random: random}
	shop.ids = shop.Seed(100)
	c := shop.At(d.Serve("export"))
	requests := []string{`{}`, `{"format":"csv"}`, `{"filter":{"status":"PENDING,PAID,SHIPPED,DELIVERED"}}`}
	reused := 0
	for round := range 12 {
		for range random.IntN(3) {
			shop.change()
		}
		request := requests[round%len(requests)]
		var id string
		if round == 6 {
			c.Stop()
			doomed := d.Spawn("export")
			id = start(shop.At(doomed.Server), request).ID
			time.Sleep(time.Duration(random.IntN(40)) * time.Millisecond)
			doomed.Kill()
			endLeases(t, d)
			c = shop.At(d.Serve("export"))
		} else {
			id = start(c, request).ID
		}
		shop.change()
		if random.IntN(6) == 0 {
			for _, other := range apptest.Decode[contract.Page[contract.Export]](c.Get("/v1/exports")).Items {
				if other.ID != id && random.IntN(2) == 0 {
					deleteExport(c, other.ID)
				}
			}
		}
		export := await(t, c, id, contract.ExportCompleted)
		wantSameAsFresh(t, c, export)
		reused += export.Progress.PartsReused
	}
	if reused == 0 {
		t.Error("no part was reused")
	}
}
