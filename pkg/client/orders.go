package client

import (
	"context"
	"encoding/json"
	"iter"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

const ordersPath = "/v1/orders"

func orderPath(id string) string { return ordersPath + "/" + url.PathEscape(id) }

// CreateOrder needs only the order's Currency and Items.
func (c *Client) CreateOrder(ctx context.Context, order contract.Order, opts ...CallOption) (contract.Order, error) {
	return write[contract.Order](ctx, c, http.MethodPost, ordersPath, order, opts)
}

// GetOrder reads an order. A deleted one is contract.CodeNotFound.
func (c *Client) GetOrder(ctx context.Context, id string) (contract.Order, error) {
	return get[contract.Order](ctx, c, orderPath(id), nil)
}

// GetOrderRaw reads an order's bytes as the server wrote them.
func (c *Client) GetOrderRaw(ctx context.Context, id string) (json.RawMessage, error) {
	return get[json.RawMessage](ctx, c, orderPath(id), nil)
}

// ReplaceOrder replaces the whole order. If order.Version is set and stale, it fails with contract.CodeVersionMismatch.
func (c *Client) ReplaceOrder(
	ctx context.Context, id string, order contract.Order, opts ...CallOption,
) (contract.Order, error) {
	return write[contract.Order](ctx, c, http.MethodPut, orderPath(id), order, opts)
}

// PatchOrder changes the fields that the patch names.
func (c *Client) PatchOrder(ctx context.Context, id string, patch OrderPatch, opts ...CallOption) (contract.Order, error) {
	return write[contract.Order](ctx, c, http.MethodPatch, orderPath(id), patch, opts)
}

// DeleteOrder replaces the order with its tombstone.
func (c *Client) DeleteOrder(ctx context.Context, id string, opts ...CallOption) error {
	return c.Do(ctx, http.MethodDelete, orderPath(id), nil, nil, nil, opts...)
}

// TransitionOrder approves, pays, ships, delivers or cancels an order, and merges metadata, which may be nil.
func (c *Client) TransitionOrder(
	ctx context.Context, id string, transition contract.Transition, metadata map[string]string, opts ...CallOption,
) (contract.Order, error) {
	body := struct {
		Metadata map[string]string `json:"metadata,omitempty"`
	}{metadata}
	return write[contract.Order](ctx, c, http.MethodPost, orderPath(id)+"/"+url.PathEscape(string(transition)), body, opts)
}

// OrderDigest gives the count, digest, content digest and feed position of all live orders after every acknowledged
// write.
func (c *Client) OrderDigest(ctx context.Context) (contract.HeadState, error) {
	return get[contract.HeadState](ctx, c, "/v1/order-digest", nil)
}

// OrderQuery filters and sorts a list of orders. The zero value lists all live orders, oldest first.
type OrderQuery struct {
	Paging
	// A nil list does not filter. An empty one fails with contract.CodeInvalidParameter.
	Statuses   []contract.Status
	IDs        []string // 250 at most
	CustomerID string
	ExternalID string
	Email      string // in any letter case
	Reference  string // of a payment or a refund, or a tracking number
	// These are RFC 3339 times or bare dates. A range includes its start and excludes its end, except that a bare
	// ToDate includes its whole UTC day.
	FromDate, ToDate, UpdatedSince, UpdatedBefore string
	// IncludeDeleted defaults to true with UpdatedSince, and otherwise to false.
	IncludeDeleted *bool
	// Fields narrows each order to these, its id and its version.
	Fields []string
	// Sort is "createdAt" or "updatedAt"; a leading "-" reverses it.
	Sort string
	// Snapshot pins the whole walk to the position in its pages' FeedCursor.
	Snapshot bool
	// Page jumps to a numbered page, from 1, in place of Cursor.
	Page int
}

func (q OrderQuery) values() url.Values {
	query := q.query(map[string]string{
		"customerId": q.CustomerID, "externalId": q.ExternalID, "email": q.Email, "reference": q.Reference,
		"fromDate": q.FromDate, "toDate": q.ToDate, "updatedSince": q.UpdatedSince, "updatedBefore": q.UpdatedBefore,
		"fields": strings.Join(q.Fields, ","), "sort": q.Sort,
		"consistency": when(q.Snapshot, "snapshot"), "page": number(q.Page),
	})
	setList(query, "ids", q.IDs)
	setList(query, "status", q.Statuses)
	if q.IncludeDeleted != nil {
		query.Set("includeDeleted", strconv.FormatBool(*q.IncludeDeleted))
	}
	return query
}

// setList sends even an empty list, for the server to refuse: left out, it would match every order.
func setList[T ~string](query url.Values, name string, list []T) {
	if list == nil {
		return
	}
	words := make([]string, len(list))
	for i, word := range list {
		words[i] = string(word)
	}
	query.Set(name, strings.Trim(strings.Join(words, ","), ", "))
}

// ListOrders reads one page of orders.
func (c *Client) ListOrders(ctx context.Context, q OrderQuery) (contract.Page[contract.Order], error) {
	return get[contract.Page[contract.Order]](ctx, c, ordersPath, q.values())
}

// ListOrdersRaw reads one page of orders, each in the bytes that the server wrote.
func (c *Client) ListOrdersRaw(ctx context.Context, q OrderQuery) (contract.Page[json.RawMessage], error) {
	return get[contract.Page[json.RawMessage]](ctx, c, ordersPath, q.values())
}

// Orders yields every order that matches, reading pages as they are needed.
func (c *Client) Orders(ctx context.Context, q OrderQuery) iter.Seq2[contract.Order, error] {
	return items[contract.Order](ctx, c, ordersPath, q.values())
}

// OrderPagesRaw yields every page of a walk, each order in the bytes that the server wrote.
func (c *Client) OrderPagesRaw(ctx context.Context, q OrderQuery) iter.Seq2[contract.Page[json.RawMessage], error] {
	return pages[json.RawMessage](ctx, c, ordersPath, q.values())
}

// OrderItems yields an order's items.
func (c *Client) OrderItems(ctx context.Context, id string, paging Paging) iter.Seq2[contract.Item, error] {
	return items[contract.Item](ctx, c, orderPath(id)+"/items", paging.query(nil))
}

// OrderVersions yields an order's versions, as far back as the feed is retained.
func (c *Client) OrderVersions(ctx context.Context, id string, paging Paging) iter.Seq2[contract.Order, error] {
	return items[contract.Order](ctx, c, orderPath(id)+"/versions", paging.query(nil))
}

// OrderVersionPagesRaw is OrderVersions a page at a time, each version in the bytes that the server wrote.
func (c *Client) OrderVersionPagesRaw(
	ctx context.Context, id string, paging Paging,
) iter.Seq2[contract.Page[json.RawMessage], error] {
	return pages[json.RawMessage](ctx, c, orderPath(id)+"/versions", paging.query(nil))
}
