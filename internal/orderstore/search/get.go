package search

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/internal/base/ids"
	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
)

const (
	// maxLookupKeys stays below the number at which each key costs MongoDB more.
	maxLookupKeys = 128
	// slowLookup is how long a lookup waits for those before it.
	slowLookup = 20 * time.Millisecond
	// lookupTimeout lasts through an election.
	lookupTimeout = 12 * time.Second
)

// lookups is a queue of reads of single orders. A lone one goes to MongoDB at once. Those that come while all slots are
// taken share the next query.
type lookups struct {
	slots chan struct{}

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

// Get reslots an order's live version, or NOT_FOUND.
func (r *Reader) Get(ctx context.Context, tenant, id string) (codec.Version, error) {
	if !ids.Valid(orderstore.IDPrefix, id) {
		return nil, orderstore.ErrNoOrder()
	}
	key, queue := tenant+"/"+id, r.lookupsOf(tenant)
	read, first := queue.join(key)
	if first {
		r.runShared(ctx, tenant, queue, read)
	}
	select {
	case <-read.done:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if read.cut && read.order(key) == nil {
		read = &lookup{keys: []string{key}}
		read.err = r.runLookup(ctx, tenant, read)
	}
	if read.err != nil {
		return nil, read.err
	}
	if order := read.order(key); order != nil {
		return order, nil
	}
	return nil, orderstore.ErrNoOrder()
}

func (l *lookup) order(key string) codec.Version {
	if i := slices.IndexFunc(l.found, func(order codec.Version) bool { return string(order.Key()) == key }); i >= 0 {
		return l.found[i]
	}
	return nil
}

func (r *Reader) lookupsOf(tenant string) *lookups {
	group := mongodb.ReadGroup(r.store.DB, tenant)
	queue, known := r.lookups.Load(group)
	if !known {
		queue, _ = r.lookups.LoadOrStore(group, &lookups{slots: make(chan struct{}, max(1, runtime.GOMAXPROCS(0)/2))})
	}
	return queue.(*lookups)
}

// join adds a key to the open lookup. The first to join one must run it.
func (l *lookups) join(key string) (shared *lookup, first bool) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	first = l.open == nil || len(l.open.keys) == maxLookupKeys
	if first {
		l.open = &lookup{done: make(chan struct{})}
	}
	l.open.keys = append(l.open.keys, key)
	return l.open, first
}

func (r *Reader) runShared(ctx context.Context, tenant string, queue *lookups, shared *lookup) {
	defer close(shared.done)
	select {
	case queue.slots <- struct{}{}:
		defer func() { <-queue.slots }()
	case <-time.After(slowLookup):
	}
	queue.mutex.Lock()
	if queue.open == shared {
		queue.open = nil
	}
	queue.mutex.Unlock()
	// The others still want their orders if the first caller leaves.
	ctx, cancel := background.Grace(ctx, lookupTimeout)
	defer cancel()
	shared.err = r.runLookup(ctx, tenant, shared)
}

// runLookup needs only one of the tenants: where a read must catch up with a tenant, a group has no other.
func (r *Reader) runLookup(ctx context.Context, tenant string, read *lookup) (err error) {
	defer background.Recover(&err)
	return r.store.Present(ctx, tenant, func(ctx context.Context) (err error) {
		read.found, read.cut, err = r.store.FindOrders(ctx, read.keys)
		return err
	})
}
