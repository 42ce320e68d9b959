package client

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// Continuity says how a request of order events relates to the last one that was handled.
type Continuity string

const (
	// InOrder is a request that goes on where the last one ended.
	InOrder Continuity = "in order"
	// Gap is a request before which events may be missing, as after the endpoint's cursor was moved forward.
	Gap Continuity = "gap"
	// Replay is a request that starts at events that were already handled, as after the cursor was moved back.
	Replay Continuity = "replay"
	// Reset is a request that says that the endpoint's cursor has expired. It has no events. Load a new snapshot.
	Reset Continuity = "reset"
)

// ReceivedOrders is a verified request of order events.
type ReceivedOrders struct {
	contract.OrderChanges
	// ID is the request's webhook-id.
	ID         string
	Continuity Continuity
}

// NewOrderWebhookHandler is NewWebhookHandler for one endpoint's order events. It calls handle for one request at a
// time, and not for a repeat of a request that was handled. Pings and export webhooks are answered and dropped.
//
// cursor is the Cursor of the last request that was handled, or else the endpoint's own. If it is empty, the first
// request counts as InOrder.
func NewOrderWebhookHandler(cursor string, handle func(context.Context, ReceivedOrders) error, secrets ...string) (http.Handler, error) {
	chain := NewOrderChain(cursor)
	return NewWebhookHandler(func(ctx context.Context, webhook ReceivedWebhook) error {
		return chain.Handle(ctx, webhook, handle)
	}, secrets...)
}

// OrderChain follows the requests of one endpoint by their cursors. Use it directly in a handler that also takes other
// webhooks. It is safe for concurrent use.
type OrderChain struct {
	mutex sync.Mutex
	// These are of the last request that was handled. Only cursor is known before the first.
	cursor    string
	timestamp time.Time
	sequence  contract.Sequence
}

// NewOrderChain makes an OrderChain that starts at a cursor, as NewOrderWebhookHandler does.
func NewOrderChain(cursor string) *OrderChain { return &OrderChain{cursor: cursor} }

// Handle calls handle unless the webhook is a repeat or carries no part of the feed. The chain moves on if that succeeds.
func (c *OrderChain) Handle(ctx context.Context, webhook ReceivedWebhook, handle func(context.Context, ReceivedOrders) error) error {
	if webhook.Orders == nil {
		return nil
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.repeats(webhook) {
		return nil
	}
	orders := *webhook.Orders
	if err := handle(ctx, ReceivedOrders{OrderChanges: orders, ID: webhook.ID, Continuity: c.continuity(webhook)}); err != nil {
		return err
	}
	c.cursor, c.timestamp, c.sequence = orders.Cursor, webhook.Timestamp.Time, 0
	if count := len(orders.Events); count > 0 {
		c.sequence = orders.Events[count-1].Sequence
	}
	return nil
}

// repeats relies on the timestamp, which a repeat keeps and which is later in each new request, also in a replay.
func (c *OrderChain) repeats(webhook ReceivedWebhook) bool {
	if c.timestamp.IsZero() {
		return webhook.Type == contract.WebhookOrdersChanged && webhook.Orders.Cursor == c.cursor
	}
	return webhook.Orders.PreviousCursor != c.cursor && !webhook.Timestamp.After(c.timestamp)
}

func (c *OrderChain) continuity(webhook ReceivedWebhook) Continuity {
	orders := webhook.Orders
	switch {
	case webhook.Type == contract.WebhookFeedReset:
		return Reset
	case c.cursor == "" || orders.PreviousCursor == c.cursor:
		return InOrder
	case len(orders.Events) > 0 && orders.Events[0].Sequence <= c.sequence:
		return Replay
	default:
		return Gap
	}
}
