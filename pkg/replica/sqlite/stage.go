package sqlite

import (
	"context"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/orderfeed/orderfeed/pkg/replica"
)

const (
	// rowsPerInsert spreads the driver's cost of a statement. More gains nothing.
	rowsPerInsert = 32
	// rowsPerRead bounds the memory of a merge, even of the largest orders.
	rowsPerRead = "64"
)

// ClearStage implements replica.Target.
func (t *Target) ClearStage(ctx context.Context, next replica.Checkpoint) error {
	return t.transact(ctx, func() (replica.Checkpoint, error) {
		return next, t.exec(ctx, "DROP TABLE IF EXISTS orderfeed_staging; CREATE TABLE orderfeed_staging "+orderColumns)
	})
}

// Stage implements replica.Target.
func (t *Target) Stage(ctx context.Context, chunks iter.Seq2[[]replica.Record, error], next func() replica.Checkpoint) error {
	// OR FAIL spares SQLite a journal for each statement; any failure rolls the transaction back.
	const insertOne = "INSERT OR FAIL INTO orderfeed_staging VALUES (?, ?, ?, ?)"
	insertMany := insertOne + strings.Repeat(", (?, ?, ?, ?)", rowsPerInsert-1)
	var args []any
	insert := func(w *writer, query string, records []replica.Record) error {
		args = args[:0]
		for _, record := range records {
			args = append(args, record.ID, record.Version, record.Data, checksum(record.Data))
		}
		return w.exec(query, args...)
	}
	return t.write(ctx, func(w *writer) error {
		var waiting []replica.Record
		for records, err := range chunks {
			if err != nil {
				return err
			}
			for waiting = append(waiting, records...); len(waiting) >= rowsPerInsert; waiting = waiting[rowsPerInsert:] {
				if err := insert(w, insertMany, waiting[:rowsPerInsert]); err != nil {
					return err
				}
			}
			if err := ctx.Err(); err != nil {
				return err
			}
		}
		for one := range slices.Chunk(waiting, 1) {
			if err := insert(w, insertOne, one); err != nil {
				return err
			}
		}
		return nil
	}, func(replica.Outcome) (replica.Checkpoint, error) { return next(), nil })
}

// Swap implements replica.Target. The staging table takes the place of a table that is empty and as Open made it.
// Into any other the differences are merged, so that what users have added stays and applies.
func (t *Target) Swap(ctx context.Context, next replica.Checkpoint) (outcome replica.Outcome, err error) {
	at, err := t.Checkpoint(ctx)
	if err != nil {
		return outcome, err
	}
	repair := at.Load != nil && at.Load.Repair // only a merge names the orders
	err = t.write(ctx, func(w *writer) error {
		if err := w.exec("DELETE FROM orderfeed_exceptions; DELETE FROM orderfeed_tombstones"); err != nil {
			return err
		}
		var replaceable bool
		err := w.scan(`SELECT NOT EXISTS (SELECT 1 FROM orders) AND NOT EXISTS (SELECT 1 FROM sqlite_schema
			WHERE lower(tbl_name) = 'orders' AND sql NOT IN ('CREATE TABLE orders ' || ?1, 'CREATE TABLE "orders" ' || ?1))`,
			[]any{orderColumns}, &replaceable)
		if err != nil {
			return err
		}
		if !replaceable || repair {
			return w.merge(ctx, next.State.Count)
		}
		w.outcome.New = next.State.Count
		return w.exec("DROP TABLE orders; ALTER TABLE orderfeed_staging RENAME TO orders")
	}, func(done replica.Outcome) (replica.Checkpoint, error) {
		outcome = done
		return next, nil
	})
	return outcome, err
}

// Each query gives the differences after a rowid, as: rowid, id, version, data, whether deleted, whether orders has it.
const (
	goneRows = `SELECT rowid, id, CAST(version AS INTEGER), '', 1, 1 FROM orders
		WHERE rowid > ? AND id NOT IN (SELECT id FROM orderfeed_staging) ORDER BY rowid LIMIT ` + rowsPerRead
	changedRows = `SELECT s.rowid, s.id, s.version, s.data, 0, o.id NOT NULL FROM orderfeed_staging s LEFT JOIN orders o ON o.id = s.id
		WHERE s.rowid > ? AND (o.version, o.checksum, o.data) IS NOT (s.version, s.checksum, s.data) ORDER BY s.rowid LIMIT ` + rowsPerRead
)

type difference struct {
	rowid  int64
	record replica.Record
	hasRow bool
}

// merge deletes first, as that may free unique values for the other rows.
func (w *writer) merge(ctx context.Context, staged int64) error {
	w.outcome.Unchanged = staged
	for _, query := range []string{goneRows, changedRows} {
		for after := int64(math.MinInt64); ; {
			// The rows are read before any is written, since a trigger's rollback would end the query.
			found, err := w.differences(ctx, query, after)
			if err != nil {
				return err
			}
			if len(found) == 0 {
				break
			}
			for _, next := range found {
				accepted, err := w.put(next.record, next.hasRow)
				if err != nil {
					return err
				}
				if !next.record.Deleted {
					w.outcome.Unchanged--
				}
				if accepted && len(w.outcome.Changed) < replica.MaxNamed {
					w.outcome.Changed = append(w.outcome.Changed, next.record.ID)
				}
				after = next.rowid
			}
		}
	}
	return w.exec("DROP TABLE orderfeed_staging")
}

func (w *writer) differences(ctx context.Context, query string, after int64) (found []difference, err error) {
	statement, err := w.prepared(query)
	if err != nil {
		return nil, err
	}
	rows, err := statement.QueryContext(ctx, after)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var d difference
		if err := rows.Scan(&d.rowid, &d.record.ID, &d.record.Version, &d.record.Data, &d.record.Deleted, &d.hasRow); err != nil {
			return nil, err
		}
		found = append(found, d)
	}
	return found, rows.Err()
}
