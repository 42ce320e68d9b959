package sqlite

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/orderfeed/orderfeed/pkg/replica"
)

const (
	insertRow = "INSERT INTO orders (id, version, data, checksum) VALUES (?1, ?2, ?3, ?4)"
	updateRow = "UPDATE orders SET version = ?2, data = ?3, checksum = ?4 WHERE id = ?1"
	// An id that was made a blob by hand equals no text, and its row could never be removed.
	deleteRow = "DELETE FROM orders WHERE id IN (?1, CAST(?1 AS BLOB))"
)

// refusals are the codes with which users' constraints, triggers and indexes fail on one record's values. A full disk
// or a busy file has another code.
var refusals = []int{sqlite3.SQLITE_CONSTRAINT, sqlite3.SQLITE_MISMATCH, sqlite3.SQLITE_TOOBIG, sqlite3.SQLITE_ERROR}

// refusalCause is empty unless err is a refusal.
func refusalCause(err error) string {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok && slices.Contains(refusals, failure.Code()&0xff) {
		return strings.TrimPrefix(failure.Error(), "constraint failed: ")
	}
	return ""
}

func (x *tx) WriteRows(ctx context.Context, changes []replica.Change) ([]string, error) {
	causes := make([]string, len(changes))
	for i, change := range changes {
		var err error
		switch {
		case change.Deleted && change.HasRow:
			causes[i], err = x.attempt(change.Record, deleteRow, change.ID)
		case change.Deleted:
		case change.HasRow:
			causes[i], err = x.attempt(change.Record, updateRow, rowValues(change.Record)...)
		default:
			causes[i], err = x.attempt(change.Record, insertRow, rowValues(change.Record)...)
		}
		if err != nil {
			return nil, err
		}
	}
	return causes, cmp.Or(x.noteTraces(changes), ctx.Err())
}

func rowValues(record replica.Record) []any {
	return []any{record.ID, record.Version, record.Data, checksum(record.Data)}
}

// attempt runs a statement that should change one row. If that is refused, it undoes any effects and gives the cause.
func (x *tx) attempt(record replica.Record, query string, args ...any) (cause string, err error) {
	key := replica.Exception{ID: record.ID, Version: record.Version, Deleted: record.Deleted}
	if cause := x.fatal[key]; cause != "" {
		return cause, nil
	}
	// A statement that does not compile, as with a trigger on a missing table, is not this record's fault.
	if _, err := x.prepared(query); err != nil {
		return "", err
	}
	if x.guarded {
		if err := x.exec("SAVEPOINT record"); err != nil {
			return "", err
		}
	}
	rows, err := x.change(query, args...)
	cause = refusalCause(err)
	switch {
	case err != nil && cause == "":
		return "", err
	case err == nil && rows == 0:
		cause = "a trigger ignored the change"
	}
	if !x.guarded {
		return cause, nil
	}
	if cause != "" {
		if err := x.exec("ROLLBACK TO record"); err != nil {
			// The savepoint is gone, so the transaction is too. BEGIN fails if that is not so.
			x.fatal[key] = cause
			x.rolledBack = true
			return cause, x.exec("BEGIN IMMEDIATE")
		}
	}
	return cause, x.exec("RELEASE record")
}
