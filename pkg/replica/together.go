package replica

import (
	"context"
	"fmt"
	"slices"
)

// maxGroupAttempts bounds the work on a long chain of orders that all wait for one that is refused.
const maxGroupAttempts = 20

// ApplyTogether writes refused records as one group. Orders that have traded unique values can only be written so, as
// each needs a value that another's old row still holds. Records that are refused even then stay exceptions.
func ApplyTogether(ctx context.Context, tx Tx, refused []Record) (Outcome, error) {
	held, err := lookUp(ctx, tx, refused)
	if err != nil {
		return Outcome{}, err
	}
	var group []Change
	for i, record := range refused {
		if !record.Deleted && record.Version == held[i].RefusedVersion {
			group = append(group, Change{Record: record, HasRow: held[i].HasRow})
		}
	}
	for range maxGroupAttempts {
		if len(group) < 2 || !slices.ContainsFunc(group, func(change Change) bool { return change.HasRow }) {
			break
		}
		causes, err := tx.WriteRowsTogether(ctx, group)
		if err != nil {
			return Outcome{}, fmt.Errorf("writing refused orders together: %w", err)
		}
		var passed []Change
		for i, change := range group {
			if causes[i] == "" {
				passed = append(passed, change)
			}
		}
		if len(passed) == len(group) {
			return clearGroup(ctx, tx, group)
		}
		group = passed
	}
	return Outcome{}, nil
}

// clearGroup counts a group that was written, and removes its exceptions. The digest had counted them already.
func clearGroup(ctx context.Context, tx Tx, group []Change) (Outcome, error) {
	var outcome Outcome
	ids := make([]string, len(group))
	for i, change := range group {
		outcome.count(change)
		ids[i] = change.ID
	}
	if err := tx.DeleteExceptions(ctx, ids); err != nil {
		return Outcome{}, fmt.Errorf("clearing exceptions: %w", err)
	}
	return outcome, nil
}
