package feed_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// natsView is a test's own connection to NATS.
type natsView struct {
	t *testing.T
	jetstream.JetStream
}

func viewNATS(t *testing.T, url string) natsView {
	t.Helper()
	js := teststack.JetStream(t, url, nats.MaxReconnects(-1), nats.ReconnectWait(20*time.Millisecond))
	return natsView{t: t, JetStream: js}
}

// await returns the stream once its state is as wanted.
func (v natsView) await(what string, holds func(jetstream.StreamState) bool) (stream jetstream.Stream) {
	v.t.Helper()
	teststack.Eventually(v.t, what, func() bool {
		var err error
		stream, err = v.Stream(v.t.Context(), contract.StreamName)
		return err == nil && holds(stream.CachedInfo().State)
	})
	return stream
}

func (v natsView) awaitCount(count int) jetstream.Stream {
	v.t.Helper()
	enough := func(state jetstream.StreamState) bool { return state.Msgs >= uint64(count) }
	return v.await(fmt.Sprint(count, " messages in the stream"), enough)
}

// messages waits for at least count messages, and returns all that the stream has.
func (v natsView) messages(count int) (all []jetstream.Msg) {
	v.t.Helper()
	stream := v.awaitCount(count)
	// A cluster may put the consumer on a server that is just coming back, and lose it there.
	teststack.Eventually(v.t, "the stream's messages", func() bool {
		var err error
		all, err = readAll(v.t.Context(), stream)
		return err == nil
	})
	return all
}

func readAll(ctx context.Context, stream jetstream.Stream) (all []jetstream.Msg, err error) {
	consumer, err := stream.CreateConsumer(ctx, jetstream.ConsumerConfig{AckPolicy: jetstream.AckNonePolicy})
	if err != nil {
		return nil, err
	}
	delivered, err := consumer.Messages()
	if err != nil {
		return nil, err
	}
	defer delivered.Stop()
	for range consumer.CachedInfo().NumPending {
		message, err := delivered.Next(jetstream.NextMaxWait(15 * time.Second))
		if err != nil {
			return nil, err
		}
		all = append(all, message)
	}
	return all, nil
}

// wantFeeds checks that the stream holds, besides some foreign messages, exactly the callers' HTTP feeds.
func (v natsView) wantFeeds(foreign int, callers ...*apptest.Caller) {
	v.t.Helper()
	feeds, total := map[string][]json.RawMessage{}, foreign
	for _, c := range callers {
		feeds[c.Tenant] = rawFeed(c)
		total += len(feeds[c.Tenant])
	}
	messages := v.messages(total)
	if len(messages) != total {
		v.t.Fatalf("the stream has %d messages, want %d", len(messages), total)
	}
	for _, message := range messages {
		if message.Headers().Get("Orderfeed-Format") == "" {
			foreign--
			continue
		}
		event := decodeEvent(v.t, message.Data())
		tenant := strings.TrimPrefix(event.Source, "/orderfeed/")
		if len(feeds[tenant]) == 0 || !bytes.Equal(message.Data(), feeds[tenant][0]) ||
			message.Subject() != contract.Subject(tenant, event.Type) {
			v.t.Fatalf("out of place on %s: %.300s", message.Subject(), message.Data())
		}
		feeds[tenant] = feeds[tenant][1:]
	}
	if foreign != 0 {
		v.t.Fatalf("the count of foreign messages is off by %d", foreign)
	}
}

// wantOutline checks the stream's messages, each written as "TYPE SEQUENCE".
func (v natsView) wantOutline(want ...string) (events []contract.Event) {
	v.t.Helper()
	var got []string
	for _, message := range v.messages(len(want)) {
		event := decodeEvent(v.t, message.Data())
		events, got = append(events, event), append(got, fmt.Sprintf("%s %d", event.Type, event.Sequence))
	}
	if !slices.Equal(got, want) {
		v.t.Fatalf("the stream holds %q, want %q", got, want)
	}
	return events
}

func decodeEvent(t *testing.T, data []byte) (event contract.Event) {
	t.Helper()
	apptest.Must(t, json.Unmarshal(data, &event))
	return event
}

// rawFeed reads all that is retained. It leaves out the check against the API's description, which is slow.
func rawFeed(c *apptest.Caller) (events []json.RawMessage) {
	unchecked := *c
	unchecked.HTTP = http.DefaultClient
	for cursor := ""; ; {
		reply := unchecked.Get("/v1/changes?start=oldest&limit=1000&cursor=" + cursor).Want(http.StatusOK)
		got := apptest.Decode[contract.Page[json.RawMessage]](reply)
		events, cursor = append(events, got.Items...), *got.Page.NextCursor
		if !got.Page.HasMore {
			return events
		}
	}
}
