package importer

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// fullBytes leaves room within contract.MaxBatchBytes for one more line of any length, and for the keys.
const fullBytes = 4 << 20

// batch is consecutive lines, bad ones included so that they are reported in order.
type batch struct {
	lines       []line
	bytes       int
	externalIDs map[string]bool
	done        chan error
}

func newBatch() *batch {
	return &batch{lines: make([]line, 0, contract.MaxBatchOrders), externalIDs: map[string]bool{}, done: make(chan error, 1)}
}

func (b *batch) add(l line) {
	b.lines, b.bytes = append(b.lines, l), b.bytes+len(l.order)
	if id := l.externalID(); len(id) > 0 {
		b.externalIDs[string(id)] = true
	}
}

func (b *batch) full() bool { return len(b.lines) == contract.MaxBatchOrders || b.bytes >= fullBytes }

func (b *batch) competesWith(others []*batch) bool {
	for _, other := range others {
		for id := range b.externalIDs {
			if other.externalIDs[id] {
				return true
			}
		}
	}
	return false
}

// send creates the sound lines' orders, and notes each outcome in its line.
func (b *batch) send(ctx context.Context, api *client.Client) error {
	var sent []*line
	var keys []byte
	body := append(make(json.RawMessage, 0, b.bytes+64*len(b.lines)), `{"orders":[`...)
	for i := range b.lines {
		if l := &b.lines[i]; l.fault == nil {
			if len(sent) > 0 {
				body, keys = append(body, ','), append(keys, ',')
			}
			body, keys, sent = append(body, l.order...), append(l.appendKey(append(keys, '"')), '"'), append(sent, l)
		}
	}
	if len(sent) == 0 {
		return nil
	}
	var answer contract.BatchResponse
	if err := api.Do(ctx, http.MethodPost, "/v1/order-batches", nil, json.RawMessage(fmt.Appendf(body, `],"keys":[%s]}`, keys)), &answer); err != nil {
		return err
	}
	if len(answer.Results) != len(sent) {
		return fmt.Errorf("the server gave %d results for %d orders", len(answer.Results), len(sent))
	}
	for i, result := range answer.Results {
		sent[i].fault, sent[i].existed = result.Error, result.Status == http.StatusOK
	}
	return nil
}
