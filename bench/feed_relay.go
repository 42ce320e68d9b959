package main

import (
	"context"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// maxFeedEvents keeps a backlog inside the oplog, from which the baseline reads it.
const maxFeedEvents = 200_000

func init() {
	scenarios["relay"] = scenario{"a backlog into JetStream, beside a relay that reads a change stream, publishes and waits", runRelay}
}

func runRelay(ctx context.Context, r *rig) error {
	events := min(r.Orders, maxFeedEvents)
	d, server, err := serveWithoutNATS(ctx, r)
	if err != nil {
		return err
	}
	hello, err := d.db.RunCommand(ctx, mongodb.Keys("hello")).Raw()
	if err != nil {
		return err
	}
	var before bson.Timestamp
	before.T, before.I = hello.Lookup("lastWrite", "opTime", "ts").Timestamp()
	if err := seed(ctx, server.sdk, events); err != nil {
		return err
	}
	if err := d.settle(ctx); err != nil {
		return err
	}
	if err := d.nats.Start(ctx); err != nil {
		return err
	}
	js, err := d.jetStream(d.nats.URL)
	if err != nil {
		return err
	}
	ours, err := awaitMessages(ctx, js, contract.StreamName, events)
	if err != nil {
		return err
	}
	server.stop()
	if err := relayOneByOne(ctx, d, js, before, events); err != nil {
		return err
	}
	theirs, err := awaitMessages(ctx, js, baselineStream, events)
	if err != nil {
		return err
	}
	// Both are timed by NATS, from the first message stored to the last.
	rate := func(state jetstream.StreamState) float64 {
		return float64(state.Msgs) / state.LastTime.Sub(state.FirstTime).Seconds()
	}
	reportRate(fmt.Sprintf("a backlog of %d events", events), rate(ours), "publish and wait", rate(theirs), 4)
	return nil
}

// serveWithoutNATS runs the orders service on an empty deployment whose NATS is stopped.
func serveWithoutNATS(ctx context.Context, r *rig) (*deployment, *server, error) {
	d, server, err := serving(ctx, r.empty, "orders")
	if err != nil {
		return nil, nil, err
	}
	return d, server, d.nats.Stop()
}

func (d *deployment) jetStream(url string) (jetstream.JetStream, error) {
	conn, err := nats.Connect(url)
	if err != nil {
		return nil, err
	}
	d.rig.afterScenario(conn.Close)
	return jetstream.New(conn)
}

// awaitMessages waits until a stream exists and has the number of messages.
func awaitMessages(ctx context.Context, js jetstream.JetStream, name string, count int) (jetstream.StreamState, error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	for background.Sleep(ctx, 100*time.Millisecond) {
		if stream, err := js.Stream(ctx, name); err == nil && stream.CachedInfo().State.Msgs == uint64(count) {
			return stream.CachedInfo().State, nil
		}
	}
	return jetstream.StreamState{}, fmt.Errorf("wait for %d messages in %s: %w", count, name, ctx.Err())
}

const baselineStream = "BASELINE"

// relayOneByOne is the usual relay at its best: it has Orderfeed's renderer, and sends no envelope and saves no token.
func relayOneByOne(ctx context.Context, d *deployment, js jetstream.JetStream, from bson.Timestamp, events int) error {
	if _, err := js.CreateStream(ctx, jetstream.StreamConfig{Name: baselineStream, Subjects: []string{"baseline.>"}}); err != nil {
		return err
	}
	changes, err := watchOrders(ctx, d, options.ChangeStream().SetStartAtOperationTime(&from))
	if err != nil {
		return err
	}
	defer changes.Close(ctx)
	var json []byte
	for ; events > 0 && changes.Next(ctx); events-- {
		version := codec.Version(changes.Current.Lookup("fullDocument").Document())
		json = version.AppendJSON(json[:0])
		if _, err := js.Publish(ctx, "baseline.order.created", json, jetstream.WithMsgID(string(version.ID()))); err != nil {
			return err
		}
	}
	return changes.Err()
}

func watchOrders(ctx context.Context, d *deployment, from *options.ChangeStreamOptionsBuilder) (*mongo.ChangeStream, error) {
	return d.db.Collection("orders").Watch(ctx, []bson.M{{"$match": bson.M{"operationType": "insert"}}}, from)
}
