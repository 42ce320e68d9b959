package sqlite

import (
	"context"
	"iter"
	"math"
	"strings"

	"github.com/orderfeed/orderfeed/pkg/replica"
)

const (
	// rowsPerInsert spreads the driver's cost of a statement. More gains nothing.
	rowsPerInsert = 32
	// OR FAIL lets SQLite do without a journal for each statement. Any failure rolls the whole transaction back.
	stageOne = "INSERT OR FAIL INTO orderfeed_staging VALUES (?, ?, ?, ?)"
)

var stageMany = stageOne + strings.Repeat(", (?, ?, ?, ?)", rowsPerInsert-1)

func (x *tx) NewStage(context.Context) error {
	x.adopted, x.target.traces.inLog = false, true
	return x.exec("DROP TABLE IF EXISTS orderfeed_staging; CREATE TABLE orderfeed_staging " + orderColumns)
}

func (x *tx) DropStage(context.Context) error {
	x.target.traces.inLog = true
	return x.exec("DROP TABLE IF EXISTS orderfeed_staging")
}

func (x *tx) Stage(ctx context.Context, records []replica.Record) error {
	var args []any
	for len(records) > 0 {
		insert, rows := stageMany, rowsPerInsert
		if len(records) < rowsPerInsert {
			insert, rows = stageOne, 1
		}
		args = args[:0]
		for _, record := range records[:rows] {
			args = append(args, rowValues(record)...)
		}
		if err := x.exec(insert, args...); err != nil {
			return err
		}
		records = records[rows:]
	}
	return ctx.Err()
}

// AdoptStage replaces only a table that is empty and as Open made it, so that what users have added stays.
func (x *tx) AdoptStage(context.Context) (bool, error) {
	const isUntouched = `SELECT NOT EXISTS (SELECT 1 FROM orders) AND NOT EXISTS (SELECT 1 FROM sqlite_schema
		WHERE lower(tbl_name) = 'orders' AND sql NOT IN ('CREATE TABLE orders ' || ?1, 'CREATE TABLE "orders" ' || ?1))`
	var untouched bool
	if err := x.scan(isUntouched, []any{orderColumns}, &untouched); err != nil || !untouched {
		return false, err
	}
	x.adopted = true
	return true, x.exec("DROP TABLE orders; ALTER TABLE orderfeed_staging RENAME TO orders")
}

// rowsPerRead bounds the memory of a batch of differences, even of the largest orders.
const rowsPerRead = "64"

// Each query gives the differences after a rowid, as: rowid, id, version, data, whether deleted, whether orders has it.
const (
	goneRows = `SELECT rowid, id, CAST(version AS INTEGER), '', 1, 1 FROM orders
		WHERE rowid > ? AND id NOT IN (SELECT id FROM orderfeed_staging)
		ORDER BY rowid LIMIT ` + rowsPerRead
	changedRows = `SELECT s.rowid, s.id, s.version, s.data, 0, o.id NOT NULL
		FROM orderfeed_staging s LEFT JOIN orders o ON o.id = s.id
		WHERE s.rowid > ? AND (o.version, o.checksum, o.data) IS NOT (s.version, s.checksum, s.data)
		ORDER BY s.rowid LIMIT ` + rowsPerRead
)

func (x *tx) Differences(ctx context.Context) iter.Seq2[[]replica.Change, error] {
	return func(yield func([]replica.Change, error) bool) {
		if x.adopted {
			return
		}
		for _, differences := range []string{goneRows, changedRows} {
			after := int64(math.MinInt64)
			columns := func(c *replica.Change) []any {
				return []any{&after, &c.ID, &c.Version, &c.Data, &c.Deleted, &c.HasRow}
			}
			for {
				// A batch is read whole before any of it is written, since a trigger's rollback would end the query.
				changes, err := collect(query(ctx, x.target, differences, []any{after}, columns))
				if err == nil && len(changes) == 0 {
					break
				}
				if !yield(changes, err) || err != nil {
					return
				}
			}
		}
	}
}
