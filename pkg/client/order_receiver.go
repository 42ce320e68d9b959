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

// Checkpoint describes the last request that a receiver has handled. Before the first one it has only the endpoint's
// Cursor. If that is empty too, the first request counts as InOrder.
type Checkpoint struct {
	Cursor string `json:"cursor"`
	// Timestamp tells a repeat from a new request, and Sequence tells a replay from a gap.
	Timestamp time.Time         `json:"timestamp"`
	Sequence  contract.Sequence `json:"sequence"`
}

// ReceivedOrders is a verified request of order events.
type ReceivedOrders struct {
	contract.OrderChanges
	// ID is the request's webhook-id.
	ID         string
	Continuity Continuity
	// Checkpoint is what to store together with the effects of the events, and to start from after a restart.
	Checkpoint Checkpoint
}

// NewOrderWebhookHandler is NewWebhookHandler for one endpoint's order events. It calls handle for one request at a
// time, and not for a repeat of a request that was handled. Pings and export webhooks are answered and dropped.
func NewOrderWebhookHandler(
	from Checkpoint, handle func(context.Context, ReceivedOrders) error, secrets ...string,
) (http.Handler, error) {
	chain := NewOrderChain(from)
	return NewWebhookHandler(func(ctx context.Context, webhook ReceivedWebhook) error {
		return chain.Handle(ctx, webhook, handle)
	}, secrets...)
}

// OrderChain follows the requests of one endpoint by their cursors. Use it directly in a handler that also takes other
// webhooks. It is safe for concurrent use.
type OrderChain struct {
	mutex sync.Mutex
	last  Checkpoint
}

// NewOrderChain makes an OrderChain that starts at a Checkpoint.
func NewOrderChain(from Checkpoint) *OrderChain { return &OrderChain{last: from} }

// Handle calls handle, unless the webhook is a repeat or carries no part of the feed. If handle succeeds, the chain
// moves on.
func (c *OrderChain) Handle(
	ctx context.Context, webhook ReceivedWebhook, handle func(context.Context, ReceivedOrders) error,
) error {
	if webhook.Orders == nil {
		return nil
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.last.covers(webhook) {
		return nil
	}
	orders := ReceivedOrders{
		OrderChanges: *webhook.Orders, ID: webhook.ID,
		Continuity: c.last.continuity(webhook), Checkpoint: checkpointAfter(webhook),
	}
	if err := handle(ctx, orders); err != nil {
		return err
	}
	c.last = orders.Checkpoint
	return nil
}

func checkpointAfter(webhook ReceivedWebhook) Checkpoint {
	after := Checkpoint{Cursor: webhook.Orders.Cursor, Timestamp: webhook.Timestamp.Time}
	if events := webhook.Orders.Events; len(events) > 0 {
		after.Sequence = events[len(events)-1].Sequence
	}
	return after
}

// covers reports whether the webhook is a repeat. A repeat keeps its timestamp, and each new request has a later one,
// also in a replay.
func (c Checkpoint) covers(webhook ReceivedWebhook) bool {
	return webhook.Orders.PreviousCursor != c.Cursor && !webhook.Timestamp.After(c.Timestamp)
}

func (c Checkpoint) continuity(webhook ReceivedWebhook) Continuity {
	orders := webhook.Orders
	switch {
	case webhook.Type == contract.WebhookFeedReset:
		return Reset
	case c.Cursor == "" || orders.PreviousCursor == c.Cursor:
		return InOrder
	case len(orders.Events) > 0 && orders.Events[0].Sequence <= c.Sequence:
		return Replay
	default:
		return Gap
	}
}
