package client

import (
	"context"
	"encoding/json"
	"iter"
	"net/url"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// OrderVersion is one version of an order, with how and by which API key it was made. A version that was stored before
// the server recorded those has neither.
type OrderVersion struct {
	contract.Order
	Action contract.Action `json:"action,omitempty"`
	Actor  string          `json:"actor,omitempty"`
}

func historyQuery(paging Paging) url.Values {
	return paging.query(map[string]string{"include": "action,actor"})
}

// OrderHistory is OrderVersions with each version's action and actor.
func (c *Client) OrderHistory(ctx context.Context, id string, paging Paging) iter.Seq2[OrderVersion, error] {
	return items[OrderVersion](ctx, c, orderPath(id)+"/versions", historyQuery(paging))
}

// OrderHistoryPagesRaw is OrderHistory a page at a time, as JSON. That is not the order's exact bytes, so it does not
// serve for a content digest.
func (c *Client) OrderHistoryPagesRaw(
	ctx context.Context, id string, paging Paging,
) iter.Seq2[contract.Page[json.RawMessage], error] {
	return pages[json.RawMessage](ctx, c, orderPath(id)+"/versions", historyQuery(paging))
}
