package faults

import (
	"context"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cenkalti/backoff/v5"
	"golang.org/x/sync/errgroup"

	"github.com/orderfeed/orderfeed/app/apptest"
)

var services = []string{"orders", "export", "notify"}

// fleet is two processes of each service behind a front door.
type fleet struct {
	*apptest.Deployment
	door  *httptest.Server
	slots []*slot
	// wrongAnswers are the statuses that no fault excuses, although a client would recover from them.
	wrongAnswers notebook[string]
}

// slot is the place of one process. Whoever holds it may replace the process.
type slot struct {
	sync.Mutex
	service string
	process *apptest.Process
	// address is nil while the door sends no new requests here, as after a failed health check.
	address atomic.Pointer[url.URL]
}

// startFleet starts all six processes at once, so they race to prepare the stores.
func startFleet(t *testing.T, d *apptest.Deployment) *fleet {
	t.Helper()
	f := &fleet{Deployment: d}
	transport := &http.Transport{MaxIdleConnsPerHost: 64, DisableCompression: true}
	f.door = httptest.NewServer(&httputil.ReverseProxy{
		Transport: transport, FlushInterval: -1, Rewrite: f.route, ModifyResponse: f.inspect, ErrorLog: log.New(io.Discard, "", 0),
	})
	t.Cleanup(func() {
		f.door.Close()
		transport.CloseIdleConnections()
	})
	d.Config.PublicURL = f.door.URL
	d.Config.Export.PartOrders = 100
	d.Config.Notify.RetrySchedule = slices.Repeat([]time.Duration{time.Second}, int(patience.Seconds()))

	var starts errgroup.Group
	for _, service := range slices.Concat(services, services) {
		s := &slot{service: service}
		f.slots = append(f.slots, s)
		starts.Go(func() error { return f.fill(t.Context(), s) })
	}
	apptest.Must(t, starts.Wait())
	return f
}

// fill starts a slot's process. Like a supervisor, it tries again if a store is away just then.
func (f *fleet) fill(ctx context.Context, s *slot) (err error) {
	s.process, err = backoff.Retry(ctx, func() (*apptest.Process, error) { return f.TrySpawn(s.service) },
		backoff.WithBackOff(backoff.NewConstantBackOff(200*time.Millisecond)), backoff.WithMaxElapsedTime(patience))
	if err != nil {
		return err
	}
	address, err := url.Parse(s.process.URL)
	s.address.Store(address)
	return err
}

// route picks one of the service's processes at random. With none, the request has no host and is answered 502.
func (f *fleet) route(r *httputil.ProxyRequest) {
	service := "orders"
	if path := r.In.URL.Path; strings.HasPrefix(path, "/v1/exports") {
		service = "export"
	} else if strings.HasPrefix(path, "/v1/webhook") || strings.HasPrefix(path, "/v1/callback") {
		service = "notify"
	}
	for _, i := range rand.Perm(len(f.slots)) {
		if address := f.slots[i].address.Load(); address != nil && f.slots[i].service == service {
			r.SetURL(address)
			return
		}
	}
}

func (f *fleet) inspect(response *http.Response) error {
	if status := response.StatusCode; status == http.StatusInternalServerError || status == http.StatusGone {
		f.wrongAnswers.add(fmt.Sprintf("%s %s was answered %d", response.Request.Method, response.Request.URL.Path, status))
	}
	return nil
}
