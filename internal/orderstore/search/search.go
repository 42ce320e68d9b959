// Package search reads orders: one, a list, a count, or one order's versions. Each read is short and holds nothing
// open, and each names its index, as a guess by MongoDB could pass over a whole tenant.
package search

import (
	"sync"

	"github.com/orderfeed/orderfeed/internal/orderstore"
)

// Reader reads a store. It is safe for concurrent use.
type Reader struct {
	store *orderstore.Store
	// lookups holds a *lookups for each mongodb.ReadGroup.
	lookups sync.Map
	// secondReads bounds what races add to the load.
	secondReads chan struct{}
}

// New makes a Reader.
func New(store *orderstore.Store) *Reader {
	return &Reader{store: store, secondReads: make(chan struct{}, maxSecondReads)}
}
