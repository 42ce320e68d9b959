package main

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/readconcern"
	"golang.org/x/sync/errgroup"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

func init() {
	scenarios["latency"] = scenario{
		about: "from a write to its subscribers at 1,000 writes a second, beside a bare change stream",
		run:   runLatency,
	}
	scenarios["streams"] = scenario{
		about: "database reads and memory of 1,000 live streams of one tenant",
		run:   runStreams,
	}
}

// stampMark starts the note in which an order carries the time at which it was due to be sent.
const stampMark = "due at "

// writeSteadily creates stamped orders at a fixed rate, however slow the answers are, and returns how long each took.
// It uses the keys one after another.
func writeSteadily(ctx context.Context, at *server, keys []string, perSecond, count int) (latencies, error) {
	took, start := make(latencies, count), time.Now()
	writes, ctx := errgroup.WithContext(ctx)
	for i := 0; i < count && ctx.Err() == nil; i++ {
		due := start.Add(time.Duration(i) * time.Second / time.Duration(perSecond))
		time.Sleep(time.Until(due))
		writes.Go(func() error {
			const order = `{"currency":"GBP","items":[{"sku":"A","quantity":2,"unitPrice":"2.55"}],"note":"%s%d."}`
			body := fmt.Appendf(nil, order, stampMark, due.UnixNano())
			err := fetch(ctx, http.MethodPost, at.url+"/v1/orders", keys[i%len(keys)], body, nil)
			took[i] = time.Since(due)
			return err
		})
	}
	return took, writes.Wait()
}

// noteArrival adds the age of a stamped order, in JSON or BSON.
func (l *latencies) noteArrival(order []byte) {
	_, stamp, _ := bytes.Cut(order, []byte(stampMark))
	stamp, _, _ = bytes.Cut(stamp, []byte("."))
	due, _ := strconv.ParseInt(string(stamp), 10, 64)
	*l = append(*l, time.Since(time.Unix(0, due)))
}

func reportLatencies(what string, l latencies) {
	reportFigure(what, "p50 %s, p99 %s", short(l.percentile(50)), short(l.percentile(99)))
}

// runLatency times from the request, because a client cannot see the commit. The commit comes just before the answer.
func runLatency(ctx context.Context, r *rig) error {
	const perSecond = 1000
	count := int(r.Duration.Seconds() * perSecond)
	d, server, err := serving(ctx, r.empty, "orders")
	if err != nil {
		return err
	}
	js, err := d.jetStream(d.nats.SubscriberURL)
	if err != nil {
		return err
	}
	if _, err := awaitMessages(ctx, js, contract.StreamName, 0); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	consumer, err := newConsumer(ctx, js, tenant)
	if err != nil {
		return err
	}
	feed, err := openFeed(ctx, server, d.key, "")
	if err != nil {
		return err
	}
	defer feed.Close()
	changes, err := watchOrders(ctx, d, options.ChangeStream())
	if err != nil {
		return err
	}
	defer changes.Close(context.WithoutCancel(ctx))

	var answer, bare, overNATS, overHTTP latencies
	group.Go(func() error { return eachMessage(ctx, consumer, count, overNATS.noteArrival) })
	group.Go(func() error { return eachEvent(feed, 64<<10, count, overHTTP.noteArrival) })
	group.Go(func() error {
		for len(bare) < count && changes.Next(ctx) {
			bare.noteArrival(changes.Current)
		}
		return changes.Err()
	})
	group.Go(func() (err error) {
		answer, err = writeSteadily(ctx, server, []string{d.key}, perSecond, count)
		return err
	})
	if err := group.Wait(); err != nil {
		return err
	}
	reportLatencies("request to its answer, after the commit", answer)
	reportLatencies("request to a bare change stream", bare)
	reportLatencies("request to a NATS consumer", overNATS)
	reportLatencies("request to an NDJSON stream", overHTTP)
	return nil
}

func runStreams(ctx context.Context, r *rig) error {
	// At this rate each write is a commit of its own.
	const streams, perSecond = 1000, 10
	commits := max(1, int(r.Duration.Seconds()*perSecond))
	// Without NATS, the relay's reads are not among those counted.
	d, server, err := serveWithoutNATS(ctx, r)
	if err != nil {
		return err
	}
	idleMiB, err := peakMiB(server.command.Process)
	if err != nil {
		return err
	}
	group, reading := errgroup.WithContext(ctx)
	arrivals := make([]latencies, streams)
	for i := range streams {
		feed, err := openFeed(reading, server, d.key, "start=now")
		if err != nil {
			return err
		}
		group.Go(func() error {
			defer feed.Close()
			return eachEvent(feed, 4<<10, commits, arrivals[i].noteArrival)
		})
	}
	group.Go(func() error {
		_, err := writeSteadily(reading, server, []string{d.key}, perSecond, commits)
		return err
	})
	if err := group.Wait(); err != nil {
		return err
	}
	reads, err := feedReads(ctx, d)
	if err != nil {
		return err
	}
	busyMiB, err := peakMiB(server.command.Process)
	if err != nil {
		return err
	}
	reportFigure("reads of the feed a commit", "%.2f (%d for %d commits)", float64(reads)/float64(commits), reads, commits)
	reportFigure("the server's peak memory", "%.0f MiB; without streams %.0f MiB; %.0f KiB a stream",
		busyMiB, idleMiB, (busyMiB-idleMiB)*1024/streams)
	reportLatencies("request to each stream", slices.Concat(arrivals...))
	return nil
}

// feedReads is how many queries have used the index by sequence, which every read of events does.
func feedReads(ctx context.Context, d *deployment) (int64, error) {
	orders := d.db.Collection(ordersCollection, options.Collection().SetReadConcern(readconcern.Local()))
	cursor, err := orders.Aggregate(ctx, []bson.M{{"$indexStats": bson.M{}}, {"$match": bson.M{"name": "tenant_1_seq_1"}}})
	var stats []struct{ Accesses struct{ Ops int64 } }
	if err == nil {
		err = cursor.All(ctx, &stats)
	}
	if err != nil {
		return 0, fmt.Errorf("read the index statistics: %w", err)
	}
	return stats[0].Accesses.Ops, nil
}
