// Package commit writes orders. Concurrent writes share one transaction, which advances their tenants' heads and stores
// their versions and idempotency records. A lone write waits for nobody.
//
// commit.go queues a write, group.go runs a group's transaction, reads.go fetches what the group depends on, and
// decide.go and tx.go apply it in memory.
package commit

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/orderfeed/orderfeed/internal/api/idempotency"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

const (
	// A group is bounded so that its transaction stays small beside MongoDB's cache and short for those who wait.
	maxGroupWrites = 256
	maxGroupBytes  = 4 << 20
	// slowGroup is how long others wait for a group before they start one of their own.
	slowGroup = 20 * time.Millisecond
	// groupTimeout is how long a group keeps trying, through conflicts and elections.
	groupTimeout = 12 * time.Second
)

// Committer writes to a store. It is safe for concurrent use, by any number of processes.
type Committer struct {
	store  *orderstore.Store
	ledger *idempotency.Ledger
	queue  queue
}

// New makes a Committer whose writes record their idempotency keys in ledger.
func New(store *orderstore.Store, ledger *idempotency.Ledger) *Committer {
	return &Committer{store: store, ledger: ledger, queue: queue{busy: map[string]bool{}}}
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
	// OrderID is the order that Apply gets, if any. ExternalIDs and CreateKeys are those that it may give to orders.
	OrderID     string
	ExternalIDs []string
	CreateKeys  []CreateKey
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
	done     chan struct{}
}

// queue holds the writes that wait while a group commits. A tenant is in one group at a time.
type queue struct {
	mutex   sync.Mutex
	waiting []*pending
	busy    map[string]bool
	// gathering is true while a group is committing that new writes should wait for.
	gathering bool
	left      leftHeads
}

// Commit applies a write and returns once it is durable. Concurrent writes share a transaction; a lone one waits for
// nobody. After a failure that is not a contract.Error, the write may or may not have happened.
func (c *Committer) Commit(ctx context.Context, write Write) (idempotency.Response, error) {
	p := &pending{Write: write, caller: ctx, done: make(chan struct{})}
	c.queue.mutex.Lock()
	c.queue.waiting = append(c.queue.waiting, p)
	c.startGroup()
	c.queue.mutex.Unlock()
	select {
	case <-p.done:
		return p.response, p.err
	case <-ctx.Done():
		return idempotency.Response{}, ctx.Err()
	}
}

// startGroup commits the writes that can go now, if any. The queue is locked.
func (c *Committer) startGroup() {
	q := &c.queue
	if q.gathering {
		return
	}
	group := q.take()
	if len(group) == 0 {
		return
	}
	q.gathering = true
	// advance lets the next group start, when this one is slow and when one of its tenants is done.
	waitedFor := true
	advance := func(finished []*pending) {
		q.mutex.Lock()
		defer q.mutex.Unlock()
		var postponed []*pending
		for _, p := range finished {
			delete(q.busy, p.Tenant)
			if errors.Is(p.err, errPostponed) {
				postponed = append(postponed, p)
			} else {
				close(p.done)
			}
		}
		// They go last, so that one tenant's large orders do not hold up the others.
		q.waiting = append(q.waiting, postponed...)
		if waitedFor {
			waitedFor, q.gathering = false, false
		}
		c.startGroup()
	}
	go func() {
		defer time.AfterFunc(slowGroup, func() { advance(nil) }).Stop()
		ctx, cancel := context.WithTimeout(context.Background(), groupTimeout)
		defer cancel()
		c.commitOrDivide(ctx, group, advance)
	}()
}

// take removes the next group from the queue, which is locked.
func (q *queue) take() []*pending {
	group := q.move(nil, func(p *pending) bool { return !q.busy[p.Tenant] })
	for _, p := range group {
		q.busy[p.Tenant] = true
	}
	return group
}

// fill adds to a group of one tenant those of its writes that are waiting.
func (q *queue) fill(group []*pending) []*pending {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	return q.move(group, func(p *pending) bool { return p.Tenant == group[0].Tenant })
}

// move takes wanted writes into a group while it has room, and drops those whose callers have left.
func (q *queue) move(group []*pending, wanted func(*pending) bool) []*pending {
	bytes := 0
	for _, p := range group {
		bytes += p.Bytes
	}
	q.waiting = slices.DeleteFunc(q.waiting, func(p *pending) bool {
		if p.caller.Err() != nil {
			return true
		}
		if !wanted(p) || len(group) == maxGroupWrites || bytes >= maxGroupBytes {
			return false
		}
		group = append(group, p)
		bytes += p.Bytes
		return true
	})
	return group
}
