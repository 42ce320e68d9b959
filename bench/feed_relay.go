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
	"golang.org/x/sync/errgroup"

	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// maxFeedEvents keeps a backlog inside the oplog, from which the baseline reads it.
const maxFeedEvents = 200_000

func init() {
	scenarios["relay"] = scenario{
		about: "a backlog into JetStream, beside a relay from a change stream to PublishAsync",
		run:   runRelay,
	}
}

func runRelay(ctx context.Context, r *rig) error {
	events := min(r.Orders, maxFeedEvents)
	d, server, err := serveWithoutNATS(ctx, r)
	if err != nil {
		return err
	}
	hello, err := d.db.RunCommand(ctx, mongodb.Keys("hello")).Raw()
	if err != nil {
		return fmt.Errorf("read the time of MongoDB's last write: %w", err)
	}
	var before bson.Timestamp
	before.T, before.I = hello.Lookup("lastWrite", "opTime", "ts").Timestamp()
	if err := seed(ctx, server.sdk, events); err != nil {
		return err
	}
	if err := d.flushToDisk(ctx); err != nil {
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
	if err := relayChangeStream(ctx, d, js, before, events); err != nil {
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
	reportRate(fmt.Sprintf("a backlog of %d events", events), rate(ours), "PublishAsync", rate(theirs))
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

const (
	baselineStream = "BASELINE"
	// baselineWindow is how many messages may wait for their acknowledgement. It is under the client's limit of 4,000.
	baselineWindow = 2000
)

// relayChangeStream is the usual relay at its best: it publishes without waiting, and checks each acknowledgement as it
// comes. It has Orderfeed's renderer, sends no envelope and saves no resume token.
func relayChangeStream(ctx context.Context, d *deployment, js jetstream.JetStream, from bson.Timestamp, events int) error {
	config := jetstream.StreamConfig{Name: baselineStream, Subjects: []string{"baseline.>"}}
	if _, err := js.CreateStream(ctx, config); err != nil {
		return fmt.Errorf("create the baseline's stream: %w", err)
	}
	changes, err := watchOrders(ctx, d, options.ChangeStream().SetStartAtOperationTime(&from).SetBatchSize(baselineWindow))
	if err != nil {
		return fmt.Errorf("watch the orders: %w", err)
	}
	defer changes.Close(ctx)
	acks := make(chan jetstream.PubAckFuture, baselineWindow)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return awaitAcks(ctx, acks) })
	group.Go(func() error {
		defer close(acks)
		for ; events > 0 && changes.Next(ctx); events-- {
			version := codec.Version(changes.Current.Lookup("fullDocument").Document())
			json := version.AppendJSON(make([]byte, 0, len(version)))
			ack, err := js.PublishAsync("baseline.order.created", json, jetstream.WithMsgID(string(version.ID())))
			if err != nil {
				return fmt.Errorf("publish an order: %w", err)
			}
			select {
			case acks <- ack:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		return changes.Err()
	})
	return group.Wait()
}

func awaitAcks(ctx context.Context, acks <-chan jetstream.PubAckFuture) error {
	for ack := range acks {
		select {
		case <-ack.Ok():
		case err := <-ack.Err():
			return fmt.Errorf("store an order in the baseline's stream: %w", err)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

func watchOrders(
	ctx context.Context, d *deployment, from *options.ChangeStreamOptionsBuilder,
) (*mongo.ChangeStream, error) {
	return d.db.Collection(ordersCollection).Watch(ctx, []bson.M{{"$match": bson.M{"operationType": "insert"}}}, from)
}
