package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"

	"github.com/orderfeed/orderfeed/pkg/replica"
)

const heldVersions = `SELECT CAST(o.version AS INTEGER), t.version, e.version, e.deleted IS TRUE FROM json_each(?) wanted
	LEFT JOIN orders o ON o.id = wanted.value
	LEFT JOIN orderfeed_tombstones t ON t.id = wanted.value
	LEFT JOIN orderfeed_exceptions e ON e.id = wanted.value
	ORDER BY wanted.rowid`

func (x *tx) Lookup(ctx context.Context, ids []string) ([]replica.Held, error) {
	wanted, err := json.Marshal(ids)
	if err != nil || len(ids) == 0 {
		return nil, err
	}
	statement, err := x.prepared(heldVersions)
	if err != nil {
		return nil, err
	}
	rows, err := statement.QueryContext(x.ctx, string(wanted))
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	held := make([]replica.Held, 0, len(ids))
	var row, tombstone, refused sql.NullInt64
	var deletion bool
	for rows.Next() {
		if err := rows.Scan(&row, &tombstone, &refused, &deletion); err != nil {
			return nil, err
		}
		held = append(held, replica.Held{
			HasRow: row.Valid, RowVersion: row.Int64, TombstoneVersion: tombstone.Int64,
			RefusedVersion: refused.Int64, RefusedDeletion: deletion,
		})
	}
	return held, cmp.Or(rows.Err(), ctx.Err())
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
