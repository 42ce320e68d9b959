package main

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func TestWebhooksPrintsOrderEventsAndManagesAnEndpoint(t *testing.T) {
	sh, api := connected(t)
	listener := sh.start("webhooks", "listen", "--orders", "--listen", "127.0.0.1:0")
	listener.says("Listening")
	listener.says(api.Create().ID)
	listener.interrupt().exits(0)
	equal(t, "the printed events", listener.stdout.String(), sh.run("changes"))

	reader, writer, err := os.Pipe()
	apptest.Must(t, errors.Join(err, reader.Close()))
	defer writer.Close()
	unread := sh.command("webhooks", "listen", "--orders", "--listen", "127.0.0.1:0")
	unread.Stdout = writer
	unread.start().says("Listening")
	api.Create()
	unread.exits(exitClosedPipe)
	equal(t, "endpoints left", sh.run("webhooks", "list"), "")

	var repaired atomic.Bool
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if !repaired.Load() {
			http.Error(w, "closed today", http.StatusGone)
		}
	}))
	defer receiver.Close()
	endpoint := func(args ...string) contract.WebhookEndpoint {
		return parseLines[contract.WebhookEndpoint](t, sh.run(append([]string{"webhooks"}, args...)...))[0]
	}
	sh.start("webhooks", "create", receiver.URL, "--cursor", "").exits(exitUsage, "--cursor is empty")
	id := endpoint("create", receiver.URL, "--events", "order.created", "--cursor", "oldest", "--fields", "total").ID
	teststack.Eventually(t, "the endpoint to be disabled", func() bool { return !endpoint("get", id).Enabled })
	sh.start("webhooks", "redeliver", "--failed").exits(0, "Skipped 1 delivery to "+id+", which is disabled")
	pending := parseLines[contract.WebhookDelivery](t, sh.run("webhooks", "deliveries", "--endpoint", id, "--status", "pending"))[0]
	shown := parseLines[contract.WebhookDelivery](t, sh.run("webhooks", "delivery", pending.ID))[0]
	equal(t, "the answer", shown.Attempts[0].Response, "closed today")
	equal(t, "totals in the body", strings.Count(string(shown.Body), `"total"`), 2)

	repaired.Store(true)
	endpoint("update", id, "--enable")
	teststack.Eventually(t, "the endpoint to catch up", func() bool { return *endpoint("list").Lag == 0 })
}
