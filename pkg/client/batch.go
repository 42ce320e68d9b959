package client

import (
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
	return c.createBatch(ctx, lines, nil, opts)
}

// CreateOrdersKeyed is CreateOrdersRaw with a key for each line. While a live order has a line's key, the line creates
// nothing, and its result has status 200 and that order's id. The keys count towards contract.MaxBatchBytes.
func (c *Client) CreateOrdersKeyed(ctx context.Context, lines [][]byte, keys []string, opts ...CallOption) (Batch, error) {
	if len(keys) != len(lines) {
		return Batch{}, fmt.Errorf("%d keys were given for %d orders", len(keys), len(lines))
	}
	return c.createBatch(ctx, lines, keys, opts)
}

func (c *Client) createBatch(ctx context.Context, lines [][]byte, keys []string, opts []CallOption) (Batch, error) {
	const opening, beforeKeys = `{"orders":[`, `,"keys":`
	size := len(opening) + len(beforeKeys) + len("][]}")
	for _, key := range keys {
		size += len(key) + len(`"",`)
	}
	for _, line := range lines {
		size += len(line) + 1
	}
	batch := Batch{Results: make([]contract.BatchResult, len(lines))}
	body := append(make(json.RawMessage, 0, size), opening...)
	sent := make([]int, 0, len(lines))
	var sentKeys []string
	var checked jsontext.Value
	for i, line := range lines {
		if err := jsonv2.Unmarshal(line, &checked); err != nil {
			fault := contract.Errorf(contract.CodeMalformedRequest, "not valid JSON: %v", err)
			batch.Results[i] = contract.BatchResult{Status: fault.Code.HTTPStatus(), Error: fault}
			continue
		}
		body = append(append(body, when(len(sent) > 0, ",")...), line...)
		sent = append(sent, i)
		if keys != nil {
			sentKeys = append(sentKeys, keys[i])
		}
	}
	if len(sent) == 0 {
		return batch, nil
	}
	body = append(body, ']')
	if keys != nil {
		list, err := jsonv2.Marshal(sentKeys)
		if err != nil {
			return Batch{}, fmt.Errorf("the orders' keys: %w", err)
		}
		body = append(append(body, beforeKeys...), list...)
	}
	opts = append(slices.Clip(opts), Replayed(&batch.Replayed))
	answer, err := write[contract.BatchResponse](ctx, c, http.MethodPost, "/v1/order-batches", append(body, '}'), opts)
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
