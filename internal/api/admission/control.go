package admission

import (
	"sync"
	"time"
)

// Control holds a server's resources.
type Control struct {
	pools    [resourceCount]*pool
	activity activity
	// largeReaders has the tenants whose last read was large.
	largeReaders sync.Map
}

// NewControl makes a Control with every resource free.
func NewControl() *Control {
	c := &Control{}
	for resource, limit := range limits {
		c.pools[resource] = newPool(limit.total, func(tenant string) int64 {
			if limit.usesProcessor && c.activity.hasOthers(tenant) {
				return min(limit.share, processorShare())
			}
			return limit.share
		})
	}
	return c
}

// NewTicket starts a request of the tenant. It holds nothing yet.
func (c *Control) NewTicket(tenant string) *Ticket {
	c.activity.note(tenant)
	return &Ticket{control: c, tenant: tenant, waitLeft: MaxWait}
}

// activity remembers enough of the latest requests to tell whether a tenant is alone on the server.
type activity struct {
	mutex sync.Mutex
	// tenant made the last request, at the time last. otherLast is the last request of any other tenant.
	tenant          string
	last, otherLast time.Time
}

func (a *activity) note(tenant string) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if tenant != a.tenant {
		a.tenant, a.otherLast = tenant, a.last
	}
	a.last = time.Now()
}

func (a *activity) hasOthers(tenant string) bool {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if tenant == a.tenant {
		return time.Since(a.otherLast) < activePeriod
	}
	return time.Since(a.last) < activePeriod
}
