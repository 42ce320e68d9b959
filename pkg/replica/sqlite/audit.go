package sqlite

import (
	"context"

	"github.com/orderfeed/orderfeed/pkg/replica"
)

// Audit implements replica.Target.
func (t *Target) Audit(ctx context.Context) (audit replica.Audit, err error) {
	rows, err := t.conn.QueryContext(ctx, `
		SELECT id, CAST(version AS INTEGER), data, CAST(coalesce(checksum, 0) AS INTEGER), TRUE FROM orders
			WHERE id NOT IN (SELECT id FROM orderfeed_exceptions)
		UNION ALL SELECT id, version, '', 0, FALSE FROM orderfeed_exceptions WHERE NOT deleted`)
	if err != nil {
		return audit, err
	}
	defer rows.Close()
	var record replica.Record
	var written int64
	var isRow bool
	for rows.Next() {
		if err := rows.Scan(&record.ID, &record.Version, &record.Data, &written, &isRow); err != nil {
			return audit, err
		}
		record.AddTo(&audit.State)
		if isRow && (checksum(record.Data) != written || !record.HoldsOwnData()) {
			audit.Edited++
		}
	}
	return audit, rows.Err()
}

// Exceptions implements replica.Target.
func (t *Target) Exceptions(ctx context.Context) (exceptions []replica.Exception, err error) {
	rows, err := t.conn.QueryContext(ctx, "SELECT id, version, deleted, cause FROM orderfeed_exceptions ORDER BY id")
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var refused replica.Exception
		if err := rows.Scan(&refused.ID, &refused.Version, &refused.Deleted, &refused.Cause); err != nil {
			return nil, err
		}
		exceptions = append(exceptions, refused)
	}
	return exceptions, rows.Err()
}
