package notify_test

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/app"
	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/orderstore/retention"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/services/notify"
)

// withoutRepeats drops each request whose id came before, and checks that it has the same body.
func withoutRepeats(t *testing.T, arrivals []arrival) []arrival {
	t.Helper()
	bodies := map[string][]byte{}
	return slices.DeleteFunc(arrivals, func(got arrival) bool {
		first, repeated := bodies[got.id]
		if repeated && !bytes.Equal(first, got.body) {
			t.Errorf("%s was repeated as %s", first, got.body)
		}
		bodies[got.id] = got.body
		return repeated
	})
}

func TestAKilledOrFrozenSenderCausesOnlyARepeat(t *testing.T) {
	d, receiver := deploy(t, timeout(time.Hour)), listen(t, hang)
	orders, killed := d.Serve("orders").Caller("shop"), d.Spawn("notify")
	endpoint := register(orders.At(killed.Server), receiver.URL, orderEvents, `,"maxEvents":3`)
	orders.Create()
	receiver.await(1)
	orders.Seed(10)
	killed.Kill()
	// This saves waiting for the end of its term, which the frozen sender below shows.
	_, err := d.DB().Collection("webhook_senders").DeleteMany(t.Context(), bson.M{})
	apptest.Must(t, err)

	// The second sender gets its answer only after a third has gone on without it.
	frozen, thaw := context.WithCancel(t.Context())
	defer thaw()
	receiver.switchTo(func(http.ResponseWriter, *http.Request) { <-frozen.Done() })
	second := d.Spawn("notify")
	receiver.await(2)
	second.Pause()
	receiver.switchTo(status(http.StatusOK))

	c := orders.At(d.Serve("notify"))
	awaitNoLag(t, c, endpoint)
	thaw()
	second.Resume()
	orders.Seed(10)
	awaitNoLag(t, c, endpoint)
	got := receiver.got()
	if got[0].id != got[1].id || got[0].id != got[2].id {
		t.Errorf("the first request went out as %s, %s and %s", got[0].id, got[1].id, got[2].id)
	}
	got = withoutRepeats(t, got)
	wantChain(t, endpoint.Cursor, got)
	wantSequences(t, got, 1, 21)
}

func TestTenantsMoveBetweenInstancesWithOneRequestAtATime(t *testing.T) {
	const tenants, events = 8, 60
	d := deploy(t, timeout(time.Hour))
	orders, first := d.Serve("orders"), d.Serve("notify")
	var receivers []*receiver
	var endpoints []contract.WebhookEndpoint
	for i := range tenants {
		var open atomic.Int32
		receivers = append(receivers, listen(t, func(http.ResponseWriter, *http.Request) {
			if open.Add(1) > 1 {
				t.Error("two requests are under way")
			}
			time.Sleep(40 * time.Millisecond)
			open.Add(-1)
		}))
		c := orders.Caller(fmt.Sprint("shop", i))
		c.Seed(events)
		endpoints = append(endpoints, register(c.At(first), receivers[i].URL, orderEvents, `,"cursor":"oldest","maxEvents":1`))
	}
	d.Serve("notify")
	receivers[tenants-1].await(events * 2 / 3)
	first.Stop()
	for i, receiver := range receivers {
		eventually(t, "all events arrive", func() bool { return len(withoutRepeats(t, receiver.got())) == events })
		got := withoutRepeats(t, receiver.got())
		wantChain(t, endpoints[i].Cursor, got)
		wantSequences(t, got, 1, events)
	}
}

func TestAnEndpointThatKeepsFailingIsDisabledAndLosesNothing(t *testing.T) {
	soon := func(config *notify.Config) { config.Orders.DisableAfter = time.Second }
	c, receiver := deploy(t, orderRetries(100*time.Millisecond), soon).Serve(app.All).Caller("shop"), listen(t, refuseWith("down"))
	endpoint := register(c, receiver.URL, orderEvents)
	c.Create()
	disabled := awaitEndpoint(t, c, endpoint, "is disabled", func(e contract.WebhookEndpoint) bool { return !e.Enabled })
	if disabled.DisabledReason == "" || disabled.Cursor != endpoint.Cursor {
		t.Errorf("got %+v", disabled)
	}
	c.Seed(4)
	receiver.switchTo(status(http.StatusOK))
	patch(c, endpoint, `{"enabled":true}`)
	awaitNoLag(t, c, endpoint)
	wantSequences(t, withoutRepeats(t, receiver.got()), 1, 5)
}

func TestOnlyAnEndpointThatMissedPurgedEventsGetsAReset(t *testing.T) {
	c := deploy(t).Serve(app.All).Caller("shop")
	behind, filtered := listen(t, status(http.StatusOK)), listen(t, status(http.StatusOK))
	disabled := register(c, behind.URL, orderEvents, `,"enabled":false`)
	deletions := register(c, filtered.URL, `,"events":["order.deleted"]`)
	ids := c.Seed(5)
	awaitNoLag(t, c, deletions)
	orders, err := orderstore.Open(t.Context(), c.DB())
	apptest.Must(t, err)
	apptest.Must(t, retention.Purge(t.Context(), orders, time.Now().Add(time.Hour)))
	oldest := c.Head().FeedCursor
	c.Do(http.MethodDelete, "/v1/orders/"+ids[0], "")
	patch(c, disabled, `{"enabled":true}`)

	got := behind.await(2)
	if got[0].Type != contract.WebhookFeedReset || got[0].orders().Cursor != oldest {
		t.Errorf("got %s, want a reset to %s", got[0].body, oldest)
	}
	wantChain(t, disabled.Cursor, got)
	wantSequences(t, got, 6, 6)
	wantChain(t, deletions.Cursor, filtered.await(1))
	wantSequences(t, filtered.got()[:1], 6, 6)
}
