package faults

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// natsWait bounds one request to NATS, which gets no answer if its node is killed.
const natsWait = 2 * time.Second

// delivery is an event as a consumer got it.
type delivery struct {
	event
	streamSequence uint64
}

func dialNATS(t *testing.T, urls string) jetstream.JetStream {
	t.Helper()
	conn, err := nats.Connect(urls, nats.MaxReconnects(-1), nats.ReconnectWait(100*time.Millisecond), nats.Timeout(giveUpAfter),
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
	apptest.Must(t, err)
	t.Cleanup(conn.Close)
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(natsWait))
	apptest.Must(t, err)
	return js
}

// startSubscriber starts a downstream system that has received nothing yet.
func (l *load) startSubscriber() {
	for _, n := range l.tenants {
		n.delivered.clear()
	}
	l.subscriber = newWorkers(l.t)
	l.subscriber.run(l.subscribe)
}

// subscribe reads a durable consumer, and retries whatever fails.
func (l *load) subscribe(ctx context.Context) {
	var consumer jetstream.Consumer
	for background.Sleep(ctx, 50*time.Millisecond) {
		if consumer == nil {
			creating, cancel := context.WithTimeout(ctx, natsWait)
			config := jetstream.ConsumerConfig{Durable: "downstream", AckWait: natsWait}
			consumer, _ = l.nats.CreateOrUpdateConsumer(creating, contract.StreamName, config)
			cancel()
			continue
		}
		batch, err := consumer.Fetch(1000, jetstream.FetchMaxWait(natsWait/8))
		if err != nil {
			continue
		}
		for message := range batch.Messages() {
			n := l.tenantOf(message)
			n.noteFailure(ctx, n.receive(message))
			_ = message.Ack() // If this fails, the event comes again.
		}
	}
}

func (l *load) tenantOf(message jetstream.Msg) *tenant {
	name, _, _ := strings.Cut(strings.TrimPrefix(message.Subject(), contract.SubjectPrefix), ".")
	if name == erasingTenant {
		return l.erasing
	}
	return l.tenants[slices.Index(tenantNames, name)]
}

func (n *tenant) receive(message jetstream.Msg) error {
	metadata, err := message.Metadata()
	if err != nil {
		return err
	}
	received, err := eventIn(message.Data())
	n.delivered.add(delivery{received, metadata.Sequence.Stream})
	return err
}

// deliveredEvents are in the stream's order. NATS repeats a message that was not acknowledged in time, so repeats are
// left out.
func (n *tenant) deliveredEvents() (events []event) {
	deliveries := slices.Clone(n.delivered.all())
	slices.SortFunc(deliveries, func(a, b delivery) int { return cmp.Compare(a.streamSequence, b.streamSequence) })
	for _, d := range slices.Compact(deliveries) {
		events = append(events, d.event)
	}
	return events
}

// deliveredUpTo is the sequence up to which the subscriber has every event of the present history.
func (n *tenant) deliveredUpTo() int64 {
	sequence := n.start.sequence
	events, _ := n.start.eventsAfter(n.deliveredEvents())
	for _, e := range events {
		if e.sequence == sequence+1 {
			sequence++
		}
	}
	return sequence
}
