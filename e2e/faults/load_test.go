package faults

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/pkg/client"
)

var tenantNames = []string{"ash", "birch", "cedar"}

const (
	writersPerTenant = 3
	// The pauses leave two cores enough time to restart what the faults end.
	writePause  = 40 * time.Millisecond
	exportPause = 500 * time.Millisecond
)

// impatient clients abandon a request to a frozen process soon, so their retry races the request that it still holds.
var impatient = client.WithRetryPolicy(client.RetryPolicy{
	Patience: giveUpAfter, MinDelay: 20 * time.Millisecond, MaxDelay: 500 * time.Millisecond, Silence: 4 * time.Second,
})

// load is every tenant's clients at work on a fleet.
type load struct {
	t       *testing.T
	fleet   *fleet
	tenants []*tenant
	// erasing is a further tenant, whose only client erases customers.
	erasing *tenant
	// nats has only a subscriber's rights.
	nats      jetstream.JetStream
	producers []*producer
	retries   atomic.Int64
	totals    totals

	producing, following, subscriber *workers
}

// producer is a writer or an exporter. It takes one step after another.
type producer struct {
	tenant *tenant
	client string
	pause  time.Duration
	step   func(context.Context) error
	// Steps are numbered from 1. These are the last that began and the last that succeeded.
	begun, succeeded atomic.Int64
}

// run finishes the step that it is in when stopping ends, so that every write has a known result.
func (p *producer) run(ctx, stopping context.Context) {
	for background.Sleep(stopping, rand.N(2*p.pause)) {
		number := p.begun.Add(1)
		err := p.step(ctx)
		if err == nil {
			p.succeeded.Store(number)
		} else if !errors.Is(err, errFilesLost) {
			p.tenant.noteFailure(ctx, err)
		}
	}
}

// workers are goroutines that are stopped together, at the latest when the test ends.
type workers struct {
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
}

func newWorkers(t *testing.T) *workers {
	w := &workers{}
	w.ctx, w.cancel = context.WithCancel(t.Context())
	t.Cleanup(w.stop)
	return w
}

func (w *workers) run(work func(context.Context)) { w.running.Go(func() { work(w.ctx) }) }

func (w *workers) stop() {
	w.cancel()
	w.running.Wait()
}

// startLoad returns once every tenant has orders.
func startLoad(t *testing.T, f *fleet, subscriberURL string, opts ...client.Option) *load {
	t.Helper()
	l := &load{t: t, fleet: f, nats: dialNATS(t, subscriberURL)}
	opts = append(opts, client.WithRetryObserver(func(client.Retry) { l.retries.Add(1) }))
	seeds := rand.New(rand.NewPCG(*seed, 1))
	for _, name := range tenantNames {
		l.addTenant(newTenant(t, f, name, opts...), seeds)
	}
	l.addEraser(opts...)
	l.following = newWorkers(t)
	for _, n := range l.tenants {
		l.following.run(func(ctx context.Context) { n.noteFailure(ctx, n.follow(ctx)) })
		l.following.run(func(ctx context.Context) { n.noteFailure(ctx, n.replicate(ctx)) })
	}
	l.startSubscriber()
	l.startProducers()
	return l
}

// addTenant makes the tenant's producers and their first orders.
func (l *load) addTenant(n *tenant, seeds *rand.Rand) {
	ctx := l.t.Context()
	newRandom := func() *rand.Rand { return rand.New(rand.NewPCG(seeds.Uint64(), 0)) }
	l.addOrderReceiver(n)
	l.createArchive(n, newRandom())
	for i := range writersPerTenant {
		w := &writer{tenant: n, random: newRandom(), name: fmt.Sprint(n.name, i)}
		if n.shared == "" {
			shared, err := w.create(ctx)
			apptest.Must(l.t, err)
			n.shared = shared.ID
		}
		for len(w.owned) < ownedOrders/2 {
			apptest.Must(l.t, w.createBatch(ctx))
		}
		n.writers = append(n.writers, w)
		l.producers = append(l.producers, &producer{tenant: n, client: "writers", pause: writePause, step: w.step})
	}
	random := newRandom()
	export := func(ctx context.Context) error { return n.export(ctx, random) }
	l.producers = append(l.producers, &producer{tenant: n, client: "exports", pause: exportPause, step: export})
	l.tenants = append(l.tenants, n)
}

func (l *load) startProducers() {
	l.producing = newWorkers(l.t)
	for _, p := range l.producers {
		l.producing.run(func(stopping context.Context) { p.run(l.t.Context(), stopping) })
	}
}

// failed tells early of some failures, so that a long run can stop near their cause.
func (l *load) failed() bool {
	failed := func(n *tenant) bool { return len(n.failures.all())+len(n.late.all()) > 0 }
	return l.t.Failed() || len(l.fleet.wrongAnswers.all()) > 0 || slices.ContainsFunc(l.tenants, failed)
}

// logf gives the time, as the services' own log lines do.
func (l *load) logf(format string, args ...any) {
	fmt.Fprintln(l.t.Output(), time.Now().Format("15:04:05.000"), fmt.Sprintf(format, args...))
}
