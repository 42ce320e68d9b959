// Package dispatch turns notices into deliveries and attempts them until they end. A delivery stays pending in MongoDB
// until an attempt's outcome is stored, so a crash can repeat an attempt but lose none. Claims and outcomes are written
// in batches, each as large as what gathered while the last was being written.
package dispatch

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/internal/webhook/addressguard"
	"github.com/orderfeed/orderfeed/internal/webhook/outbox"
	"github.com/orderfeed/orderfeed/services/notify/internal/schedule"
	"github.com/orderfeed/orderfeed/services/notify/internal/sender"
	"github.com/orderfeed/orderfeed/services/notify/internal/store"
)

const (
	// claimTerm is how long a dead instance's deliveries wait for another.
	claimTerm = 8 * time.Second
	// pollPause is how late a retry, or work left by another instance, may be noticed. New work wakes the loops at once.
	pollPause = 500 * time.Millisecond
	// drainGrace is how long a stopping instance waits for receivers, and then for the database.
	drainGrace = 2 * time.Second
	// maxUnrecorded makes sending wait when the database falls behind.
	maxUnrecorded = 2048
	purgePause    = 10 * time.Minute
)

// Dispatcher is one instance's share of delivery.
type Dispatcher struct {
	config    Config
	log       *slog.Logger
	db        *mongo.Database
	outbox    *outbox.Outbox
	store     *store.Store
	queue     *store.Queue
	sender    *sender.Sender
	scheduler *schedule.Scheduler[*store.Job]

	wakeSearch, wakeClaim background.Signal
	outcomes              chan store.Outcome
	senders               sync.WaitGroup
}

// New makes a Dispatcher from settings that have passed Check.
func New(
	config Config, guard *addressguard.Guard, log *slog.Logger, db *mongo.Database, notices *outbox.Outbox, webhooks *store.Store,
) *Dispatcher {
	limits := schedule.Limits{Receiver: config.ReceiverConcurrency, Tenant: config.TenantConcurrency, Instance: config.Concurrency}
	return &Dispatcher{
		config: config, log: log, db: db, outbox: notices, store: webhooks, queue: webhooks.Queue(claimTerm),
		sender:     sender.New(guard, config.Timeout),
		scheduler:  schedule.New[*store.Job](limits),
		wakeSearch: background.NewSignal(), wakeClaim: background.NewSignal(), outcomes: make(chan store.Outcome, maxUnrecorded),
	}
}

// Offer tells of deliveries that have just been committed as due.
func (d *Dispatcher) Offer(refs ...schedule.Ref) {
	d.scheduler.Offer(refs...)
	d.wakeClaim.Raise()
}

// Run delivers until ctx ends. It then stores the outcomes that come in time and releases its other claims.
func (d *Dispatcher) Run(ctx context.Context) {
	sending, stopSending := background.Outlive(ctx, drainGrace)
	defer stopSending()
	storing, stopStoring := background.Outlive(ctx, 2*drainGrace)
	defer stopStoring()

	var loops, recorder sync.WaitGroup
	loop := func(job string, pause time.Duration, wake background.Signal, step func(context.Context) error) {
		loops.Go(func() { background.Loop(ctx, d.log, job, pause, wake, step) })
	}
	noticed := background.NewSignal()
	loops.Go(func() { d.outbox.Watch(ctx, d.log, noticed.Raise) })
	loop("take notices", 4*pollPause, noticed, d.takeNotices)
	loops.Go(func() { d.searchLoop(ctx) })
	// A claim is not cut short by ctx, or it could land after the release below.
	loop("claim deliveries", pollPause, d.wakeClaim, func(context.Context) error { return d.claim(sending, ctx.Done()) })
	loop("renew claims", claimTerm/3, nil, func(ctx context.Context) error { return d.queue.Renew(ctx, d.scheduler.Prune()) })
	loop("purge deliveries", min(purgePause, d.config.Retention), nil, func(ctx context.Context) error {
		return d.store.Purge(ctx, time.Now().Add(-d.config.Retention))
	})
	recorder.Go(func() { d.record(storing) })

	loops.Wait()
	d.senders.Wait()
	close(d.outcomes)
	recorder.Wait()
	d.sender.Close()
	if err := d.queue.Release(storing); err != nil {
		d.log.Warn("claims on deliveries were not released and will lapse", "error", err)
	}
}

// searchLoop finds the due deliveries that nobody offered: retries, long backlogs and what other instances left.
func (d *Dispatcher) searchLoop(ctx context.Context) {
	// A search passes over the backlogs of stuck receivers in the index, so it pauses in proportion to that cost.
	const pauseFactor, maxPause = 20, 2 * time.Second
	background.Loop(ctx, d.log, "search deliveries", 0, nil, func(ctx context.Context) error {
		started := time.Now()
		err := d.queue.Search(ctx, d.scheduler.BeginSearch(), func(ref schedule.Ref) bool {
			defer d.wakeClaim.Raise()
			return d.scheduler.Found(ref)
		})
		d.wakeSearch.Wait(ctx, min(max(pauseFactor*time.Since(started), pollPause), maxPause))
		return err
	})
}

// claim starts every delivery that the limits admit.
func (d *Dispatcher) claim(ctx context.Context, draining <-chan struct{}) error {
	picked, needsSearch := d.scheduler.Pick()
	if needsSearch {
		d.wakeSearch.Raise()
	}
	if len(picked) == 0 {
		return nil
	}
	limited, cancel := context.WithTimeout(ctx, claimTerm/2)
	defer cancel()
	jobs, err := d.queue.Claim(limited, picked)
	for _, job := range d.scheduler.Start(picked, jobs) {
		d.senders.Go(func() { d.work(ctx, draining, job) })
	}
	if err == nil && len(jobs) < len(picked) {
		d.wakeClaim.Raise()
	}
	return err
}
