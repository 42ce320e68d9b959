// Package worker turns the tasks of exports into files in the bucket.
//
// A lease cannot stop a frozen worker from uploading later, so each attempt at a part has a key of its own and only the
// job's transaction decides which one is served.
package worker

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/orderstore/search"
	"github.com/orderfeed/orderfeed/internal/storage/lease"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/internal/storage/objectstore"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/services/export/internal/jobs"
)

// takeoverPause is how often an idle worker looks for a task whose lease ran out. New tasks wake it at once.
const takeoverPause = 2 * time.Second

// Pool is one instance's workers.
type Pool struct {
	Workers   int
	PartBytes int
	// PartOrders is what a range is planned to hold. A part ends at twice that, if the plan was far off.
	PartOrders int
	// RecheckOrders is the size up to which a tenant's orders are read even for parts that are copied. That finds an order
	// that was changed from outside since the part was written.
	RecheckOrders int64
	// UploadRetryTime is how long an upload is retried.
	UploadRetryTime time.Duration

	Log        *slog.Logger
	Jobs       *jobs.Store
	Orders     *orderstore.Store
	Search     *search.Reader
	Bucket     objectstore.Store
	Foreground *background.Foreground
}

// Run works until ctx ends, and then frees the tasks under way for other instances.
func (p *Pool) Run(ctx context.Context) {
	var group sync.WaitGroup
	start := func(count int, quickOnly bool) {
		wake, stop := p.Jobs.Listen(jobs.AnyJob)
		context.AfterFunc(ctx, stop)
		for range count {
			group.Go(func() {
				background.Loop(ctx, p.Log, "export worker", takeoverPause, wake, func(ctx context.Context) error {
					return p.runFreeTasks(ctx, wake, quickOnly)
				})
			})
		}
	}
	start(p.Workers, false)
	// One more worker takes only quick tasks, so that a small export never waits for a part of a large one.
	start(1, true)
	group.Wait()
}

// runFreeTasks runs tasks until none is free.
func (p *Pool) runFreeTasks(ctx context.Context, peers background.Signal, quickOnly bool) error {
	for {
		claim, err := p.Jobs.Claim(ctx, quickOnly)
		if claim == nil {
			return err
		}
		peers.Raise()
		err = claim.Hold(ctx, func(ctx context.Context) error { return p.failIfPermanent(ctx, claim, p.runTask(ctx, claim)) })
		if err == nil || errors.Is(err, jobs.ErrTooLate) || errors.Is(err, lease.ErrLost) {
			background.Progress(ctx)
			continue
		}
		// A task that keeps failing keeps its lease, so that other jobs' tasks go first until the lease runs out.
		if ctx.Err() != nil || mongodb.Unavailable(err) {
			claim.Release(ctx)
		}
		return err
	}
}

func (p *Pool) runTask(ctx context.Context, claim *jobs.Claim) (err error) {
	defer background.Recover(&err)
	if err := claim.Check(); err != nil {
		return err
	}
	switch {
	case claim.Task.Manifest:
		return p.complete(ctx, claim)
	case len(claim.Task.Copies) > 0:
		return p.copyParts(ctx, claim)
	default:
		return p.makePart(ctx, claim)
	}
}

// failIfPermanent fails the job for an error that another attempt would meet again.
func (p *Pool) failIfPermanent(ctx context.Context, claim *jobs.Claim, err error) error {
	known, safe := errors.AsType[*contract.Error](err)
	if err == nil || ctx.Err() != nil || errors.Is(err, jobs.ErrTooLate) || !safe && mongodb.Unavailable(err) {
		return err
	}
	p.Log.Error("export failed", "export", claim.Job.ID, "tenant", claim.Job.Tenant, "error", err)
	if !safe {
		known = contract.Errorf(contract.CodeInternal, "The server failed. Its log has the cause under this export's id.")
	}
	return p.Jobs.Fail(ctx, claim, contract.ExportError{Code: known.Code, Message: known.Message})
}
