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

// fleet is two processes of each service behind a load balancer.
type fleet struct {
	*apptest.Deployment
	balancer *httptest.Server
	slots    []*slot
	links    []*link
	// wrongAnswers are the statuses that no fault excuses, although a client would recover from them.
	wrongAnswers syncList[string]
	// restoring is true from a restore until the readers have reloaded. Only then is 410 a right answer.
	restoring atomic.Bool
	// s3Losses counts the starts and the ends of the losses of S3's data, so it is odd during one.
	s3Losses atomic.Int64
}

// slot is the place of one process. Whoever locks it may replace the process.
type slot struct {
	sync.Mutex
	service string
	process *apptest.Process
	// address is nil while the balancer sends no new requests here, as after a failed health check.
	address atomic.Pointer[url.URL]
}

func (s *slot) kill() {
	s.address.Store(nil)
	s.process.Kill()
}

// startFleet starts the processes. Where links has one for a service and a store, the service connects through it.
func startFleet(t *testing.T, d *apptest.Deployment, links ...*link) *fleet {
	t.Helper()
	f := &fleet{Deployment: d, links: links}
	transport := &http.Transport{MaxIdleConnsPerHost: 64, DisableCompression: true}
	f.balancer = httptest.NewServer(&httputil.ReverseProxy{
		Transport: transport, FlushInterval: -1, Rewrite: f.route, ModifyResponse: f.inspect, ErrorLog: log.New(io.Discard, "", 0),
	})
	t.Cleanup(func() {
		f.balancer.Close()
		transport.CloseIdleConnections()
	})
	d.Config.PublicURL = f.balancer.URL
	d.Config.Export.PartOrders = 100
	d.Config.Notify.RetrySchedule = slices.Repeat([]time.Duration{time.Second}, int(giveUpAfter.Seconds()))
	d.Config.Notify.Orders.RetrySchedule = []time.Duration{100 * time.Millisecond}
	for _, service := range slices.Concat(services, services) {
		f.slots = append(f.slots, &slot{service: service})
	}
	apptest.Must(t, f.startAll(t.Context()))
	return f
}

// startAll starts all six processes at once, so they race to prepare the stores.
func (f *fleet) startAll(ctx context.Context) error {
	var starts errgroup.Group
	for _, s := range f.slots {
		starts.Go(func() error { return f.start(ctx, s) })
	}
	return starts.Wait()
}

// start starts a slot's process. Like a supervisor, it tries again if a store is away just then.
func (f *fleet) start(ctx context.Context, s *slot) error {
	config := f.Config
	for _, link := range f.links {
		if link.service == s.service {
			link.redirect(&config.Stores)
		}
	}
	process, err := backoff.Retry(ctx, func() (*apptest.Process, error) { return f.TrySpawn(s.service, config) },
		backoff.WithBackOff(backoff.NewConstantBackOff(200*time.Millisecond)), backoff.WithMaxElapsedTime(giveUpAfter))
	if err != nil {
		return err
	}
	s.process = process
	address, err := url.Parse(process.URL)
	s.address.Store(address)
	return err
}

func (f *fleet) slotsOf(service string) []*slot {
	return slices.DeleteFunc(slices.Clone(f.slots), func(s *slot) bool { return s.service != service })
}

func (f *fleet) link(service, store string) *link {
	return f.links[slices.IndexFunc(f.links, func(l *link) bool { return l.service == service && l.store == store })]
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
	status := response.StatusCode
	if status == http.StatusInternalServerError || status == http.StatusGone && !f.restoring.Load() {
		f.wrongAnswers.add(fmt.Sprintf("%s %s was answered %d", response.Request.Method, response.Request.URL.Path, status))
	}
	return nil
}
