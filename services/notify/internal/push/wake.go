package push

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/services/notify/internal/store"
)

// headsPause is how soon new events are noticed if the change stream misses them.
const headsPause = 5 * time.Second

// followers holds the followers that are running. It is safe for concurrent use.
type followers struct {
	mutex sync.Mutex
	// byTenant holds each tenant's followers by their endpoint's id.
	byTenant map[string]map[string]*follower
}

// keep stops the followers of all but the wanted endpoints, and tells the others of new revisions. It returns the
// followers to start. An endpoint whose follower is still stopping gets its new one from a later call.
func (fs *followers) keep(wanted map[string]store.Endpoint, create func(store.Endpoint) *follower) (added []*follower) {
	fs.mutex.Lock()
	defer fs.mutex.Unlock()
	for _, ofTenant := range fs.byTenant {
		for id, follower := range ofTenant {
			endpoint, stays := wanted[id]
			if !stays {
				follower.stop()
			} else if follower.revision != endpoint.Revision {
				follower.revision = endpoint.Revision
				follower.revised.Raise()
			}
		}
	}
	if fs.byTenant == nil {
		fs.byTenant = map[string]map[string]*follower{}
	}
	for id, endpoint := range wanted {
		if fs.byTenant[endpoint.Tenant] == nil {
			fs.byTenant[endpoint.Tenant] = map[string]*follower{}
		}
		if ofTenant := fs.byTenant[endpoint.Tenant]; ofTenant[id] == nil {
			ofTenant[id] = create(endpoint)
			added = append(added, ofTenant[id])
		}
	}
	return added
}

func (fs *followers) remove(ended *follower) {
	fs.mutex.Lock()
	defer fs.mutex.Unlock()
	delete(fs.byTenant[ended.tenant], ended.id)
	if len(fs.byTenant[ended.tenant]) == 0 {
		delete(fs.byTenant, ended.tenant)
	}
}

func (fs *followers) tenants() []string {
	fs.mutex.Lock()
	defer fs.mutex.Unlock()
	return slices.Collect(maps.Keys(fs.byTenant))
}

// wake tells a tenant's followers that its head has moved.
func (fs *followers) wake(tenant string) {
	fs.mutex.Lock()
	defer fs.mutex.Unlock()
	for _, follower := range fs.byTenant[tenant] {
		follower.moved.Raise()
	}
}

// headMoved takes a tenant, or "" if any head may have moved.
func (p *Pusher) headMoved(tenant string) {
	if tenant == "" {
		p.anyMoved.Raise()
	} else {
		p.followers.wake(tenant)
	}
}

// headChecker returns a step that wakes the followers whose heads have moved since its last run. It makes one query
// for all, so an idle follower reads nothing.
func (p *Pusher) headChecker() func(context.Context) error {
	var last map[string]orderstore.Head
	return func(ctx context.Context) error {
		tenants := p.followers.tenants()
		heads, err := p.readHeads(ctx, tenants)
		if err != nil {
			return err
		}
		for _, tenant := range tenants {
			if heads[tenant].Position() != last[tenant].Position() {
				p.followers.wake(tenant)
			}
		}
		last = heads
		return nil
	}
}

// readHeads leaves out the tenants that have no head or cannot be served now.
func (p *Pusher) readHeads(ctx context.Context, tenants []string) (map[string]orderstore.Head, error) {
	if len(tenants) == 0 {
		return nil, nil
	}
	heads, err := p.Orders.FindHeads(ctx, tenants)
	byTenant := make(map[string]orderstore.Head, len(heads))
	for _, head := range heads {
		if head.Err == nil {
			byTenant[head.Tenant] = head
		}
	}
	return byTenant, err
}
