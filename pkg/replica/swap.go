package replica

import (
	"context"
	"fmt"
)

// Swap makes the orders exactly the staged ones, and removes the stage. Versions do not count here: after a restore
// the server may have a lower version, or the same version with other content.
func Swap(ctx context.Context, tx Tx, load Load) (Outcome, error) {
	if err := tx.ClearTombstonesAndExceptions(ctx); err != nil {
		return Outcome{}, fmt.Errorf("clearing tombstones and exceptions: %w", err)
	}
	adopted := false
	if !load.Repair { // a repair must name the orders that it changes
		var err error
		adopted, err = tx.AdoptStage(ctx)
		if err != nil {
			return Outcome{}, fmt.Errorf("swapping the snapshot in: %w", err)
		}
	}
	var outcome Outcome
	unwritten := load.Staged.Count
	for changes, err := range tx.Differences(ctx) {
		if err != nil {
			return Outcome{}, fmt.Errorf("comparing the snapshot with the replica: %w", err)
		}
		accepted, _, err := outcome.write(ctx, tx, changes)
		if err != nil {
			return Outcome{}, err
		}
		for _, change := range changes {
			if !change.Deleted {
				unwritten--
			}
		}
		room := MaxNamed - len(outcome.Changed)
		outcome.Changed = append(outcome.Changed, idsOf(accepted[:min(len(accepted), room)])...)
	}
	if err := tx.DropStage(ctx); err != nil {
		return Outcome{}, fmt.Errorf("removing the staged snapshot: %w", err)
	}
	if adopted {
		outcome.New += unwritten
	} else {
		outcome.Unchanged = unwritten
	}
	return outcome, nil
}
