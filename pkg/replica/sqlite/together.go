package sqlite

import (
	"context"
	"slices"
	"strings"

	"github.com/orderfeed/orderfeed/pkg/replica"
)

// WriteRowsTogether builds the unique indexes again after the changes, as SQLite cannot defer their checks. The rows
// get ordinary updates, so users' columns stay and their triggers see only real versions.
func (x *tx) WriteRowsTogether(ctx context.Context, changes []replica.Change) ([]string, error) {
	causes, err := x.inSavepoint(false, func() ([]string, error) { return x.findConflicts(ctx, changes) })
	if err != nil || anyRefused(causes) {
		return causes, err
	}
	return x.inSavepoint(true, func() ([]string, error) { return x.writeWithoutIndexes(ctx, changes) })
}

func anyRefused(causes []string) bool {
	return slices.ContainsFunc(causes, func(cause string) bool { return cause != "" })
}

// inSavepoint undoes what write did, unless keep is set and nothing was refused.
func (x *tx) inSavepoint(keep bool, write func() ([]string, error)) ([]string, error) {
	if err := x.exec("SAVEPOINT together"); err != nil {
		return nil, err
	}
	causes, err := write()
	switch {
	case err != nil:
		return nil, err
	case x.rolledBack:
		return nil, errRolledBack
	case keep && !anyRefused(causes):
		return causes, x.exec("RELEASE together")
	default:
		return causes, x.exec("ROLLBACK TO together; RELEASE together")
	}
}

// findConflicts is a trial that tells which changes are refused even when all of the old rows are gone. An index that
// fails to build would not name them.
func (x *tx) findConflicts(ctx context.Context, changes []replica.Change) ([]string, error) {
	if _, err := x.drop("type = 'trigger' AND lower(tbl_name) = 'orders'"); err != nil {
		return nil, err
	}
	inserts := make([]replica.Change, len(changes))
	for i, change := range changes {
		if err := x.exec(deleteRow, change.ID); err != nil {
			return nil, err
		}
		inserts[i] = replica.Change{Record: change.Record}
	}
	return x.WriteRows(ctx, inserts)
}

func (x *tx) writeWithoutIndexes(ctx context.Context, changes []replica.Change) ([]string, error) {
	indexes, err := x.drop(`type = 'index' AND name IN
		(SELECT name FROM pragma_index_list('orders') WHERE "unique" AND origin = 'c')`)
	if err != nil {
		return nil, err
	}
	causes, err := x.WriteRows(ctx, changes)
	if err != nil || anyRefused(causes) {
		return causes, err
	}
	for _, create := range indexes {
		err := x.target.exec(ctx, create)
		if cause := refusalCause(err); cause != "" {
			return slices.Repeat([]string{cause}, len(changes)), nil
		}
		if err != nil {
			return nil, err
		}
	}
	return causes, nil
}

// drop removes the entries of sqlite_schema that meet a condition, and returns the statements that create them.
func (x *tx) drop(condition string) (creates []string, err error) {
	type entry struct{ kind, name, create string }
	entries, err := collect(query(x.ctx, x.target, "SELECT type, name, sql FROM sqlite_schema WHERE "+condition, nil,
		func(e *entry) []any { return []any{&e.kind, &e.name, &e.create} }))
	if err != nil {
		return nil, err
	}
	for _, e := range entries {
		if err := x.target.exec(x.ctx, "DROP "+e.kind+` "`+strings.ReplaceAll(e.name, `"`, `""`)+`"`); err != nil {
			return nil, err
		}
		creates = append(creates, e.create)
	}
	return creates, nil
}
