// Package commit writes orders. Concurrent writes share one transaction, which advances their tenants' heads and stores
// their versions and idempotency records. A lone write waits for nobody.
//
// queue.go forms the groups, group.go runs a group's transaction, reads.go fetches what the group depends on, and
// decide.go and tx.go apply it in memory. arrival.go tells whether an order of a batch is there already.
package commit

import (
	"context"
	"time"

	"github.com/orderfeed/orderfeed/internal/api/idempotency"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

const (
	// groupTimeout is how long a group keeps trying, through conflicts and elections.
	groupTimeout = 12 * time.Second
)

// Committer writes to a store. It is safe for concurrent use, by any number of processes.
type Committer struct {
	store  *orderstore.Store
	ledger *idempotency.Ledger
	queue  queue
	rivals rivals
}

// New makes a Committer whose writes record their idempotency keys in ledger.
func New(store *orderstore.Store, ledger *idempotency.Ledger) *Committer {
	return &Committer{
		store: store, ledger: ledger,
		queue:  queue{busy: map[string]bool{}, madeLarge: map[string]bool{}},
		rivals: rivals{byTenant: map[string]lastCommit{}},
	}
}

// Write is one request's change to one tenant's orders.
type Write struct {
	Tenant string
	// Actor is the id of the caller's API key. Action is that of the versions which Apply makes with Tx.Replace; Create
	// and Delete have their own.
	Actor  string
	Action contract.Action
	// Key, if set, makes a repeat of the write return its first response.
	Key *idempotency.Key
	// OrderID is the order that Apply gets, if any. ExternalID is the one that it may give to an order.
	OrderID    string
	ExternalID string
	// Arrivals are the orders of a batch.
	Arrivals []Arrival
	// DryRun decides the write and stores nothing, not even its Key.
	DryRun bool
	// Bytes is the size of the request.
	Bytes int
	// Apply decides and makes the change. It is run again after a conflict, so it must leave all but tx alone, and it
	// must not fail once it has changed tx.
	Apply func(tx *Tx) (idempotency.Response, error)
}

// pending is a Write with its outcome, which is final once done is closed.
type pending struct {
	Write
	caller   context.Context
	response idempotency.Response
	err      error
	// made is the bytes of the versions that the write made and retired.
	made int
	done chan struct{}
}

// Commit applies a write and returns once it is durable. Concurrent writes share a transaction; a lone one waits for
// nobody. After a failure that is not a contract.Error, the write may or may not have happened.
func (c *Committer) Commit(ctx context.Context, write Write) (idempotency.Response, error) {
	if write.DryRun {
		return c.try(ctx, write)
	}
	p := &pending{Write: write, caller: ctx, done: make(chan struct{})}
	c.queue.mutex.Lock()
	c.queue.waiting = append(c.queue.waiting, p)
	c.startGroups()
	c.queue.mutex.Unlock()
	select {
	case <-p.done:
		return p.response, p.err
	case <-ctx.Done():
		return idempotency.Response{}, ctx.Err()
	}
}
