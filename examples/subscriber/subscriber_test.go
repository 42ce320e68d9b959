package main

import (
	"context"
	"log"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func TestMain(m *testing.M) { apptest.Main(m) }

func TestTheFileEqualsTheServerThroughRepeatsGapsAndResets(t *testing.T) {
	c := apptest.Start(t)
	var logged strings.Builder
	s := &subscriber{
		api: c.SDK, js: teststack.JetStream(t, c.NATS.SubscriberURL),
		path: filepath.Join(t.TempDir(), "statuses.json"), log: log.New(&logged, "", 0),
	}
	operator := teststack.JetStream(t, c.NATS.URL)
	awaitStream := func(messages uint64) (stream jetstream.Stream) {
		teststack.Eventually(t, "the relay", func() bool {
			var err error
			stream, err = operator.Stream(t.Context(), contract.StreamName)
			return err == nil && stream.CachedInfo().State.Msgs == messages
		})
		return stream
	}
	awaitFile := func() {
		t.Helper()
		head := c.Head()
		teststack.Eventually(t, "the file to equal the server", func() bool {
			held, err := readStatuses(s.path)
			apptest.Must(t, err)
			return held != nil && held.Cursor == head.FeedCursor && held.Digest == head.Digest && int64(len(held.Orders)) == head.Count
		})
	}
	// following runs the subscriber during some steps, and checks what it had to do besides applying events.
	following := func(wantLog string, steps func()) {
		t.Helper()
		logged.Reset()
		ctx, stop := context.WithCancel(t.Context())
		ended := make(chan error, 1)
		go func() { ended <- s.follow(ctx) }()
		awaitFile()
		steps()
		awaitFile()
		stop()
		if err := <-ended; logged.String() != wantLog {
			t.Fatalf("it logged %q and ended with %v; want %q", logged.String(), err, wantLog)
		}
	}

	ids := c.Seed(20)
	awaitStream(20)
	following("loaded 20 orders at sequence 20\n", func() {
		c.Do(http.MethodDelete, "/v1/orders/"+ids[0], "").Want(http.StatusNoContent)
	})

	// It catches up with these over HTTP, and then gets them again from NATS.
	paid := c.Create()
	c.Do(http.MethodPost, "/v1/orders/"+paid.ID+"/payment", "").Want(http.StatusOK)
	following("", func() { c.Create() })
	if got := s.held.Orders[paid.ID]; got != (row{Version: 2, Status: contract.StatusPaid}) {
		t.Fatalf("the paid order is %+v", got)
	}

	c.Create()
	c.Create()
	apptest.Must(t, awaitStream(26).DeleteMsg(t.Context(), 25))
	consumer, err := s.js.Consumer(t.Context(), contract.StreamName, "statuses-shop")
	apptest.Must(t, err)
	logged.Reset()
	for s.held.Sequence < 26 {
		apptest.Must(t, s.takeBatch(t.Context(), consumer))
	}
	awaitFile()
	if logged.String() != "gap between 24 and 26: reading over HTTP\n" {
		t.Fatalf("it logged %q", logged.String())
	}

	store, err := orderstore.Open(t.Context(), c.DB())
	apptest.Must(t, err)
	c.Create()
	following("loaded 24 orders at sequence 27\n", func() {
		_, err := store.ResetFeed(t.Context())
		apptest.Must(t, err)
	})
}
