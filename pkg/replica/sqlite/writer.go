package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/orderfeed/orderfeed/pkg/replica"
)

// writer changes rows of orders one at a time, and turns what users' constraints and triggers refuse into exceptions.
type writer struct {
	target *Target
	// ctx never ends, as the driver would start a goroutine for each statement. Callers check theirs between rows.
	ctx        context.Context
	statements map[string]*sql.Stmt
	// guarded says that a refusal may leave changes behind or end the transaction, as RAISE and ON CONFLICT can.
	guarded bool
	// fatal has the causes of the records whose refusal took the whole transaction with it, as RAISE(ROLLBACK) does.
	fatal map[replica.Exception]string
	// lost says that this has happened in the present pass, which from then on only looks for more such records.
	lost    bool
	outcome replica.Outcome
}

// refusals are the codes with which users' constraints, triggers and indexes fail on one record's values. A full disk
// or a busy file has another.
var refusals = []int{sqlite3.SQLITE_CONSTRAINT, sqlite3.SQLITE_MISMATCH, sqlite3.SQLITE_TOOBIG, sqlite3.SQLITE_ERROR}

var errPassLost = errors.New("a trigger rolled the transaction back")

// write commits a pass over some records. It repeats the pass, without the culprits, if triggers roll it back.
func (t *Target) write(ctx context.Context, pass func(*writer) error, advance func(replica.Outcome) (replica.Checkpoint, error)) error {
	w := &writer{target: t, ctx: context.WithoutCancel(ctx), statements: map[string]*sql.Stmt{}, fatal: map[replica.Exception]string{}}
	defer func() {
		for _, statement := range w.statements {
			_ = statement.Close()
		}
	}()
	for {
		err := t.transact(ctx, func() (replica.Checkpoint, error) {
			w.lost, w.outcome = false, replica.Outcome{}
			err := w.scan(`SELECT EXISTS (SELECT 1 FROM sqlite_schema
				WHERE lower(tbl_name) = 'orders' AND (type = 'trigger' OR sql LIKE '%conflict%'))`, nil, &w.guarded)
			if err == nil {
				err = pass(w)
			}
			if err == nil && w.lost {
				err = errPassLost
			}
			if err != nil {
				return replica.Checkpoint{}, err
			}
			return advance(w.outcome)
		})
		if !errors.Is(err, errPassLost) {
			return err
		}
	}
}

func (w *writer) prepared(query string) (statement *sql.Stmt, err error) {
	if statement = w.statements[query]; statement == nil {
		if statement, err = w.target.conn.PrepareContext(w.ctx, query); err == nil {
			w.statements[query] = statement
		}
	}
	return statement, err
}

func (w *writer) scan(query string, args []any, into ...any) error {
	statement, err := w.prepared(query)
	if err != nil {
		return err
	}
	return statement.QueryRowContext(w.ctx, args...).Scan(into...)
}

func (w *writer) change(query string, args ...any) (rows int64, err error) {
	statement, err := w.prepared(query)
	if err != nil {
		return 0, err
	}
	result, err := statement.ExecContext(w.ctx, args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func (w *writer) exec(query string, args ...any) error {
	_, err := w.change(query, args...)
	return err
}

// put makes the order's row match the record, or else records an exception, and counts which it was.
func (w *writer) put(record replica.Record, hasRow bool) (accepted bool, err error) {
	var cause string
	count := &w.outcome.Deleted
	switch {
	case record.Deleted && hasRow:
		cause, err = w.attempt(record, "DELETE FROM orders WHERE id = ?", record.ID)
	case record.Deleted:
	case hasRow:
		count = &w.outcome.Updated
		cause, err = w.attempt(record, "UPDATE orders SET version = ?, data = ?, checksum = ? WHERE id = ?",
			record.Version, record.Data, checksum(record.Data), record.ID)
	default:
		count = &w.outcome.New
		cause, err = w.attempt(record, "INSERT INTO orders (id, version, data, checksum) VALUES (?, ?, ?, ?)",
			record.ID, record.Version, record.Data, checksum(record.Data))
	}
	if err != nil {
		return false, err
	}
	if cause == "" {
		*count++
		return true, nil
	}
	w.outcome.Refused++
	return false, w.exec("REPLACE INTO orderfeed_exceptions (id, version, deleted, cause) VALUES (?, ?, ?, ?)",
		record.ID, record.Version, record.Deleted, cause)
}

// attempt runs a statement that should change one row. If that is refused it undoes any effects and gives the cause.
func (w *writer) attempt(record replica.Record, query string, args ...any) (cause string, err error) {
	key := replica.Exception{ID: record.ID, Version: record.Version, Deleted: record.Deleted}
	if cause := w.fatal[key]; cause != "" {
		return cause, nil
	}
	// A statement that does not compile, as with a trigger on a missing table, is no fault of this record.
	if _, err := w.prepared(query); err != nil {
		return "", err
	}
	if w.guarded {
		if err := w.exec("SAVEPOINT record"); err != nil {
			return "", err
		}
	}
	rows, err := w.change(query, args...)
	failure, _ := errors.AsType[*sqlite.Error](err)
	switch {
	case failure != nil && slices.Contains(refusals, failure.Code()&0xff):
		cause = strings.TrimPrefix(failure.Error(), "constraint failed: ")
	case err != nil:
		return "", err
	case rows == 0:
		cause = "a trigger ignored the change"
	}
	if !w.guarded {
		return cause, nil
	}
	// A savepoint that is gone shows that the transaction is too. BEGIN fails if that is not so.
	if cause != "" && w.exec("ROLLBACK TO record") != nil {
		w.fatal[key], w.lost = cause, true
		return cause, w.exec("BEGIN IMMEDIATE")
	}
	return cause, w.exec("RELEASE record")
}
