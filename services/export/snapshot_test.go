package export_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/orderfeed/orderfeed/app"
	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/storage/objectstore"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func TestAnExportHoldsTheBytesOfTheListThroughEitherDriverAndEachCompression(t *testing.T) {
	t.Parallel()
	for _, driver := range []string{objectstore.DriverAWS, objectstore.DriverMinio} {
		t.Run(driver, func(t *testing.T) {
			t.Parallel()
			d := apptest.NewDeployment(t)
			d.Config.S3.Driver, d.Config.Export.PartOrders, d.Config.Export.PartBytes = driver, 400, 50_000
			c := d.Serve(app.All).Caller("shop")
			c.Seed(900)
			want, head := listed(t, c, ""), c.Head()
			for _, compression := range []string{"gzip", "ZSTD", "none"} {
				export := run(t, c, fmt.Sprintf(`{"compression":%q}`, compression))
				wantOrders(t, export, want)
				if export.State.State != head.State || export.FeedCursor != head.FeedCursor || len(export.Parts) < 4 {
					t.Errorf("got %+v at %+v", export, head)
				}
			}
		})
	}
}

func TestCountsAroundAPartsBoundaryCompleteWithAManifest(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	// These orders are all as long, so a part is full at exactly three.
	const line = `{"id":"ord_012345678901234567890123456789","version":1,"total":"5.10"}` + "\n"
	d.Config.Export.PartBytes = 3 * len(line)
	c := d.Serve(app.All).Caller("shop")
	for count := range 8 {
		export := run(t, c, `{"compression":"none","fields":["total"]}`)
		wantOrders(t, export, listed(t, c, "&fields=total"))
		parts := (count + 2) / 3
		if export.Progress != (contract.ExportProgress{PartsDone: parts, PartsTotal: parts, Records: int64(count)}) {
			t.Errorf("%d orders: got %+v", count, export.Progress)
		}
		deleteExport(c, export.ID)
		c.Create()
	}
}

func TestFiltersAndFieldsSelectWhatTheListDoes(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	d.Config.Export.PartOrders = 200
	c := d.Serve(app.All).Caller("shop")
	c.Seed(500)
	c.Create(`"customerId":"ada"`)
	for body, query := range map[string]string{
		`{"filter":{"status":"paid, Shipped"}}`:                                 "&status=PAID,SHIPPED",
		`{"filter":{"status":["PAID","cancelled"]},"fields":["total","items"]}`: "&status=PAID,CANCELLED&fields=total,items",
		`{"filter":{"customerId":"ada"}}`:                                       "&customerId=ada",
		`{"filter":{"customerId":"nobody"}}`:                                    "&customerId=nobody",

		`{"filter":{"fromDate":"2024-01-01T01:10:00+01:00","toDate":"2024-01-01"}}`: "&fromDate=2024-01-01T00:10:00Z" +
			"&toDate=2024-01-02T00:00:00Z",
		`{"filter":{"fromDate":"2024-01-01","toDate":"2024-01-01T00:20:00Z"},"format":null}`: "&toDate=2024-01-01T00:20:00Z",
	} {
		export := run(t, c, body)
		wantOrders(t, export, listed(t, c, query))
		if export.State.Count != 501 || *export.RecordCount == 501 {
			t.Errorf("%s: got %d of %d orders", body, *export.RecordCount, export.State.Count)
		}
	}
}

func TestAnExportPlusTheChangesSinceItEqualsAnyLaterState(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	d.Config.Export.PartOrders, d.Config.Export.PartBytes = 160, 5000
	c := d.Serve(app.All).Caller("shop")
	type state struct {
		cursor string
		orders records
	}
	random, states := rand.New(rand.NewPCG(1, 2)), []state{{c.Head().FeedCursor, records{}}}
	live := c.Seed(60)
	for step := range 41 {
		if step%20 == 0 {
			states = append(states, state{c.Head().FeedCursor, listed(t, c, "")})
		}
		live = mutate(c, random, live)
	}
	for i, to := range states {
		wantOrders(t, run(t, c, fmt.Sprintf(`{"asOf":%q}`, to.cursor)), to.orders)
		for _, from := range states[:i+1] {
			changed, deleted := contents(t, run(t, c, fmt.Sprintf(`{"since":%q,"asOf":%q}`, from.cursor, to.cursor)))
			replica := maps.Clone(from.orders)
			for id, order := range changed {
				if replica[id] == order {
					t.Fatalf("%s did not change", id)
				}
				replica[id] = order
			}
			for id := range deleted {
				delete(replica, id)
			}
			wantRecords(t, replica, to.orders)
		}
	}
}

// mutate creates, changes or deletes one order, and returns the ids of those that are left.
func mutate(c *apptest.Caller, random *rand.Rand, live []string) []string {
	switch i := random.IntN(len(live)); random.IntN(4) {
	case 0:
		return append(live, c.Create().ID)
	case 1:
		remove(c, live[i])
		return slices.Delete(live, i, i+1)
	default:
		annotate(c, live[i], fmt.Sprint(random.Int64()))
		return live
	}
}

func TestAnExportDuringWritesPlusTheFeedFromItsCursorEqualsAFinalSnapshot(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	d.Config.Export.PartOrders = 100
	c := d.Serve(app.All).Caller("shop")
	var writers sync.WaitGroup
	var writes atomic.Int64
	writing, stop := context.WithCancel(t.Context())
	defer writers.Wait()
	defer stop()
	for own := range slices.Chunk(c.Seed(1200), 400) {
		writers.Go(func() {
			for random := rand.New(rand.NewPCG(uint64(writes.Add(1)), 0)); writing.Err() == nil; writes.Add(1) {
				own = mutate(c, random, own)
			}
		})
	}
	teststack.Eventually(t, "the first writes", func() bool { return writes.Load() > 20 })
	export := run(t, c, "")
	teststack.Eventually(t, "writes after the snapshot", func() bool { return c.Head().Sequence > export.Sequence+20 })
	stop()
	writers.Wait()

	replica, _ := contents(t, export)
	for cursor, more := export.FeedCursor, true; more; {
		page := apptest.Decode[contract.Page[struct{ Data json.RawMessage }]](
			c.Get("/v1/changes?limit=1000&cursor=" + cursor).Want(http.StatusOK))
		for _, event := range page.Items {
			order := parse[contract.Order](t, event.Data)
			if held := parse[contract.Order](t, []byte(cmp.Or(replica[order.ID], "{}"))); order.Version != held.Version+1 {
				t.Fatalf("the feed has version %d of %s after version %d", order.Version, order.ID, held.Version)
			}
			replica[order.ID] = string(event.Data)
			if order.Deleted {
				delete(replica, order.ID)
			}
		}
		cursor, more = *page.Page.NextCursor, page.Page.HasMore
	}
	wantOrders(t, run(t, c, ""), replica)
}
