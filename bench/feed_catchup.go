package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func init() {
	scenarios["catchup"] = scenario{
		about: "a tenant's whole feed as NDJSON, beside a direct NATS consumer",
		run:   runCatchUp,
	}
}

func runCatchUp(ctx context.Context, r *rig) error {
	// The small tenant's events are spread through the large one's.
	const small, batches = "small", 20
	smallBatch := max(1, min(r.Orders, maxFeedEvents)/100/batches)
	d, server, err := serving(ctx, r.empty, "orders")
	if err != nil {
		return err
	}
	smallKey, err := d.newKey(ctx, small)
	if err != nil {
		return err
	}
	smallSDK, err := client.New(server.url, smallKey)
	if err != nil {
		return err
	}
	for range batches {
		if err := errors.Join(seed(ctx, server.sdk, 99*smallBatch), seed(ctx, smallSDK, smallBatch)); err != nil {
			return err
		}
	}
	js, err := d.jetStream(d.nats.SubscriberURL)
	if err != nil {
		return err
	}
	if _, err := awaitMessages(ctx, js, contract.StreamName, 100*smallBatch*batches); err != nil {
		return err
	}
	if err := d.flushToDisk(ctx); err != nil {
		return err
	}
	for _, reader := range []struct {
		share       int
		tenant, key string
	}{{99, tenant, d.key}, {1, small, smallKey}} {
		events := reader.share * smallBatch * batches
		loadOf := func(read func() error) func() (outcome, error) {
			return func() (outcome, error) {
				return load(ctx, 1, r.Duration/rounds, func(context.Context, int) error { return read() })
			}
		}
		sums, err := alternate(
			loadOf(func() error { return readOverHTTP(ctx, server, reader.key, events) }),
			loadOf(func() error { return readOverNATS(ctx, js, reader.tenant, events) }))
		if err != nil {
			return err
		}
		rate := func(sum outcome) float64 { return float64(events) / sum.percentile(50).Seconds() }
		what := fmt.Sprintf("%d events, %d%% of all", events, reader.share)
		reportRate(what, rate(sums[0]), "NATS consumer", rate(sums[1]))
	}
	return nil
}

// openFeed returns the NDJSON stream of /v1/changes.
func openFeed(ctx context.Context, at *server, key, query string) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, at.url+"/v1/changes?"+query, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+key)
	request.Header.Set("Accept", contract.MediaNDJSON)
	response, err := plainClient.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		response.Body.Close()
		return nil, fmt.Errorf("GET /v1/changes: %s", response.Status)
	}
	return response.Body, nil
}

// eachEvent calls each, which may be nil, with the next events of an NDJSON stream.
func eachEvent(feed io.Reader, bufferBytes, count int, each func(line []byte)) error {
	lines := bufio.NewScanner(feed)
	lines.Buffer(make([]byte, bufferBytes), 1<<20)
	for count > 0 && lines.Scan() {
		if !bytes.HasPrefix(lines.Bytes(), []byte(`{"specversion"`)) {
			continue
		}
		count--
		if each != nil {
			each(lines.Bytes())
		}
	}
	if count > 0 {
		return errors.Join(fmt.Errorf("the stream ended %d events short", count), lines.Err())
	}
	return nil
}

// readOverHTTP does not decode the events, and neither does readOverNATS.
func readOverHTTP(ctx context.Context, at *server, key string, events int) error {
	feed, err := openFeed(ctx, at, key, "")
	if err != nil {
		return err
	}
	defer feed.Close()
	return eachEvent(feed, 256<<10, events, nil)
}

func readOverNATS(ctx context.Context, js jetstream.JetStream, tenant string, events int) error {
	consumer, err := newConsumer(ctx, js, tenant)
	if err != nil {
		return err
	}
	// NATS limits the consumers of a stream. A reader need not wait for the removal.
	defer func() { go func() { _ = js.DeleteConsumer(ctx, contract.StreamName, consumer.CachedInfo().Name) }() }()
	return eachMessage(ctx, consumer, events, func([]byte) {})
}

// newConsumer makes NATS's fastest kind of pull consumer: in memory, with no acknowledgements.
func newConsumer(ctx context.Context, js jetstream.JetStream, tenant string) (jetstream.Consumer, error) {
	return js.CreateConsumer(ctx, contract.StreamName, jetstream.ConsumerConfig{
		FilterSubject: contract.SubjectPrefix + tenant + ".>", AckPolicy: jetstream.AckNonePolicy, MemoryStorage: true,
	})
}

func eachMessage(ctx context.Context, consumer jetstream.Consumer, count int, each func(data []byte)) error {
	done := make(chan struct{})
	consuming, err := consumer.Consume(func(message jetstream.Msg) {
		each(message.Data())
		count--
		if count == 0 {
			close(done)
		}
	}, jetstream.PullMaxMessages(5000))
	if err != nil {
		return err
	}
	defer consuming.Stop()
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
