package sqlite

import (
	"context"
	"fmt"
	"iter"

	"github.com/orderfeed/orderfeed/pkg/replica"
)

// query yields a value for each row of a result. columns says where in the value each column goes.
func query[T any](ctx context.Context, t *Target, text string, args []any, columns func(*T) []any) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var value T
		rows, err := t.conn.QueryContext(ctx, text, args...)
		if err != nil {
			yield(value, err)
			return
		}
		defer rows.Close()
		into := columns(&value)
		for rows.Next() {
			err := rows.Scan(into...)
			if !yield(value, err) || err != nil {
				return
			}
		}
		if err := rows.Err(); err != nil {
			yield(value, err)
		}
	}
}

func collect[T any](values iter.Seq2[T, error]) (all []T, err error) {
	for value, err := range values {
		if err != nil {
			return nil, err
		}
		all = append(all, value)
	}
	return all, nil
}

// SQLite takes any type in any column, and a cast would hide a version of 1.5.
const allRows = `SELECT id, CAST(version AS INTEGER), data, CAST(coalesce(checksum, 0) AS INTEGER),
	typeof(id) = 'text' AND typeof(version) = 'integer' AND typeof(data) = 'text' AND typeof(checksum) = 'integer'
	FROM orders WHERE id NOT IN (SELECT id FROM orderfeed_exceptions)`

// Rows implements replica.Target.
func (t *Target) Rows(ctx context.Context) iter.Seq2[replica.Row, error] {
	type stored struct {
		replica.Record
		checksum   int64
		rightTypes bool
	}
	columns := func(s *stored) []any { return []any{&s.ID, &s.Version, &s.Data, &s.checksum, &s.rightTypes} }
	return func(yield func(replica.Row, error) bool) {
		for s, err := range query(ctx, t, allRows, nil, columns) {
			row := s.Row()
			row.Edited = row.Edited || !s.rightTypes || checksum(s.Data) != s.checksum
			if !yield(row, err) {
				return
			}
		}
	}
}

// CountRows implements replica.Target. SQLite answers a count without a condition from the pages of the index.
func (t *Target) CountRows(ctx context.Context) (count int64, err error) {
	err = t.conn.QueryRowContext(ctx, `SELECT (SELECT count(*) FROM orders) -
		(SELECT count(*) FROM orders WHERE id IN (SELECT id FROM orderfeed_exceptions))`).Scan(&count)
	return count, err
}

// Exceptions implements replica.Target.
func (t *Target) Exceptions(ctx context.Context) ([]replica.Exception, error) {
	const all = "SELECT id, version, deleted, cause FROM orderfeed_exceptions ORDER BY id"
	columns := func(e *replica.Exception) []any { return []any{&e.ID, &e.Version, &e.Deleted, &e.Cause} }
	exceptions, err := collect(query(ctx, t, all, nil, columns))
	if err != nil {
		return nil, fmt.Errorf("reading the replica's exceptions: %w", err)
	}
	return exceptions, nil
}
