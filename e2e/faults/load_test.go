package faults

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

var tenantNames = []string{"ash", "birch", "cedar"}

const (
	writersPerTenant = 3
	// The pauses leave two cores enough time to restart what the faults end.
	writePause  = 40 * time.Millisecond
	exportPause = 500 * time.Millisecond
	// natsWait bounds one request to NATS, which goes unanswered if its node stops.
	natsWait = 2 * time.Second
)

// impatient clients give up on a frozen process soon, so their retry races the request that it still holds. They never
// give up on the call.
var impatient = client.WithRetryPolicy(client.RetryPolicy{
	Patience: patience, MinDelay: 20 * time.Millisecond, MaxDelay: 500 * time.Millisecond, Silence: 4 * time.Second,
})

// load is every tenant's clients at work on a fleet.
type load struct {
	t       *testing.T
	fleet   *fleet
	tenants map[string]*tenant
	// subscriber has only a subscriber's rights.
	subscriber jetstream.JetStream
	retries    atomic.Int64
	// How long each step of a writer and of an exporter took, which is reported and not checked.
	writeTimes, exportTimes notebook[time.Duration]

	// Producers write and export, and finish the call that they are in. Consumers follow until they are cut off.
	producers, consumers         sync.WaitGroup
	stopProducers, stopConsumers context.CancelFunc
}

// startLoad returns once every tenant has orders.
func startLoad(t *testing.T, f *fleet, subscriberURL string, opts ...client.Option) *load {
	t.Helper()
	l := &load{t: t, fleet: f, tenants: map[string]*tenant{}, subscriber: dialNATS(t, subscriberURL)}
	opts = append(opts, client.WithRetryObserver(func(client.Retry) { l.retries.Add(1) }))
	for _, name := range tenantNames {
		l.tenants[name] = newTenant(t, f, name, opts...)
	}
	ctx := t.Context()
	producing, stopProducers := context.WithCancel(ctx)
	consuming, stopConsumers := context.WithCancel(ctx)
	l.stopProducers, l.stopConsumers = stopProducers, stopConsumers
	t.Cleanup(func() {
		l.producers.Wait()
		l.consumers.Wait()
	})

	seeds := rand.New(rand.NewPCG(*seed, 1))
	newRandom := func() *rand.Rand { return rand.New(rand.NewPCG(seeds.Uint64(), 0)) }
	for _, name := range tenantNames {
		n := l.tenants[name]
		produce := func(pause time.Duration, times *notebook[time.Duration], step func(context.Context) error) {
			l.producers.Go(func() {
				for background.Sleep(producing, rand.N(2*pause)) {
					started := time.Now()
					n.note(ctx, step(ctx))
					times.add(time.Since(started))
				}
			})
		}
		for i := range writersPerTenant {
			w := &writer{tenant: n, random: newRandom(), name: fmt.Sprint(name, i)}
			if n.shared == "" {
				shared, err := w.create(ctx)
				apptest.Must(t, err)
				n.shared = shared.ID
			}
			for len(w.owned) < ownedOrders/2 {
				apptest.Must(t, w.createBatch(ctx))
			}
			produce(writePause, &l.writeTimes, w.step)
		}
		random := newRandom()
		produce(exportPause, &l.exportTimes, func(ctx context.Context) error { return n.export(ctx, random) })
		l.consumers.Go(func() { n.note(consuming, n.follow(consuming)) })
		l.consumers.Go(func() { n.note(consuming, n.replicate(consuming)) })
	}
	l.consumers.Go(func() { l.subscribe(consuming) })
	return l
}

func dialNATS(t *testing.T, urls string) jetstream.JetStream {
	t.Helper()
	conn, err := nats.Connect(urls, nats.MaxReconnects(-1), nats.ReconnectWait(100*time.Millisecond), nats.Timeout(patience),
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
	apptest.Must(t, err)
	t.Cleanup(conn.Close)
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(natsWait))
	apptest.Must(t, err)
	return js
}

// subscribe is a downstream system with a durable consumer, which retries whatever fails.
func (l *load) subscribe(ctx context.Context) {
	var consumer jetstream.Consumer
	for background.Sleep(ctx, 50*time.Millisecond) {
		if consumer == nil {
			creating, cancel := context.WithTimeout(ctx, natsWait)
			consumer, _ = l.subscriber.CreateOrUpdateConsumer(creating, contract.StreamName,
				jetstream.ConsumerConfig{Durable: "downstream", AckWait: natsWait})
			cancel()
			continue
		}
		batch, err := consumer.Fetch(1000, jetstream.FetchMaxWait(natsWait/8))
		if err != nil {
			continue
		}
		for message := range batch.Messages() {
			n := l.tenants[tenantOf(message)]
			received, err := eventIn(message.Data())
			n.note(ctx, err)
			n.delivered.add(received)
			_ = message.Ack() // Without it the event comes again.
		}
	}
}

func tenantOf(message jetstream.Msg) string {
	name, _, _ := strings.Cut(strings.TrimPrefix(message.Subject(), contract.SubjectPrefix), ".")
	return name
}

// awaitProgress waits until every tenant has made a further write and has finished a further export.
func (l *load) awaitProgress() {
	l.t.Helper()
	writes, exports := map[*tenant]int{}, map[*tenant]int{}
	for _, n := range l.tenants {
		writes[n], exports[n] = len(n.writes.all()), len(n.exports.all())
	}
	for _, n := range l.tenants {
		if !await(func() bool { return len(n.writes.all()) > writes[n] && len(n.exports.all()) > exports[n] }) {
			l.t.Errorf("tenant %s has stopped making progress", n.name)
		}
	}
}

// await reports whether holds came true in time.
func await(holds func() bool) bool {
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}
