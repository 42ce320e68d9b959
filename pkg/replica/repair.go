package replica

import (
	"context"
	"slices"

	"github.com/orderfeed/orderfeed/pkg/client"
)

// nameRepairs records the orders that a repair changed. A walk cannot be taken at the replica's earlier position, so
// the orders that the server changed since then are left out.
func (s *syncer) nameRepairs(ctx context.Context, outcome Outcome, before string) error {
	ids := slices.Clone(outcome.Changed)
	if before != s.at.Cursor {
		for event, err := range s.sdk.Changes(ctx, client.FeedQuery{Cursor: before, Until: s.at.Cursor}) {
			if err != nil {
				s.journal.note("the repaired orders may include some that only changed on the server: %v", err)
				break
			}
			ids = slices.DeleteFunc(ids, func(id string) bool { return id == event.Subject })
		}
	}
	s.journal.record(func(run *Run) {
		run.Repaired += outcome.New + outcome.Updated + outcome.Deleted - int64(len(outcome.Changed)-len(ids))
		run.RepairedIDs = append(run.RepairedIDs, ids[:min(len(ids), MaxNamed-len(run.RepairedIDs))]...)
	})
	return ctx.Err()
}
