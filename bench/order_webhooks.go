package main

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"golang.org/x/sync/errgroup"

	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func init() {
	scenarios["push-backlog"] = scenario{
		about: "a backlog of order webhooks to one endpoint, beside NDJSON and a pool that posts each event",
		run:   runPushBacklog,
	}
	scenarios["push-latency"] = scenario{
		about: "from a write to a webhook's receiver at 1,000 writes a second, beside an NDJSON stream",
		run:   runPushLatency,
	}
	scenarios["push-tenants"] = scenario{
		about: "order webhooks of 1,000 tenants, with 100 receivers hanging and with none",
		run:   runPushTenants,
	}
}

var eventStart = []byte(`{"specversion"`)

// eventReceiver counts the events of each request without decoding them, as the NDJSON reader does.
type eventReceiver struct {
	url    string
	events atomic.Int64
	// Requests to /hang are not counted. While hangs is set, they get no answer.
	hangs atomic.Bool

	mutex sync.Mutex
	// ages has those of the stamped orders that were sent to /timed.
	ages latencies
}

var bodyBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func startEventReceiver(r *rig) *eventReceiver {
	receiver := &eventReceiver{}
	server := httptest.NewServer(receiver)
	receiver.url = server.URL
	r.afterScenario(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return receiver
}

func (h *eventReceiver) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body := bodyBuffers.Get().(*bytes.Buffer)
	defer bodyBuffers.Put(body)
	body.Reset()
	_, _ = body.ReadFrom(r.Body)
	switch {
	case r.URL.Path == "/hang" && h.hangs.Load():
		<-r.Context().Done()
	case r.URL.Path == "/timed":
		h.mutex.Lock()
		for _, event := range bytes.Split(body.Bytes(), eventStart)[1:] {
			h.ages.noteArrival(event)
		}
		h.mutex.Unlock()
		fallthrough
	case r.URL.Path != "/hang":
		h.events.Add(int64(bytes.Count(body.Bytes(), eventStart)))
	}
	w.WriteHeader(http.StatusNoContent)
}

// take waits for so many events, and returns the ages that were noted.
func (h *eventReceiver) take(ctx context.Context, events int) (ages latencies, err error) {
	err = awaitWebhooks(ctx, "the events", func() (bool, error) { return h.events.Load() >= int64(events), nil })
	h.events.Store(0)
	h.mutex.Lock()
	defer h.mutex.Unlock()
	ages, h.ages = h.ages, nil
	return ages, err
}

// subscribe adds an endpoint that gets whole orders.
func subscribe(ctx context.Context, notify *server, key, url, cursor string) (contract.WebhookEndpoint, error) {
	sdk, err := client.New(notify.url, key, client.WithHTTPClient(plainClient))
	if err != nil {
		return contract.WebhookEndpoint{}, err
	}
	return sdk.CreateWebhookEndpoint(ctx, contract.WebhookEndpointRequest{
		URL: url, Events: contract.OrderWebhookTypes, Cursor: cursor,
		Fields: []string{contract.Every}, MaxEvents: contract.MaxWebhookEvents,
	})
}

// servePush runs the orders and notify services apart. There is no NATS, whose relay would take processor time.
func servePush(ctx context.Context, r *rig) (d *deployment, orders, notify *server, err error) {
	d, orders, err = serveWithoutNATS(ctx, r)
	if err != nil {
		return nil, nil, nil, err
	}
	notify, err = d.serve(ctx, "notify")
	return d, orders, notify, err
}

func runPushBacklog(ctx context.Context, r *rig) error {
	events := min(r.Orders, maxFeedEvents)
	pooled := max(1, events/10)
	d, orders, notify, err := servePush(ctx, r)
	if err != nil {
		return err
	}
	if err := seed(ctx, orders.sdk, events); err != nil {
		return err
	}
	if err := d.flushToDisk(ctx); err != nil {
		return err
	}
	receiver := startEventReceiver(r)
	rateOf := func(events int, work func() error) func() (outcome, error) {
		return func() (outcome, error) {
			took, err := timed(work)
			return outcome{perSecond: float64(events) / took.Seconds()}, err
		}
	}
	sums, err := alternate(
		rateOf(events, func() error {
			if _, err := subscribe(ctx, notify, d.key, receiver.url, contract.CursorOldest); err != nil {
				return err
			}
			_, err := receiver.take(ctx, events)
			return err
		}),
		rateOf(events, func() error { return readOverHTTP(ctx, orders, d.key, events) }),
		rateOf(pooled, func() error {
			if err := postEachEvent(ctx, orders, d.key, receiver.url, pooled); err != nil {
				return err
			}
			_, err := receiver.take(ctx, pooled)
			return err
		}))
	if err != nil {
		return err
	}
	what := fmt.Sprintf("%d events, 1,000 a request", events)
	reportRate(what, sums[0].perSecond, "NDJSON", sums[1].perSecond)
	reportRate(what, sums[0].perSecond, "a pool of 16", sums[2].perSecond)
	return nil
}

// postEachEvent is the usual way: 16 workers sign and post an event a request. It keeps neither order nor progress.
func postEachEvent(ctx context.Context, orders *server, key, url string, events int) error {
	signer, err := standardwebhooks.NewWebhookRaw([]byte(key))
	if err != nil {
		return err
	}
	feed, err := openFeed(ctx, orders, key, "")
	if err != nil {
		return err
	}
	defer feed.Close()
	queue := make(chan []byte, 256)
	var pool errgroup.Group
	for range 16 {
		pool.Go(func() (err error) {
			for event := range queue {
				var signature string
				if err == nil {
					signature, err = signer.Sign("msg_bench", time.Now(), event)
				}
				if err == nil {
					err = fetch(ctx, http.MethodPost, url, "", event, nil, "Webhook-Signature", signature)
				}
			}
			return err
		})
	}
	pool.Go(func() error {
		defer close(queue)
		return eachEvent(feed, 256<<10, events, func(event []byte) { queue <- slices.Clone(event) })
	})
	return pool.Wait()
}

// runPushLatency gives both readers the same writes. It times from the request, because a client cannot see the commit.
func runPushLatency(ctx context.Context, r *rig) error {
	const perSecond = 1000
	count := int(r.Duration.Seconds() * perSecond)
	d, orders, notify, err := servePush(ctx, r)
	if err != nil {
		return err
	}
	receiver := startEventReceiver(r)
	if _, err := subscribe(ctx, notify, d.key, receiver.url+"/timed", ""); err != nil {
		return err
	}
	writeAndReceive := func(ctx context.Context, writes int) (latencies, error) {
		if _, err := writeSteadily(ctx, orders, []string{d.key}, perSecond, writes); err != nil {
			return nil, err
		}
		return receiver.take(ctx, writes)
	}
	if _, err := writeAndReceive(ctx, perSecond); err != nil {
		return fmt.Errorf("warm up: %w", err)
	}
	group, ctx := errgroup.WithContext(ctx)
	feed, err := openFeed(ctx, orders, d.key, "start=now")
	if err != nil {
		return err
	}
	defer feed.Close()
	var streamed, pushed latencies
	group.Go(func() error { return eachEvent(feed, 64<<10, count, streamed.noteArrival) })
	group.Go(func() (err error) {
		pushed, err = writeAndReceive(ctx, count)
		return err
	})
	if err := group.Wait(); err != nil {
		return err
	}
	reportWithin("request to the receiver, p50", pushed.percentile(50), "NDJSON", streamed.percentile(50))
	reportWithin("request to the receiver, p99", pushed.percentile(99), "NDJSON", streamed.percentile(99))
	return nil
}
