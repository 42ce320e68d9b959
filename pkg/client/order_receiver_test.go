package client_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/orderfeed/orderfeed/pkg/client"
)

// changed is a request that was made at a second, with one event that has the sequence to.
func changed(second, from, to int) string {
	return fmt.Sprintf(`{"type":"orders.changed","timestamp":"2027-01-01T00:00:%02d.000Z","data":{"previousCursor":"c%d","cursor":"c%d",`+
		`"events":[{"type":"order.updated","sequence":"%020d","data":{"id":"ord_a","version":%d}}]}}`, second, from, to, to, to)
}

func TestTheOrderHandlerSkipsRepeatsAndReportsEveryBreak(t *testing.T) {
	t.Run("in one run", func(t *testing.T) { handleEveryKindOfRequest(t, false) })
	t.Run("with a restart before each request", func(t *testing.T) { handleEveryKindOfRequest(t, true) })
}

func handleEveryKindOfRequest(t *testing.T, restart bool) {
	const secret, notHandled = "whsec_bmV3", client.Continuity("")
	const reset = `{"type":"feed.reset","timestamp":"2027-01-01T00:00:09.000Z",` +
		`"data":{"previousCursor":"c3","cursor":"c20","events":[]}}`
	var got client.ReceivedOrders
	var outcome error
	saved := client.Checkpoint{Cursor: "c1"}
	newHandler := func() http.Handler {
		return must(client.NewOrderWebhookHandler(saved, func(_ context.Context, orders client.ReceivedOrders) error {
			got = orders
			if outcome == nil {
				saved = orders.Checkpoint
			}
			return outcome
		}, secret))
	}
	handler := newHandler()
	for _, step := range []struct {
		name, body string
		outcome    error
		want       client.Continuity
		status     int
	}{
		{"the first", changed(2, 1, 2), nil, client.InOrder, 204},
		{"its repeat", changed(2, 1, 2), nil, notHandled, 204},
		{"an export", completed, nil, notHandled, 204},
		{"one that fails", changed(3, 2, 3), errors.New("busy"), client.InOrder, 500},
		{"its retry", changed(3, 2, 3), nil, client.InOrder, 204},
		{"a late repeat", changed(2, 1, 2), nil, notHandled, 204},
		{"a skip", changed(5, 7, 8), nil, client.Gap, 204},
		{"a replay", changed(6, 1, 2), nil, client.Replay, 204},
		{"the replay goes on", changed(7, 2, 3), nil, client.InOrder, 204},
		{"a replay of only the last request", changed(8, 2, 3), nil, client.Replay, 204},
		{"a reset", reset, nil, client.Reset, 204},
		{"the reset again", reset, nil, notHandled, 204},
		{"after the reset", changed(10, 20, 21), nil, client.InOrder, 204},
	} {
		if restart {
			handler = newHandler()
		}
		got, outcome = client.ReceivedOrders{}, step.outcome
		w := httptest.NewRecorder()
		handler.ServeHTTP(w, signedBody(secret, time.Now(), step.body, step.body))
		if w.Code != step.status || got.Continuity != step.want {
			t.Errorf("%s: status %d, handled as %q", step.name, w.Code, got.Continuity)
		}
	}
	if order := must(got.Events[0].Order()); order.ID != "ord_a" || order.Version != 21 {
		t.Errorf("the last event has %+v", order)
	}
}
