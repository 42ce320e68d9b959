package demo

import (
	"fmt"
	"iter"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// orderSet is a copy of the orders, cut down to what a digest needs.
type orderSet struct {
	contract.State
	versions map[string]int64
}

// collect fails on an order that comes twice.
func collect(orders iter.Seq2[contract.Order, error]) (orderSet, error) {
	set := orderSet{versions: map[string]int64{}}
	for order, err := range orders {
		if err != nil {
			return set, err
		}
		if set.versions[order.ID] != 0 {
			return set, fmt.Errorf("%s came twice", order.ID)
		}
		set.apply(order)
	}
	return set, nil
}

func (s *orderSet) apply(order contract.Order) {
	if held := s.versions[order.ID]; held != 0 {
		delete(s.versions, order.ID)
		s.Digest -= contract.OrderDigest(order.ID, held)
	}
	if !order.Deleted {
		s.versions[order.ID] = order.Version
		s.Digest += contract.OrderDigest(order.ID, order.Version)
	}
	s.Count = int64(len(s.versions))
}
