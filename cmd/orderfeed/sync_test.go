package main

import (
	"database/sql"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/replica"
)

func TestSyncLoadsFollowsRepairsAndTellsOfRefusals(t *testing.T) {
	sh, api := connected(t)
	ids := api.Seed(30)
	recordOf := func(p *program) replica.Run { return parseLines[replica.Run](t, p.stdout.String())[0] }
	sh.start("sync", "orders.db").exits(exitUsage, "sqlite:PATH")
	equal(t, "the first run", recordOf(sh.start("sync", "sqlite:orders.db").exits(0)).State, api.Head().State)

	db, err := sql.Open("sqlite", sh.path("orders.db")+"?_pragma=busy_timeout(60000)")
	apptest.Must(t, err)
	defer db.Close()
	follower := sh.start("sync", "sqlite:orders.db", "--follow")
	follower.says("following changes")
	late := api.Create()
	teststack.Eventually(t, "the order arrives", func() bool {
		return db.QueryRow(`SELECT id FROM orders WHERE id = ?`, late.ID).Scan(new(string)) == nil
	})
	equal(t, "the follower's end", recordOf(follower.interrupt().exits(0)).Stopped, replica.StopInterrupted)

	_, err = db.Exec(`DELETE FROM orders WHERE id = ?`, ids[3])
	apptest.Must(t, err)
	sh.start("sync", "sqlite:orders.db", "--verify").exits(0).says(`"repairedIds":\["` + ids[3] + `"\]`)

	_, err = db.Exec(`CREATE TRIGGER closed BEFORE INSERT ON orders BEGIN SELECT RAISE(ABORT, 'closed'); END`)
	apptest.Must(t, err)
	refused := api.Create()
	equal(t, "refused", recordOf(sh.start("sync", "sqlite:orders.db").exits(exitRefused, refused.ID)).Refused, 1)
	follower = sh.start("sync", "sqlite:orders.db", "--follow")
	follower.says("following changes")
	follower.interrupt().exits(exitRefused, refused.ID)
}

func TestAFollowerTellsOfALongWait(t *testing.T) {
	t.Parallel()
	closed := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	t.Cleanup(closed.Close)
	follower := newShell(t, "ORDERFEED_URL="+closed.URL, "ORDERFEED_API_KEY=k").start("sync", "sqlite:orders.db", "--follow")
	follower.says(`Trying again in 1h0m1s: .*503`)
	follower.interrupt().exits(0)
}

func TestSyncKeepsPostgreSQLAndShowsNoPassword(t *testing.T) {
	sh, api := connected(t)
	api.Seed(30)
	address := teststack.PostgresURL(t)
	parsed, err := url.Parse(address)
	apptest.Must(t, err)
	password, _ := parsed.User.Password()

	synced := sh.start("sync", address, "--verify").exits(0)
	equal(t, "the content", *parseLines[replica.Run](t, synced.stdout.String())[0].ContentDigest, api.Head().ContentDigest)
	for _, p := range []*program{
		synced,
		sh.start("sync", strings.Replace(address, "/postgres?", "/missing?", 1)).exits(exitFailed, `"missing" does not exist`),
		sh.start("sync", strings.Replace(address, "postgres:", "postgress:", 1)).exits(exitUsage, "postgres://USER@HOST"),
		sh.start("sync", "sqlite:orders.db", address).exits(exitUsage, "unexpected argument postgres://"),
		sh.start("sync", "dbname=shop", "password="+password).exits(exitUsage),
	} {
		equal(t, "the password is shown", strings.Contains(p.stdout.String()+p.stderr.String(), password), false)
	}
}
