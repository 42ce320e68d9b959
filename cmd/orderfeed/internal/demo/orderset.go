package demo

import (
	"encoding/json"
	"fmt"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// orderSet is a copy of the orders, cut down to what the two digests need.
type orderSet struct {
	contract.State
	content contract.Digest
	orders  map[string]digests
}

// digests are one order's shares of the set's digests.
type digests struct{ version, content contract.Digest }

func newOrderSet() orderSet { return orderSet{orders: map[string]digests{}} }

// add fails on an order that comes twice.
func (s *orderSet) add(order json.RawMessage) error {
	before := s.Count
	if err := s.apply(order); err != nil {
		return err
	}
	if s.Count == before {
		return fmt.Errorf("an order came twice: %s", order)
	}
	return nil
}

// apply takes an order or its tombstone, in the bytes that the server sent.
func (s *orderSet) apply(data json.RawMessage) error {
	var order contract.Order
	if err := json.Unmarshal(data, &order); err != nil {
		return err
	}
	old := s.orders[order.ID]
	s.Digest -= old.version
	s.content -= old.content
	delete(s.orders, order.ID)
	if !order.Deleted {
		added := digests{contract.OrderDigest(order.ID, order.Version), contract.ContentDigest(data)}
		s.Digest += added.version
		s.content += added.content
		s.orders[order.ID] = added
	}
	s.Count = int64(len(s.orders))
	return nil
}
