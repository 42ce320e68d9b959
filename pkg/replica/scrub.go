package replica

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// scrub has the target remove the traces of erased orders. A long reader only postpones that.
func (s *syncer) scrub(ctx context.Context) error {
	target, needsScrubbing := s.target.(Scrubber)
	if !needsScrubbing || time.Now().Before(s.scrubAfter) {
		return nil
	}
	err := target.Scrub(ctx)
	if errors.Is(err, ErrBusy) {
		if s.scrubAfter.IsZero() {
			s.journal.note("%v; sync removes them once that reader has ended", err)
		}
		s.scrubAfter = time.Now().Add(saveInterval)
		return nil
	}
	if err != nil {
		return fmt.Errorf("removing old values from the replica: %w", err)
	}
	s.scrubAfter = time.Time{}
	return nil
}
