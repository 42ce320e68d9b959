package feed

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"go.mongodb.org/mongo-driver/v2/mongo"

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

// hubs holds a hub for each tenant that has readers waiting in this process.
type hubs struct {
	log   *slog.Logger
	db    *mongo.Database
	store *orderstore.Store

	mutex  sync.Mutex
	byLane map[string]*lane
}

// lane reads for the hubs of one mongodb.Lane, many at once, for as long as it has any.
type lane struct {
	*hubs
	due  *tenantQueue
	stop context.CancelFunc
	// byTenant is guarded by the mutex of hubs.
	byTenant map[string]*hub
	// swept is when round last queued all.
	swept time.Time
}

func newHubs(log *slog.Logger, db *mongo.Database, store *orderstore.Store) *hubs {
	return &hubs{log: log, db: db, store: store, byLane: map[string]*lane{}}
}

// wake tells the tenant's hub, or all hubs for "", that the head has moved.
func (hs *hubs) wake(tenant string) {
	hs.mutex.Lock()
	defer hs.mutex.Unlock()
	if tenant == "" {
		for _, l := range hs.byLane {
			l.queueAll()
		}
	} else if l := hs.byLane[mongodb.Lane(hs.db, tenant)]; l != nil && l.byTenant[tenant] != nil {
		l.due.add(tenant)
	}
}

// join follows a tenant for a reader at a position that is probably near the head.
func (hs *hubs) join(tenant string, at orderstore.Position) *follower {
	hs.mutex.Lock()
	defer hs.mutex.Unlock()
	name := mongodb.Lane(hs.db, tenant)
	l := hs.byLane[name]
	if l == nil {
		ctx, stop := context.WithCancel(context.Background())
		l = &lane{hubs: hs, due: newTenantQueue(), stop: stop, byTenant: map[string]*hub{}}
		hs.byLane[name] = l
		go background.Loop(ctx, hs.log, "follow the feed", hubPause, l.due.added, l.round)
	}
	h := l.byTenant[tenant]
	if h == nil {
		h = &hub{store: hs.store, tenant: tenant, ring: ring{batch: batch{after: at}, replaced: make(chan struct{})}}
		l.byTenant[tenant] = h
		l.due.add(tenant)
	}
	h.readers++
	return &follower{hub: h, leave: func() {
		hs.mutex.Lock()
		defer hs.mutex.Unlock()
		if h.readers--; h.readers == 0 {
			delete(l.byTenant, tenant)
		}
		if len(l.byTenant) == 0 {
			l.stop()
			delete(hs.byLane, name)
		}
	}}
}

func (l *lane) queueAll() {
	for tenant := range l.byTenant {
		l.due.add(tenant)
	}
}

// round advances the hubs whose turn it is.
func (l *lane) round(ctx context.Context) error {
	waiting := l.takeDue()
	if len(waiting) == 0 {
		return nil
	}
	// A read that is cut short would cost its connection, at the end of each short stream.
	err := l.advance(context.WithoutCancel(ctx), waiting)
	if err != nil {
		for tenant := range waiting {
			l.due.add(tenant)
		}
		background.Sleep(ctx, failedRoundPause)
	}
	return err
}

func (l *lane) takeDue() map[string]*hub {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if time.Since(l.swept) >= hubPause {
		l.swept = time.Now()
		l.queueAll()
	}
	tenants, _ := l.due.take(roundTenants)
	due := make(map[string]*hub, len(tenants))
	for _, tenant := range tenants {
		if h := l.byTenant[tenant]; h != nil {
			due[tenant] = h
		}
	}
	return due
}

func (l *lane) advance(ctx context.Context, waiting map[string]*hub) error {
	after := make(map[string]orderstore.Position, len(waiting))
	for tenant, h := range waiting {
		after[tenant] = h.current().end()
	}
	return readRound(ctx, l.log, l.store, after, func(listing orderstore.Listing) error {
		more, err := waiting[listing.Head.Tenant].advance(listing)
		if more {
			l.due.add(listing.Head.Tenant)
		}
		return err
	})
}
