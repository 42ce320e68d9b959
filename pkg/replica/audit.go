package replica

import (
	"context"
	"fmt"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// errOtherContent says that the rows have the server's ids and versions, and were not edited.
var errOtherContent = fmt.Errorf("%w: its content digest", ErrDiverged)

// Audit is what a target really holds.
type Audit struct {
	// State counts each exception in place of its order's row.
	State contract.State
	// Content is the content digest of the rows. It is nil if there are exceptions, as they hold no content.
	Content *contract.Digest
	// Edited counts the rows whose values do not agree with each other.
	Edited int64
}

// AuditRows reads every row of the target.
func AuditRows(ctx context.Context, target Target) (Audit, error) {
	refused, exceptions, err := sumExceptions(ctx, target)
	if err != nil {
		return Audit{}, err
	}
	audit := Audit{State: refused}
	var content contract.Digest
	for row, err := range target.Rows(ctx) {
		if err != nil {
			return Audit{}, fmt.Errorf("reading the replica's rows: %w", err)
		}
		Record{ID: row.ID, Version: row.Version}.AddTo(&audit.State)
		content += row.Content
		if row.Edited {
			audit.Edited++
		}
	}
	if exceptions == 0 {
		audit.Content = &content
	}
	return audit, nil
}

// sumExceptions gives the exceptions' share of the replica's state, and their number.
func sumExceptions(ctx context.Context, target Target) (state contract.State, count int, err error) {
	exceptions, err := target.Exceptions(ctx)
	for _, exception := range exceptions {
		exception.record().AddTo(&state)
	}
	return state, len(exceptions), err
}

// compare tells how the audited rows differ from the server's head, if they do.
func (a Audit) compare(head contract.HeadState) error {
	switch {
	case a.State != head.State:
		return differs("its table's digest", a.State, head.State)
	case a.Edited > 0:
		return fmt.Errorf("%w: %d of its rows were edited", ErrDiverged, a.Edited)
	case a.Content != nil && *a.Content != head.ContentDigest:
		return fmt.Errorf("%w is %s, not %s", errOtherContent, a.Content, head.ContentDigest)
	default:
		return nil
	}
}
