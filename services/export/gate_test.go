package export_test

import (
	"bytes"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/storage/objectstore"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// gate stands between servers and the S3 server, and holds the uploads of tenant shop until the test lets them pass.
type gate struct {
	t       *testing.T
	permits chan struct{}
	// open lets every upload pass from now on.
	open    func()
	waiting atomic.Int64
}

// newGate puts a gate before the servers that the deployment starts from now on. Links and storedKeys bypass it.
func newGate(t *testing.T, d *apptest.Deployment) *gate {
	if d.Config.S3.PublicEndpoint == "" {
		d.Config.S3.PublicEndpoint = d.Config.S3.Endpoint
	}
	target, err := url.Parse(d.Config.S3.PublicEndpoint)
	apptest.Must(t, err)
	g := &gate{t: t, permits: make(chan struct{}, 100)}
	g.open = sync.OnceFunc(func() { close(g.permits) })
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPut && strings.Contains(r.URL.Path, "/shop/") {
			body, _ := io.ReadAll(r.Body)
			r.Body = io.NopCloser(bytes.NewReader(body))
			g.waiting.Add(1)
			defer g.waiting.Add(-1)
			select {
			case <-g.permits:
			case <-r.Context().Done():
				return
			}
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	d.Config.S3.Endpoint = server.URL
	return g
}

func (g *gate) allow(uploads int) {
	for range uploads {
		g.permits <- struct{}{}
	}
}

func (g *gate) awaitUploads(count int64) {
	g.t.Helper()
	teststack.Eventually(g.t, "uploads at the gate", func() bool { return g.waiting.Load() == count })
}

func awaitParts(t *testing.T, c *apptest.Caller, id string, count int) (export contract.Export) {
	t.Helper()
	teststack.Eventually(t, "ready parts", func() bool {
		export = get(c, id)
		return export.Progress.PartsDone >= count
	})
	return export
}

func bucketOf(t *testing.T, d *apptest.Deployment) objectstore.Store {
	config := d.Config.S3
	if config.PublicEndpoint != "" {
		config.Endpoint = config.PublicEndpoint
	}
	bucket, err := objectstore.Open(t.Context(), config)
	apptest.Must(t, err)
	return bucket
}

func storedKeys(t *testing.T, d *apptest.Deployment) []string {
	keys, err := bucketOf(t, d).List(t.Context(), "")
	apptest.Must(t, err)
	slices.Sort(keys)
	return keys
}

func awaitObjects(t *testing.T, d *apptest.Deployment, count int) {
	t.Helper()
	teststack.Eventually(t, "the sweep", func() bool { return len(storedKeys(t, d)) == count })
}
