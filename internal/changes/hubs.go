package changes

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/orderfeed/orderfeed/internal/api/admission"
	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
)

const (
	// hubPause is how soon a hub is read for again if nothing wakes it.
	hubPause = 5 * time.Second
	// failedRoundPause keeps an outage from becoming a busy loop.
	failedRoundPause = 250 * time.Millisecond
)

// Hubs holds a hub for each tenant that has readers waiting in this instance.
type Hubs struct {
	log    *slog.Logger
	reader *Reader

	mutex  sync.Mutex
	groups map[string]*hubGroup
}

// hubGroup is the hubs whose tenants may share a query. It reads for many at once, for as long as it has any.
type hubGroup struct {
	*Hubs
	due  *TenantQueue
	stop context.CancelFunc
	// byTenant is guarded by the mutex of Hubs.
	byTenant map[string]*hub
	// swept is when all were last queued.
	swept time.Time
}

// NewHubs makes Hubs, which need Wake to be called for every change.
func NewHubs(log *slog.Logger, reader *Reader) *Hubs {
	return &Hubs{log: log, reader: reader, groups: map[string]*hubGroup{}}
}

func (hs *Hubs) groupName(tenant string) string { return mongodb.ReadGroup(hs.reader.store.DB, tenant) }

// Wake tells the tenant's hub, or all hubs for "", that the head has moved.
func (hs *Hubs) Wake(tenant string) {
	hs.mutex.Lock()
	defer hs.mutex.Unlock()
	if tenant == "" {
		for _, group := range hs.groups {
			group.queueAll()
		}
	} else if group := hs.groups[hs.groupName(tenant)]; group != nil && group.byTenant[tenant] != nil {
		group.due.Add(tenant)
	}
}

// Join follows a tenant for a reader at a position that is probably near the head. A new hub's memory counts
// toward the share of the ticket's tenant.
func (hs *Hubs) Join(tenant string, at orderstore.Position, ticket *admission.Ticket) *Follower {
	hs.mutex.Lock()
	defer hs.mutex.Unlock()
	name := hs.groupName(tenant)
	group := hs.groups[name]
	if group == nil {
		ctx, stop := context.WithCancel(context.Background())
		group = &hubGroup{Hubs: hs, due: NewTenantQueue(), stop: stop, byTenant: map[string]*hub{}}
		hs.groups[name] = group
		go background.Loop(ctx, hs.log, "follow the feed", hubPause, group.due.Added, group.round)
	}
	h := group.byTenant[tenant]
	if h == nil {
		h = &hub{ticket: ticket.Another(0), ring: ring{Batch: Batch{After: at}, replaced: make(chan struct{})}}
		group.byTenant[tenant] = h
		group.due.Add(tenant)
	}
	h.followers++
	return &Follower{hub: h, Leave: func() {
		hs.mutex.Lock()
		defer hs.mutex.Unlock()
		h.followers--
		if h.followers == 0 {
			delete(group.byTenant, tenant)
			h.close()
		}
		if len(group.byTenant) == 0 {
			group.stop()
			delete(hs.groups, name)
		}
	}}
}

func (g *hubGroup) queueAll() {
	for tenant := range g.byTenant {
		g.due.Add(tenant)
	}
}

// round advances the hubs that have waited longest.
func (g *hubGroup) round(ctx context.Context) error {
	waiting := g.takeDue()
	if len(waiting) == 0 {
		return nil
	}
	// A read that is cut short would cost its connection, at the end of each short stream.
	err := g.advance(context.WithoutCancel(ctx), waiting)
	if err != nil {
		for tenant := range waiting {
			g.due.Add(tenant)
		}
		background.Sleep(ctx, failedRoundPause)
	}
	return err
}

func (g *hubGroup) takeDue() map[string]*hub {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if time.Since(g.swept) >= hubPause {
		g.swept = time.Now()
		g.queueAll()
	}
	tenants, _ := g.due.Take(RoundTenants)
	due := make(map[string]*hub, len(tenants))
	for _, tenant := range tenants {
		if h := g.byTenant[tenant]; h != nil {
			due[tenant] = h
		}
	}
	return due
}

func (g *hubGroup) advance(ctx context.Context, waiting map[string]*hub) error {
	after := make(map[string]orderstore.Position, len(waiting))
	for tenant, h := range waiting {
		after[tenant] = h.current().End()
	}
	return g.reader.ReadRound(ctx, after, func(backlog Backlog) error {
		more, err := waiting[backlog.Head.Tenant].advance(backlog)
		if more {
			g.due.Add(backlog.Head.Tenant)
		}
		return err
	})
}
