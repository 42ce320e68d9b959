package replica

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// load stages a snapshot, or the rest of the one that was begun, and swaps it in.
func (s *syncer) load(ctx context.Context, repair bool) error {
	s.journal.enter(PhaseLoading)
	if err := s.stageSnapshot(ctx, repair); err != nil {
		return err
	}
	s.journal.enter(PhaseSwapping)
	load, before := *s.at.Load, s.at.Cursor
	next := Checkpoint{
		ServerID: s.at.ServerID, Tenant: s.at.Tenant, Cursor: load.Cursor, Sequence: load.Sequence, State: load.Staged,
	}
	var outcome Outcome
	err := s.target.Update(ctx, func(tx Tx) (_ Checkpoint, err error) {
		outcome, err = Swap(ctx, tx, load)
		return next, err
	})
	if err != nil {
		return err
	}
	s.committed(next, outcome.Counts)
	s.journal.record(func(run *Run) { run.Loads++ })
	s.reloadFor = nil
	// A record may have been refused only because an old row still held its unique value.
	s.exceptionsOffered = !outcome.touchedRows
	s.deleteExport(ctx, load.ExportID)
	if load.Repair {
		s.repairedAt = next.Cursor
		return s.nameRepairs(ctx, outcome, before)
	}
	return nil
}

// stageSnapshot prefers an export, which is faster than a walk and lighter on the server.
func (s *syncer) stageSnapshot(ctx context.Context, repair bool) error {
	if begun := s.at.Load; begun != nil {
		resume := s.stageExport
		if begun.ExportID == "" {
			resume = s.stageWalk
		}
		err := resume(ctx)
		if !isSourceFault(ctx, err) && !contract.HasCode(err, contract.CodeInvalidCursor) {
			return err
		}
		s.journal.note("starting the snapshot again, as the one that was begun cannot be finished: %v", err)
		repair = repair || begun.Repair
	}
	if s.canExport {
		err := s.beginExport(ctx, repair)
		if err == nil {
			err = s.stageExport(ctx)
		}
		// A walk would meet the same expired cursor, or the same order that was changed in the server's database.
		expired := contract.HasCode(err, contract.CodeCursorExpired)
		damaged := contract.HasCode(err, contract.CodeDigestMismatch)
		if expired || damaged || !isSourceFault(ctx, err) {
			return err
		}
		s.journal.note("walking the list of orders, as the export failed: %v", err)
	} else {
		s.journal.note("walking the list of orders, which is slower than an export, as the API key lacks the scope %q",
			contract.ScopeExports)
	}
	if err := s.beginWalk(ctx, repair); err != nil {
		return err
	}
	return s.stageWalk(ctx)
}

// targetError marks a failure of the target during a load.
type targetError struct{ error }

func (e targetError) Unwrap() error { return e.error }

// isSourceFault reports whether another snapshot might succeed after this one failed with err.
func isSourceFault(ctx context.Context, err error) bool {
	if err == nil || ctx.Err() != nil || errors.As(err, new(targetError)) {
		return false
	}
	refusal, ok := errors.AsType[*client.Error](err)
	if !ok || refusal.Code == "" {
		return true
	}
	return refusal.Status != http.StatusBadRequest && refusal.Status != http.StatusUnauthorized
}

// beginLoad replaces whatever was staged with an empty load.
func (s *syncer) beginLoad(ctx context.Context, load Load) error {
	next, abandoned := s.at, s.at.Load
	load.StagedContent = new(contract.Digest)
	next.Load = &load
	err := s.target.Update(ctx, func(tx Tx) (Checkpoint, error) { return next, tx.NewStage(ctx) })
	if err != nil {
		return targetError{fmt.Errorf("beginning a load: %w", err)}
	}
	s.committed(next, Counts{})
	if abandoned != nil {
		s.deleteExport(ctx, abandoned.ExportID)
	}
	return nil
}
