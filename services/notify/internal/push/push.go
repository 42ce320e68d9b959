// Package push sends order webhooks. Each endpoint has a follower, which reads the feed from the endpoint's cursor and
// has one request under way at a time.
//
// A request's range of the feed is stored before it is sent, by a write that fails if anybody else has written since
// the follower's last one. So a crash or a second follower can repeat a request, but never skip or reorder events.
// That write also stores the outcome of the request before, so a request costs one write.
//
// The instances divide the tenants among themselves. That only avoids duplicate work.
package push

import (
	"context"
	"crypto/rand"
	"log/slog"
	"sync"
	"time"

	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/internal/changes"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/webhook/addressguard"
	"github.com/orderfeed/orderfeed/services/notify/internal/sender"
	"github.com/orderfeed/orderfeed/services/notify/internal/store"
)

// drainGrace is how long a stopping instance waits for receivers, and then for the database.
const drainGrace = 2 * time.Second

// Pusher is one instance's share of the order webhooks.
type Pusher struct {
	Dependencies
	config Config
	// name tells this instance from the other senders.
	name   string
	reader *changes.Reader
	drafts *drafter
	sender *sender.Sender
	// saver is set by Run.
	saver *store.Saver

	followers         followers
	revised, anyMoved background.Signal

	mutex sync.Mutex
	// endpoints has every enabled endpoint with order events, whichever instance follows it.
	endpoints map[string]store.Endpoint
}

// Dependencies is what the Pusher works with.
type Dependencies struct {
	Log    *slog.Logger
	Store  *store.Store
	Orders *orderstore.Store
	Guard  *addressguard.Guard
	// Timeout is how long a receiver has to answer.
	Timeout time.Duration
}

// New makes a Pusher from settings that have passed Check.
func New(config Config, with Dependencies) *Pusher {
	reader := changes.NewReader(with.Orders, with.Log)
	return &Pusher{
		Dependencies: with, config: config, name: rand.Text(), reader: reader,
		drafts: newDrafter(reader, with.Store.Clock), sender: sender.New(with.Guard, with.Timeout),
		revised: background.NewSignal(), anyMoved: background.NewSignal(),
	}
}

// Revised tells that a change to an endpoint with order events has just been committed.
func (p *Pusher) Revised() { p.revised.Raise() }

// Run sends order webhooks until ctx ends. It then stores the outcomes that come in time, and leaves its tenants to the
// other instances.
func (p *Pusher) Run(ctx context.Context) {
	working, stopWorking := background.Outlive(ctx, drainGrace)
	defer stopWorking()
	storing, stopStoring := background.Outlive(ctx, 2*drainGrace)
	defer stopStoring()
	p.drafts.tail, p.saver = changes.NewTail(working, p.reader), p.Store.Saver(storing)

	var loops sync.WaitGroup
	share := &share{Pusher: p, working: working}
	loops.Go(func() { background.Loop(ctx, p.Log, "order webhook sender", sharePause, p.revised, share.update) })
	loops.Go(func() {
		background.Loop(ctx, p.Log, "check heads for webhooks", headsPause, p.anyMoved, p.headChecker())
	})
	loops.Go(func() { background.Loop(ctx, p.Log, "measure webhook lag", lagPause, nil, p.measureLag) })
	loops.Wait()

	share.stop()
	p.sender.Close()
	if err := p.Store.RemoveSender(storing, p.name); err != nil {
		p.Log.Warn("other instances will take over the order webhooks a little later", "error", err)
	}
}
