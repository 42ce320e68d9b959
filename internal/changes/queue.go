package changes

import (
	"sync"

	"github.com/orderfeed/orderfeed/internal/base/background"
)

// TenantQueue holds the tenants that may have new events, each once, first come first served.
type TenantQueue struct {
	// Added is raised when the queue is not empty.
	Added background.Signal

	mutex  sync.Mutex
	order  []string
	queued map[string]bool
}

// NewTenantQueue makes an empty queue.
func NewTenantQueue() *TenantQueue {
	return &TenantQueue{Added: background.NewSignal(), queued: map[string]bool{}}
}

// Add queues a tenant, or "" for any.
func (q *TenantQueue) Add(tenant string) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if !q.queued[tenant] {
		q.queued[tenant] = true
		q.order = append(q.order, tenant)
	}
	q.Added.Raise()
}

// Take removes the first tenants, and tells whether any are left.
func (q *TenantQueue) Take(most int) (tenants []string, more bool) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	count := min(most, len(q.order))
	tenants, q.order = q.order[:count], q.order[count:]
	for _, tenant := range tenants {
		delete(q.queued, tenant)
	}
	more = len(q.order) > 0
	if more {
		q.Added.Raise()
	}
	return tenants, more
}
