package client

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// Batch is the outcome of creating many orders at once.
type Batch struct {
	// Results has one entry for each order, in input order.
	Results []contract.BatchResult
	// Replayed says that an earlier request with the same idempotency key had already done the work.
	Replayed bool
}

// CreateOrders creates up to contract.MaxBatchOrders orders. A bad order gets an error in its result and does not stop
// the others.
func (c *Client) CreateOrders(ctx context.Context, orders []contract.Order, opts ...CallOption) (Batch, error) {
	lines := make([][]byte, len(orders))
	for i, order := range orders {
		line, err := json.Marshal(order)
		if err != nil {
			return Batch{}, err
		}
		lines[i] = line
	}
	return c.CreateOrdersRaw(ctx, lines, opts...)
}

// CreateOrdersRaw is CreateOrders for orders that are already JSON, which is sent unchanged. A line that is not one
// JSON value would spoil the request, so it is held back and gets contract.CodeMalformedRequest in its result. The
// lines, with a byte each and 12 more, must fit contract.MaxBatchBytes.
func (c *Client) CreateOrdersRaw(ctx context.Context, lines [][]byte, opts ...CallOption) (Batch, error) {
	return c.SendBatch(ctx, BatchRequest{Orders: lines}, opts...)
}

// CreateOrdersKeyed is CreateOrdersRaw with a key for each line. While a live order has a line's key, the line creates
// nothing, and its result has status 200 and that order's id. The keys count towards contract.MaxBatchBytes.
func (c *Client) CreateOrdersKeyed(ctx context.Context, lines [][]byte, keys []string, opts ...CallOption) (Batch, error) {
	if len(keys) != len(lines) || slices.Contains(keys, "") {
		return Batch{}, fmt.Errorf("each of the %d orders needs a key that is not empty; %d were given", len(lines), len(keys))
	}
	return c.SendBatch(ctx, BatchRequest{Orders: lines, Keys: keys}, opts...)
}

// BatchRequest is all that a batch can say.
type BatchRequest struct {
	// Orders are JSON, as for CreateOrdersRaw.
	Orders [][]byte
	// Keys and Fingerprints are nil, or have an entry for each order, which is "" for none. An order that was last
	// imported with the same fingerprint is left alone, whatever has happened to it since.
	Keys, Fingerprints []string
	// OnExisting set to contract.OnExistingUpdate replaces whole the orders that exist and differ.
	OnExisting contract.OnExisting
	// DryRun gives the results and writes nothing.
	DryRun bool
}

// batchRest is a batch's body without its orders.
type batchRest struct {
	Keys         []*string           `json:"keys,omitempty"`
	Fingerprints []*string           `json:"fingerprints,omitempty"`
	OnExisting   contract.OnExisting `json:"onExisting,omitempty"`
	DryRun       bool                `json:"dryRun,omitzero"`
}

// SendBatch creates or replaces up to contract.MaxBatchOrders orders.
func (c *Client) SendBatch(ctx context.Context, request BatchRequest, opts ...CallOption) (Batch, error) {
	batch := Batch{Results: make([]contract.BatchResult, len(request.Orders))}
	var sent []int
	var checked jsontext.Value
	for i, line := range request.Orders {
		if err := jsonv2.Unmarshal(line, &checked); err != nil {
			fault := contract.Errorf(contract.CodeMalformedRequest, "not valid JSON: %v", err)
			batch.Results[i] = contract.BatchResult{Status: fault.Code.HTTPStatus(), Error: fault}
		} else {
			sent = append(sent, i)
		}
	}
	if len(sent) == 0 {
		return batch, nil
	}
	body, err := request.encode(sent)
	if err != nil {
		return Batch{}, err
	}
	opts = append(slices.Clip(opts), Replayed(&batch.Replayed))
	answer, err := write[contract.BatchResponse](ctx, c, http.MethodPost, "/v1/order-batches", body, opts)
	if err != nil {
		return Batch{}, err
	}
	if len(answer.Results) != len(sent) {
		return Batch{}, fmt.Errorf("the server gave %d results for %d orders", len(answer.Results), len(sent))
	}
	for i, result := range answer.Results {
		batch.Results[sent[i]] = result
	}
	return batch, nil
}

// encode makes the body for the orders with these indexes.
func (r BatchRequest) encode(sent []int) (json.RawMessage, error) {
	for _, texts := range [][]string{r.Keys, r.Fingerprints} {
		if texts != nil && len(texts) != len(r.Orders) {
			return nil, fmt.Errorf("%d keys or fingerprints were given for %d orders", len(texts), len(r.Orders))
		}
	}
	rest, err := jsonv2.Marshal(batchRest{pickTexts(r.Keys, sent), pickTexts(r.Fingerprints, sent), r.OnExisting, r.DryRun})
	if err != nil {
		return nil, fmt.Errorf("the orders' keys and fingerprints: %w", err)
	}
	orders := make([][]byte, len(sent))
	for i, index := range sent {
		orders[i] = r.Orders[index]
	}
	// The orders join the object of the rest as its first member.
	separator := when(string(rest) != "{}", ",")
	return slices.Concat([]byte(`{"orders":[`), bytes.Join(orders, []byte(",")), []byte("]"+separator), rest[1:]), nil
}

// pickTexts returns the texts with these indexes, with nil for an empty one, or nil if all are empty.
func pickTexts(texts []string, indexes []int) []*string {
	if !slices.ContainsFunc(texts, func(text string) bool { return text != "" }) {
		return nil
	}
	picked := make([]*string, len(indexes))
	for i, index := range indexes {
		if texts[index] != "" {
			picked[i] = &texts[index]
		}
	}
	return picked
}
