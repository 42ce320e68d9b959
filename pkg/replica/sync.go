// Package replica keeps a copy of a tenant's orders in a Target: it loads a snapshot, then applies the change feed.
//
// Rows and their checkpoint commit together, and only when their digest is the server's at that position. So a
// replica that is stopped at any moment holds a state that the server once had, apart from refused records.
//
// The rules are in Apply, ApplyTogether, Swap and AuditRows. A Target only stores rows.
package replica

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// Options adjusts Sync.
type Options struct {
	// Follow goes on applying changes until the context ends, through outages of any length.
	Follow bool
	// Verify computes both digests from the target's rows once they have caught up, and repairs any difference.
	// Without it, a run only counts the rows.
	Verify bool
	// Progress is called after each change to the run, never concurrently. It should return quickly.
	Progress func(Progress)
}

// Sync's own errors. It wraps them, and passes on those of the client and the target.
var (
	// ErrRefused ends a run that was otherwise sound.
	ErrRefused     = errors.New("the replica refused some orders")
	ErrOtherSource = errors.New("the replica is a copy of another server or tenant")
	ErrStalled     = errors.New("the checkpoint has stopped moving")
	ErrDiverged    = errors.New("the replica differs from the server")
)

const (
	// maxReloads in a row allows for a resumed snapshot that is too old and for a reset during the next one.
	maxReloads = 3
	// outagePause separates a follower's rounds, within each of which the client has been backing off.
	outagePause = time.Second
	// closingTime bounds the bookkeeping that is done even after the context has ended.
	closingTime = 5 * time.Second
)

// Sync brings the target up to every write that the server acknowledged before the call. The Run is filled in even
// when there is an error. With Follow, the end of the context is no error.
func Sync(ctx context.Context, sdk *client.Client, target Target, options Options) (Run, error) {
	now := time.Now()
	s := &syncer{target: target, options: options, journal: &journal{
		observe: options.Progress, started: now, phase: PhaseStarting,
		run: Run{ID: "run_" + strings.ToLower(rand.Text()), StartedAt: contract.NewTime(now), Stopped: StopUnfinished},
	}}
	s.sdk = sdk.With(client.WithRetryObserver(s.journal.retry))
	return s.finish(ctx, s.run(ctx))
}

type syncer struct {
	sdk     *client.Client
	target  Target
	options Options
	journal *journal

	at        Checkpoint // as committed
	canExport bool
	// atUnknown says that the target was away, and that at must be read again.
	atUnknown bool
	// scrubAfter spares a follower a wait in each batch while a reader keeps the target from being scrubbed.
	scrubAfter time.Time

	// What is still to do, or need not be done again in a later round.
	reloadFor         error // why a new snapshot is due, until one is swapped in
	exceptionsOffered bool
	tableChecked      bool

	// What keeps a run from reloading for ever.
	reloads      int // since the replica last caught up
	failedChecks int
	repairedAt   string // the cursor at which the last repair left the replica
}

func (s *syncer) run(ctx context.Context) error {
	s.atUnknown = true
	for {
		err := s.round(ctx)
		switch {
		case err == nil || ctx.Err() != nil:
			return err
		case contract.HasCode(err, contract.CodeCursorExpired):
			s.reloads++
			if s.reloads > maxReloads {
				return fmt.Errorf("%w: each snapshot expired before the feed was read from it: %w", ErrStalled, err)
			}
			s.journal.note("reloading, as the feed no longer reaches back to the replica's position")
			s.reloadFor = err
		case errors.Is(err, ErrDiverged) && s.repairedAt != s.at.Cursor && s.reloads < maxReloads:
			s.reloads++
			s.journal.note("repairing, as %v", err)
			s.reloadFor = err
		case s.options.Follow && (client.IsTemporary(err) || errors.Is(err, ErrUnavailable)):
			s.atUnknown = errors.Is(err, ErrUnavailable)
			if err := s.waitOut(ctx, err); err != nil {
				return err
			}
		default:
			return err
		}
	}
}

