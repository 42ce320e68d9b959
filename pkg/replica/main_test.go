package replica_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/orderfeed/orderfeed/app"
	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/replica"
	"github.com/orderfeed/orderfeed/pkg/replica/sqlite"
)

func TestMain(m *testing.M) {
	if path := os.Getenv(followerVariable); path != "" {
		fmt.Fprintln(os.Stderr, followUntilKilled(path))
		os.Exit(1)
	}
	apptest.Main(m)
}

// mirror is a server and a replica of it.
type mirror struct {
	*apptest.Caller
	t    *testing.T
	path string
	// reader is a user's own connection to the replica.
	reader *sql.DB
	// key is the replica's, and sdk uses it.
	key string
	sdk *client.Client
}

func newMirror(t *testing.T, c *apptest.Caller) *mirror {
	t.Helper()
	m := &mirror{Caller: c, t: t, path: filepath.Join(t.TempDir(), "orders.db"), key: c.Key, sdk: c.SDK}
	target, err := sqlite.Open(t.Context(), m.path)
	apptest.Must(t, err)
	apptest.Must(t, target.Close())
	m.reader, err = sql.Open("sqlite", m.path+"?_pragma=busy_timeout(60000)")
	apptest.Must(t, err)
	t.Cleanup(func() { m.reader.Close() })
	return m.through(passOn)
}

func start(t *testing.T) *mirror {
	t.Helper()
	t.Parallel()
	d := apptest.NewDeployment(t)
	d.Config.Export.PartOrders = 100
	return newMirror(t, d.Serve(app.All).Caller("shop"))
}

// withoutExports gives the replica a key that can only read orders.
func (m *mirror) withoutExports() *mirror {
	m.key = m.Server.Caller(m.Tenant, contract.ScopeOrdersRead).Key
	return m.through(passOn)
}

// eachSnapshot runs a test on a replica that loads exports, and on one that walks.
func eachSnapshot(t *testing.T, test func(*testing.T, *mirror)) {
	t.Parallel()
	t.Run("export", func(t *testing.T) { test(t, start(t)) })
	t.Run("walk", func(t *testing.T) { test(t, start(t).withoutExports()) })
}

// network stands between the replica and the servers.
type network func(*http.Request) (*http.Response, error)

func (n network) RoundTrip(r *http.Request) (*http.Response, error) { return n(r) }

func passOn(r *http.Request) (*http.Response, error) { return http.DefaultTransport.RoundTrip(r) }

func (m *mirror) through(faulty network) *mirror {
	var err error
	m.sdk, err = client.New(m.URL, m.key, client.WithHTTPClient(&http.Client{Transport: faulty}))
	apptest.Must(m.t, err)
	return m
}

func answer[Body any](status int, body Body) (*http.Response, error) {
	text, err := json.Marshal(body)
	return &http.Response{StatusCode: status, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(string(text)))}, err
}

func refuse(code contract.Code) (*http.Response, error) {
	return answer(code.HTTPStatus(), contract.Errorf(code, "as the test wishes"))
}

// editingFeed alters each page of the feed.
func editingFeed(edit func(*http.Request, *contract.Page[contract.Event])) network {
	return func(r *http.Request) (*http.Response, error) {
		response, err := passOn(r)
		if err != nil || r.URL.Path != "/v1/changes" || response.StatusCode != http.StatusOK {
			return response, err
		}
		defer response.Body.Close()
		var page contract.Page[contract.Event]
		if err := json.NewDecoder(response.Body).Decode(&page); err != nil {
			return nil, err
		}
		edit(r, &page)
		return answer(http.StatusOK, page)
	}
}

func (m *mirror) try(ctx context.Context, options replica.Options) (replica.Run, error) {
	target, err := sqlite.Open(ctx, m.path)
	if err != nil {
		return replica.Run{}, err
	}
	defer target.Close()
	return replica.Sync(ctx, m.sdk, target, options)
}

// sync makes a run that must succeed and leave the replica equal to the server.
func (m *mirror) sync(options replica.Options) replica.Run {
	m.t.Helper()
	run, err := m.try(m.t.Context(), options)
	apptest.Must(m.t, err)
	head := m.Head()
	if run.State != head.State || run.Sequence != head.Sequence || run.LastCursor != head.FeedCursor ||
		run.Stopped != replica.StopCaughtUp {
		m.t.Fatalf("the run is %+v, and the server is at %+v", run, head)
	}
	if held, served := m.rows(), m.served(); !maps.Equal(held, served) {
		m.t.Fatalf("the replica's %d orders differ from the server's %d", len(held), len(served))
	}
	return run
}

// follow starts a follower. stop ends it and gives its result.
func (m *mirror) follow(progress func(replica.Progress)) (stop func() (replica.Run, error)) {
	ctx, cancel := context.WithCancel(m.t.Context())
	var run replica.Run
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		run, err = m.try(ctx, replica.Options{Follow: true, Progress: progress})
	}()
	m.t.Cleanup(func() { <-done })
	return func() (replica.Run, error) {
		cancel()
		<-done
		return run, err
	}
}

func (m *mirror) awaitEqual() {
	m.t.Helper()
	served := m.served()
	teststack.Eventually(m.t, "the replica to equal the server", func() bool { return maps.Equal(m.rows(), served) })
}

// rows and served map "ID:VERSION" to an order's bytes.
func (m *mirror) rows() map[string]string {
	m.t.Helper()
	rows, err := m.reader.Query("SELECT id || ':' || version, data FROM orders WHERE typeof(data) = 'text'")
	apptest.Must(m.t, err)
	defer rows.Close()
	held := map[string]string{}
	for rows.Next() {
		var key, data string
		apptest.Must(m.t, rows.Scan(&key, &data))
		held[key] = data
	}
	apptest.Must(m.t, rows.Err())
	return held
}

func (m *mirror) served() map[string]string {
	m.t.Helper()
	sdk, err := client.New(m.URL, m.Key)
	apptest.Must(m.t, err)
	served := map[string]string{}
	for page, err := range sdk.OrderPagesRaw(m.t.Context(), client.OrderQuery{}) {
		apptest.Must(m.t, err)
		for _, data := range page.Items {
			var order contract.Order
			apptest.Must(m.t, json.Unmarshal(data, &order))
			served[fmt.Sprint(order.ID, ":", order.Version)] = string(data)
		}
	}
	return served
}

func (m *mirror) exec(query string, args ...any) {
	m.t.Helper()
	_, err := m.reader.Exec(query, args...)
	apptest.Must(m.t, err)
}

func (m *mirror) count(from string, args ...any) (n int64) {
	m.t.Helper()
	apptest.Must(m.t, m.reader.QueryRow("SELECT count(*) FROM "+from, args...).Scan(&n))
	return n
}

func (m *mirror) note(id, note string) {
	m.t.Helper()
	_, err := m.SDK.PatchOrder(m.t.Context(), id, client.OrderPatch{Note: client.Set(note)})
	apptest.Must(m.t, err)
}

func (m *mirror) delete(id string) {
	m.t.Helper()
	apptest.Must(m.t, m.SDK.DeleteOrder(m.t.Context(), id))
}

func (m *mirror) resetFeed() {
	m.t.Helper()
	store, err := orderstore.Open(m.t.Context(), m.DB())
	apptest.Must(m.t, err)
	_, err = store.ResetFeed(m.t.Context())
	apptest.Must(m.t, err)
}

func wantCounts(t *testing.T, run replica.Run, want replica.Counts) {
	t.Helper()
	if run.Counts != want {
		t.Fatalf("counted %+v, want %+v, in %+v", run.Counts, want, run)
	}
}
