package orderstore

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/internal/base/ids"
	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
)

// maxLookupKeys stays below the number at which each key costs MongoDB more.
const maxLookupKeys = 128

// lookups is a queue of reads of single orders. A lone one goes to MongoDB at once. Those that come while all turns are
// taken share the next query.
type lookups struct {
	turns chan struct{}

	mutex sync.Mutex
	// open has not started yet, so it will see every write that was acknowledged before a caller joined it.
	open *lookup
}

// lookup is one query for several callers. Its outcome is set when done is closed.
type lookup struct {
	keys  []string
	done  chan struct{}
	found []codec.Version
	cut   bool
	err   error
}

// Get returns an order's live version, or NOT_FOUND.
func (s *Store) Get(ctx context.Context, tenant, id string) (codec.Version, error) {
	if !ids.Valid(IDPrefix, id) {
		return nil, errNoOrder()
	}
	key, queue := tenant+"/"+id, s.lookupsOf(tenant)
	read, first := queue.join(key)
	if first {
		s.runShared(ctx, tenant, queue, read)
	}
	select {
	case <-read.done:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if read.cut && read.order(key) == nil {
		read = &lookup{keys: []string{key}}
		read.err = s.runLookup(ctx, tenant, read)
	}
	if read.err != nil {
		return nil, read.err
	}
	if order := read.order(key); order != nil {
		return order, nil
	}
	return nil, errNoOrder()
}

func (l *lookup) order(key string) codec.Version {
	if i := slices.IndexFunc(l.found, func(order codec.Version) bool { return string(order.Key()) == key }); i >= 0 {
		return l.found[i]
	}
	return nil
}

func (s *Store) lookupsOf(tenant string) *lookups {
	lane := mongodb.Lane(s.db, tenant)
	queue, known := s.lookups.Load(lane)
	if !known {
		queue, _ = s.lookups.LoadOrStore(lane, &lookups{turns: make(chan struct{}, max(1, runtime.GOMAXPROCS(0)/2))})
	}
	return queue.(*lookups)
}

// join adds a key to the open lookup. The first to join one must run it.
func (l *lookups) join(key string) (shared *lookup, first bool) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if first = l.open == nil || len(l.open.keys) == maxLookupKeys; first {
		l.open = &lookup{done: make(chan struct{})}
	}
	l.open.keys = append(l.open.keys, key)
	return l.open, first
}

func (s *Store) runShared(ctx context.Context, tenant string, queue *lookups, shared *lookup) {
	defer close(shared.done)
	select {
	case queue.turns <- struct{}{}:
		defer func() { <-queue.turns }()
	case <-time.After(patience):
	}
	queue.mutex.Lock()
	if queue.open == shared {
		queue.open = nil
	}
	queue.mutex.Unlock()
	// The others still want their orders if the first caller leaves.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), groupTimeout)
	defer cancel()
	shared.err = s.runLookup(ctx, tenant, shared)
}

// runLookup needs only one of the tenants: where a read must catch up with a tenant, a lane has no other.
func (s *Store) runLookup(ctx context.Context, tenant string, read *lookup) (err error) {
	defer background.Recover(&err)
	return s.present(ctx, tenant, func(ctx context.Context) (err error) {
		read.found, read.cut, err = s.findOrders(ctx, read.keys)
		return err
	})
}
