package sqlite

import (
	"context"
	"database/sql"

	"github.com/orderfeed/orderfeed/pkg/replica"
)

const heldVersions = `SELECT
	(SELECT CAST(version AS INTEGER) FROM orders WHERE id = ?1),
	(SELECT version FROM orderfeed_tombstones WHERE id = ?1),
	e.version, e.deleted IS TRUE
	FROM (SELECT 1) LEFT JOIN orderfeed_exceptions e ON e.id = ?1`

func (x *tx) Lookup(ctx context.Context, ids []string) ([]replica.Held, error) {
	held := make([]replica.Held, len(ids))
	for i, id := range ids {
		var row, tombstone, refused sql.NullInt64
		var deletion bool
		if err := x.scan(heldVersions, []any{id}, &row, &tombstone, &refused, &deletion); err != nil {
			return nil, err
		}
		held[i] = replica.Held{
			HasRow: row.Valid, RowVersion: row.Int64, TombstoneVersion: tombstone.Int64,
			RefusedVersion: refused.Int64, RefusedDeletion: deletion,
		}
	}
	return held, ctx.Err()
}

func (x *tx) SaveTombstones(_ context.Context, deletions []replica.Record) error {
	for _, d := range deletions {
		if err := x.exec("REPLACE INTO orderfeed_tombstones (id, version) VALUES (?, ?)", d.ID, d.Version); err != nil {
			return err
		}
	}
	return nil
}

func (x *tx) SaveExceptions(_ context.Context, exceptions []replica.Exception) error {
	const save = "REPLACE INTO orderfeed_exceptions (id, version, deleted, cause) VALUES (?, ?, ?, ?)"
	for _, e := range exceptions {
		if err := x.exec(save, e.ID, e.Version, e.Deleted, e.Cause); err != nil {
			return err
		}
	}
	return nil
}

func (x *tx) DeleteExceptions(_ context.Context, ids []string) error {
	for _, id := range ids {
		if err := x.exec("DELETE FROM orderfeed_exceptions WHERE id = ?", id); err != nil {
			return err
		}
	}
	return nil
}

func (x *tx) ClearTombstonesAndExceptions(context.Context) error {
	return x.exec("DELETE FROM orderfeed_exceptions; DELETE FROM orderfeed_tombstones")
}