// round loads a snapshot if one is due, catches up, checks the table and follows. After an error, run may start another.
func (s *syncer) round(ctx context.Context) error {
	if s.atUnknown {
		if err := s.readCheckpoint(ctx); err != nil {
			return err
		}
	}
	if err := s.identify(ctx); err != nil {
		return err
	}
	if s.reloadFor != nil || s.at.Cursor == "" || s.at.Load != nil {
		if err := s.load(ctx, errors.Is(s.reloadFor, ErrDiverged)); err != nil {
			return err
		}
	}
	if !s.exceptionsOffered {
		if err := s.offerExceptions(ctx); err != nil {
			return err
		}
	}
	for {
		head, err := s.catchUp(ctx)
		if err != nil {
			return err
		}
		// Some refused orders had changed on the server. Now that their events are applied, they can be offered too.
		if !s.exceptionsOffered {
			if err := s.offerExceptions(ctx); err != nil {
				return err
			}
		}
		if !s.tableChecked {
			if err := s.checkTable(ctx, head); err != nil {
				return err
			}
		}
		if err := s.scrub(ctx); err != nil {
			return err
		}
		if !s.options.Follow {
			return nil
		}
		if err := s.follow(ctx); err != nil {
			return err
		}
	}
}

func (s *syncer) readCheckpoint(ctx context.Context) error {
	at, err := s.target.Checkpoint(ctx)
	if err != nil {
		return err
	}
	s.atUnknown = false
	return s.target.SaveRun(ctx, s.committed(at, Counts{}))
}

// identify comes before every load, since an expired cursor may mean that another server has taken the address.
func (s *syncer) identify(ctx context.Context) error {
	me, err := s.sdk.Me(ctx)
	if err != nil {
		return err
	}
	if s.at.Tenant != "" && (s.at.ServerID != me.ServerID || s.at.Tenant != me.Tenant) {
		return fmt.Errorf("%w: it holds tenant %q of server %s, and the API key is for tenant %q of server %s; "+
			"sync into a new one",
			ErrOtherSource, s.at.Tenant, s.at.ServerID, me.Tenant, me.ServerID)
	}
	s.at.ServerID, s.at.Tenant = me.ServerID, me.Tenant
	s.canExport = slices.Contains(me.Scopes, contract.ScopeExports)
	return nil
}

func (s *syncer) waitOut(ctx context.Context, outage error) error {
	delay := outagePause
	if refusal, ok := errors.AsType[*client.Error](outage); ok {
		delay += refusal.RetryAfter
	}
	s.journal.retry(client.Retry{Attempt: 1, Delay: delay, Err: outage})
	select {
	case <-time.After(delay):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// committed takes note of what the target has just stored.
func (s *syncer) committed(at Checkpoint, counts Counts) Run {
	s.at = at
	if counts.Refused > 0 && s.options.Follow { // a follower may not print its summary for a long time
		s.journal.note("the replica refused %d records; its exceptions table has the causes", counts.Refused)
	}
	return s.journal.record(func(run *Run) {
		run.FirstCursor = cmp.Or(run.FirstCursor, at.Cursor)
		if run.LastCursor != at.Cursor {
			run.ContentDigest = nil
		}
		run.LastCursor, run.Sequence, run.State = at.Cursor, at.Sequence, at.State
		run.Verified = run.Verified && counts.Refused == 0
		run.add(counts)
	})
}

// finish completes and saves the record of a run that ended with err.
func (s *syncer) finish(ctx context.Context, err error) (Run, error) {
	stop := StopFailed
	switch {
	case err == nil:
		stop = StopCaughtUp
	case ctx.Err() != nil:
		stop, err = StopInterrupted, ctx.Err()
		if s.options.Follow {
			err = nil
		}
	case errors.Is(err, ErrStalled):
		stop = StopStalled
	case errors.Is(err, client.ErrStuck):
		stop, err = StopStalled, fmt.Errorf("%w: %w", ErrStalled, err)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), closingTime)
	defer cancel()
	exceptions, listErr := s.target.Exceptions(ctx)
	err = cmp.Or(err, listErr)
	if err == nil && len(exceptions) > 0 {
		first := exceptions[0]
		err = fmt.Errorf("%w: %d in its exceptions table, such as %s version %d: %s",
			ErrRefused, len(exceptions), first.ID, first.Version, first.Cause)
	}
	run := s.journal.record(func(run *Run) {
		run.Stopped = stop
		run.Refused = int64(len(exceptions))
		run.Exceptions = exceptions[:min(len(exceptions), MaxNamed)]
		if err != nil {
			run.Error = err.Error()
		}
	})
	return run, cmp.Or(err, s.target.SaveRun(ctx, run.withoutCauses()))
}
