package admission

import (
	"context"
	"slices"
	"sync"
	"time"
)

// pool shares out one Resource. A tenant's waiters are served in order, so small work cannot starve large work.
type pool struct {
	total int64
	// share is how much the tenant may hold now.
	share func(tenant string) int64

	mutex sync.Mutex
	used  int64
	// held and waiting have only the tenants that hold something or wait.
	held    map[string]int64
	waiting map[string][]*waiter
}

type waiter struct {
	amount  int64
	granted chan struct{}
}

func newPool(total int64, share func(tenant string) int64) *pool {
	return &pool{total: total, share: share, held: map[string]int64{}, waiting: map[string][]*waiter{}}
}

// take reports whether the tenant got the amount, and how long it waited.
func (p *pool) take(ctx context.Context, tenant string, amount int64, maxWait time.Duration) (taken bool, waited time.Duration) {
	p.mutex.Lock()
	if len(p.waiting[tenant]) == 0 && p.fits(tenant, amount) {
		p.add(tenant, amount)
		p.mutex.Unlock()
		return true, 0
	}
	if maxWait <= 0 {
		p.mutex.Unlock()
		return false, 0
	}
	w := &waiter{amount: amount, granted: make(chan struct{})}
	p.waiting[tenant] = append(p.waiting[tenant], w)
	p.mutex.Unlock()

	started := time.Now()
	select {
	case <-w.granted:
		return true, time.Since(started)
	case <-time.After(maxWait):
	case <-ctx.Done():
	}
	stillWaiting := p.withdraw(tenant, w)
	return !stillWaiting, time.Since(started)
}

// withdraw removes a waiter. It returns false if the waiter was granted its amount first.
func (p *pool) withdraw(tenant string, w *waiter) bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	i := slices.Index(p.waiting[tenant], w)
	if i < 0 {
		return false
	}
	p.waiting[tenant] = slices.Delete(p.waiting[tenant], i, i+1)
	p.grant(tenant)
	return true
}

// adjust changes what a tenant holds without asking whether it fits.
func (p *pool) adjust(tenant string, change int64) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.add(tenant, change)
	// A map's order is random, so no tenant is always first.
	for tenant := range p.waiting {
		p.grant(tenant)
	}
}

// fits makes a tenant leave free half as much as it already holds. So a few busy tenants cannot take the whole total,
// and one that holds nothing finds room.
func (p *pool) fits(tenant string, amount int64) bool {
	held := p.held[tenant]
	return held+amount <= p.share(tenant) && p.used+amount+held/2 <= p.total
}

func (p *pool) add(tenant string, amount int64) {
	p.used += amount
	p.held[tenant] += amount
	if p.held[tenant] == 0 {
		delete(p.held, tenant)
	}
}

// grant serves the tenant's first waiters, as far as they fit.
func (p *pool) grant(tenant string) {
	queue := p.waiting[tenant]
	for len(queue) > 0 && p.fits(tenant, queue[0].amount) {
		p.add(tenant, queue[0].amount)
		close(queue[0].granted)
		queue = queue[1:]
	}
	if len(queue) == 0 {
		delete(p.waiting, tenant)
	} else {
		p.waiting[tenant] = queue
	}
}
