package importer

import (
	"context"
	"net/http"

	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// fullBytes leaves room within contract.MaxBatchBytes for one more line of any length, and for the keys.
const fullBytes = 4 << 20

// batch is consecutive lines, bad ones included so that they are reported in order.
type batch struct {
	lines []line
	bytes int
	// ids are the lines' ids and external ids.
	ids  map[string]bool
	done chan error
}

func newBatch() *batch {
	return &batch{lines: make([]line, 0, contract.MaxBatchOrders), ids: map[string]bool{}, done: make(chan error, 1)}
}

func (b *batch) add(l line) {
	b.lines = append(b.lines, l)
	b.bytes += len(l.order)
	if id := l.externalID(); len(id) > 0 {
		b.ids[string(id)] = true
	}
	if l.id != "" {
		b.ids[l.id] = true
	}
}

func (b *batch) full() bool { return len(b.lines) == contract.MaxBatchOrders || b.bytes >= fullBytes }

func (b *batch) competesWith(others []*batch) bool {
	for _, other := range others {
		for id := range b.ids {
			if other.ids[id] {
				return true
			}
		}
	}
	return false
}

// send creates the orders of the valid lines, and notes each outcome in its line.
func (b *batch) send(ctx context.Context, api *client.Client) error {
	var sent []*line
	var orders [][]byte
	var keys []string
	for i := range b.lines {
		if l := &b.lines[i]; l.fault == nil {
			sent = append(sent, l)
			orders = append(orders, l.order)
			keys = append(keys, l.key())
		}
	}
	answer, err := api.CreateOrdersKeyed(ctx, orders, keys)
	if err != nil {
		return err
	}
	for i, result := range answer.Results {
		sent[i].fault, sent[i].existed = result.Error, result.Status == http.StatusOK
	}
	return nil
}
