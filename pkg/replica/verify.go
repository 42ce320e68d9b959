package replica

import (
	"context"
	"errors"
	"fmt"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// checkTable compares the target's rows with the head that the replica has just reached. Only a head has a content
// digest: events carry none.
func (s *syncer) checkTable(ctx context.Context, head contract.HeadState) error {
	check := s.compareCount
	if s.options.Verify {
		check = s.verifyPastErasures
	}
	difference, err := check(ctx, head)
	if err != nil {
		return err
	}
	if difference == nil {
		s.tableChecked = true
		return nil
	}
	// A difference that is back after its repair fails the run, even if the server has taken writes since.
	s.failedChecks++
	if s.failedChecks > 1 {
		s.repairedAt = s.at.Cursor
		return fmt.Errorf("%w, even after a repair; does a trigger or another program change its rows?", difference)
	}
	s.repairedAt = ""
	return difference
}

// compareCount is the check of a run that does not read the rows. It finds rows that were deleted or added by hand.
func (s *syncer) compareCount(ctx context.Context, head contract.HeadState) (difference, err error) {
	refused, _, err := sumExceptions(ctx, s.target)
	if err != nil {
		return nil, err
	}
	rows, err := s.target.CountRows(ctx)
	if err != nil {
		return nil, fmt.Errorf("counting the replica's rows: %w", err)
	}
	if held := rows + refused.Count; held != head.Count {
		return fmt.Errorf("%w: its table has %d orders, not %d", ErrDiverged, held, head.Count), nil
	}
	return nil, nil
}

// verifyPastErasures verifies once more at a later head if only the content differs. An erasure may have rewritten
// events after the first head was read, and those no longer add up to that head's content digest.
func (s *syncer) verifyPastErasures(ctx context.Context, head contract.HeadState) (difference, err error) {
	difference, err = s.verify(ctx, head)
	if !errors.Is(difference, errOtherContent) {
		return difference, err
	}
	later, err := s.catchUp(ctx)
	if err != nil || later == head {
		return difference, err
	}
	return s.verify(ctx, later)
}

func (s *syncer) verify(ctx context.Context, head contract.HeadState) (difference, err error) {
	s.journal.enter(PhaseVerifying)
	audit, err := AuditRows(ctx, s.target)
	if err != nil {
		return nil, err
	}
	difference = audit.compare(head)
	if difference == nil && audit.Content != nil {
		s.journal.record(func(run *Run) {
			run.Verified = true
			run.ContentDigest = audit.Content
		})
	}
	return difference, nil
}
