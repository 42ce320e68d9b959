package sqlite

import (
	"context"
	"database/sql"

	"github.com/orderfeed/orderfeed/pkg/replica"
)

// Apply implements replica.Target.
func (t *Target) Apply(ctx context.Context, records []replica.Record, advance func(replica.Outcome) (replica.Checkpoint, error)) error {
	return t.write(ctx, func(w *writer) error {
		for _, record := range records {
			if err := w.apply(record); err != nil {
				return err
			}
		}
		return nil
	}, advance)
}

const knownVersions = `SELECT (SELECT CAST(version AS INTEGER) FROM orders WHERE id = ?1), (SELECT version FROM orderfeed_tombstones WHERE id = ?1),
	e.version, e.deleted IS TRUE FROM (SELECT 1) LEFT JOIN orderfeed_exceptions e ON e.id = ?1`

func (w *writer) apply(record replica.Record) error {
	var row, tombstone, refused sql.NullInt64
	var refusedDeletion bool
	if err := w.scan(knownVersions, []any{record.ID}, &row, &tombstone, &refused, &refusedDeletion); err != nil {
		return err
	}
	known := replica.Record{ID: record.ID, Version: tombstone.Int64, Deleted: true}
	if refused.Valid {
		known.Version, known.Deleted = refused.Int64, refusedDeletion
	} else if row.Valid {
		known.Version, known.Deleted = row.Int64, false
	}
	if record.Version < known.Version || record.Version == known.Version && !refused.Valid {
		w.outcome.Unchanged++
		return nil
	}
	known.RemoveFrom(&w.outcome.Delta)
	record.AddTo(&w.outcome.Delta)
	if accepted, err := w.put(record, row.Valid); !accepted {
		return err
	}
	if refused.Valid {
		if err := w.exec("DELETE FROM orderfeed_exceptions WHERE id = ?", record.ID); err != nil {
			return err
		}
	}
	if record.Deleted {
		return w.exec("REPLACE INTO orderfeed_tombstones (id, version) VALUES (?, ?)", record.ID, record.Version)
	}
	return nil
}
