package faults

import (
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"net/http/httptest"
	"slices"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// addOrderReceiver gives the tenant an endpoint for its whole feed. The receiver refuses some requests by itself.
func (l *load) addOrderReceiver(n *tenant) {
	receiver := httptest.NewUnstartedServer(nil)
	l.t.Cleanup(receiver.Close)
	endpoint, err := n.api.CreateWebhookEndpoint(l.t.Context(), contract.WebhookEndpointRequest{
		URL: "http://" + receiver.Listener.Addr().String(), Events: contract.OrderWebhookTypes,
		Cursor: contract.CursorOldest, Fields: []string{contract.Every},
	})
	apptest.Must(l.t, err)
	start := client.Checkpoint{Cursor: endpoint.Cursor}
	receiver.Config.Handler, err = client.NewOrderWebhookHandler(start, n.receiveOrders, endpoint.Secret)
	apptest.Must(l.t, err)
	receiver.Start()
}

// receiveOrders records a request's events. A request that does not follow the one before it leaves a mark among them.
func (n *tenant) receiveOrders(_ context.Context, orders client.ReceivedOrders) error {
	if rand.N(50) == 0 {
		return errors.New("refused at random")
	}
	switch orders.Continuity {
	case client.Reset:
		n.pushed.add(event{kind: contract.EventFeedReset, cursor: orders.Cursor})
	case client.Gap, client.Replay:
		n.pushed.add(event{record: record{version: version{ID: "a " + string(orders.Continuity)}}})
	case client.InOrder:
	}
	for _, received := range orders.Events {
		e, err := eventOf(received)
		if err != nil {
			return err
		}
		n.pushed.add(e)
	}
	return nil
}

// hasBeenPushed reports whether the receiver has so many events of the present history.
func (n *tenant) hasBeenPushed(count int) bool {
	events, reset := n.start.eventsAfter(n.pushed.all())
	return len(events) >= count && (reset != nil || n.start.cursor == "")
}

// receiverIsTheServer wants exactly the feed, after a feed.reset if the history began with a restore. The SDK's handler
// has dropped the repeats.
func (c *checker) receiverIsTheServer() {
	events, reset := c.start.eventsAfter(c.pushed)
	if c.start.cursor != "" && reset == nil {
		c.report("no feed.reset came with the cursor %s", c.start.cursor)
	}
	c.sameAsFeed(events)
	copied := evidence{start: c.start, feed: events}.replay(0, c.head.Sequence)
	c.isTheHead("the receiver's copy", slices.Collect(maps.Values(copied)))
}
