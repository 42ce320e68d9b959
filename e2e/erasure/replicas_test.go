package erasure_test

import (
	"context"
	"net/http"
	"path/filepath"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/replica"
	"github.com/orderfeed/orderfeed/pkg/replica/postgres"
	"github.com/orderfeed/orderfeed/pkg/replica/sqlite"
)

// copyOfOrders is a replica with the user who syncs it.
type copyOfOrders struct {
	t      *testing.T
	caller *apptest.Caller
	target replica.Target
	has    func(name string) bool
}

// newSQLite searches the raw files, while the database is open.
func newSQLite(t *testing.T, c *apptest.Caller) copyOfOrders {
	folder := t.TempDir()
	target, err := sqlite.Open(t.Context(), filepath.Join(folder, "orders.db"))
	apptest.Must(t, err)
	t.Cleanup(func() { apptest.Must(t, target.Close()) })
	return copyOfOrders{t, c, target, func(name string) bool { return inFiles(t, folder, name) }}
}

// newPostgres searches every table of the schema. Dead rows are PostgreSQL's own to remove.
func newPostgres(t *testing.T, c *apptest.Caller) copyOfOrders {
	url := teststack.PostgresURL(t)
	target, err := postgres.Open(t.Context(), url)
	apptest.Must(t, err)
	t.Cleanup(func() { apptest.Must(t, target.Close()) })
	return copyOfOrders{t, c, target, func(name string) bool {
		conn, err := pgx.Connect(t.Context(), url)
		apptest.Must(t, err)
		defer conn.Close(t.Context())
		var dump string
		apptest.Must(t, conn.QueryRow(t.Context(), `SELECT schema_to_xml(current_schema(), true, false, '')::text`).Scan(&dump))
		return has([]byte(dump), name)
	}}
}

// sync fails unless the run ends verified, with no repair and with this many snapshots.
func (r copyOfOrders) sync(what string, loads int64) replica.Run {
	r.t.Helper()
	run, err := replica.Sync(r.t.Context(), r.caller.SDK, r.target, replica.Options{Verify: true})
	if err != nil || !run.Verified || run.Loads != loads || run.Repaired != 0 {
		r.t.Fatalf("the replica that is %s: %+v, %v", what, run, err)
	}
	return run
}

// beginLoad stops a first sync once it has staged an order with the name.
func (r copyOfOrders) beginLoad(name string) {
	r.t.Helper()
	ctx, stop := context.WithCancel(r.t.Context())
	defer stop()
	var pages int64
	run, _ := replica.Sync(ctx, r.caller.SDK, r.target, replica.Options{Progress: func(p replica.Progress) {
		if p.Run.Pages > pages && r.has(name) {
			stop()
		}
		pages = p.Run.Pages
	}})
	if run.Loads != 0 || run.Pages == 0 {
		r.t.Fatalf("the load was not stopped in its middle: %+v", run)
	}
}

// beforeFeed is a network that does something before it passes on a read of the feed.
type beforeFeed func()

func (do beforeFeed) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Path == "/v1/changes" {
		do()
	}
	return http.DefaultTransport.RoundTrip(r)
}

// The replica has read the head's content digest, and then gets events that no longer add up to it.
func TestAnErasureDuringACatchUpCostsNoReload(t *testing.T) {
	t.Parallel()
	c, name := apptest.Start(t), newName()
	r := newSQLite(t, c)
	c.Create()
	r.sync("new", 1)
	create(t, c, name)

	eraseOnce := sync.OnceFunc(func() {
		started, err := c.SDK.CreateErasure(t.Context(), contract.ErasureRequest{CustomerID: name})
		if err == nil {
			_, err = c.SDK.WaitErasure(t.Context(), started.ID)
		}
		if err != nil {
			t.Error(err)
		}
	})
	sdk, err := client.New(c.URL, c.Key, client.WithHTTPClient(&http.Client{Transport: beforeFeed(eraseOnce)}))
	apptest.Must(t, err)
	r.caller = &apptest.Caller{SDK: sdk}
	if run := r.sync("catching up", 0); *run.ContentDigest != c.Head().ContentDigest {
		t.Errorf("the run is %+v", run)
	}
}
