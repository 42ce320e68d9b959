package feed

import (
	"sync"

	"github.com/orderfeed/orderfeed/internal/base/background"
)

// tenantQueue holds the tenants that may have new events, each once, in the order of their turns.
type tenantQueue struct {
	// added is raised when the queue is not empty.
	added background.Signal

	mutex  sync.Mutex
	order  []string
	queued map[string]bool
}

func newTenantQueue() *tenantQueue {
	return &tenantQueue{added: background.NewSignal(), queued: map[string]bool{}}
}

// add queues a tenant, or "" for any.
func (q *tenantQueue) add(tenant string) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if !q.queued[tenant] {
		q.queued[tenant], q.order = true, append(q.order, tenant)
	}
	q.added.Raise()
}

// take removes the first tenants, and tells whether any are left.
func (q *tenantQueue) take(most int) (tenants []string, more bool) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	count := min(most, len(q.order))
	tenants, q.order = q.order[:count], q.order[count:]
	for _, tenant := range tenants {
		delete(q.queued, tenant)
	}
	if more = len(q.order) > 0; more {
		q.added.Raise()
	}
	return tenants, more
}
