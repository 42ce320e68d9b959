package sqlite

import (
	"context"
	"database/sql"
	"errors"

	"github.com/orderfeed/orderfeed/pkg/replica"
)

// tx implements replica.Tx.
type tx struct {
	target *Target
	// ctx never ends, as the driver would start a goroutine for each statement. Methods check their own once a call.
	ctx        context.Context
	statements map[string]*sql.Stmt
	// guarded says that a refusal may leave changes behind or end the transaction, as RAISE and ON CONFLICT can.
	guarded bool
	// fatal has the causes of the records whose refusal ended the whole transaction, as RAISE(ROLLBACK) does.
	fatal map[replica.Exception]string
	// rolledBack says that this has happened in the present attempt, which goes on only to find more such records.
	rolledBack bool
	// adopted says that the stage has become the table.
	adopted     bool
	changedRows int64
}

// largeCommit is a number of rows whose pages are worth copying from the log at once.
const largeCommit = 1000

var errRolledBack = errors.New("a trigger rolled the transaction back")

// Update implements replica.Target. If triggers roll the transaction back, it tries again without the records that
// caused that.
func (t *Target) Update(ctx context.Context, change func(replica.Tx) (replica.Checkpoint, error)) error {
	x := &tx{
		target:     t,
		ctx:        context.WithoutCancel(ctx),
		statements: map[string]*sql.Stmt{},
		fatal:      map[replica.Exception]string{},
	}
	defer func() {
		for _, statement := range x.statements {
			_ = statement.Close()
		}
	}()
	for {
		err := t.transact(ctx, func() (replica.Checkpoint, error) { return x.run(change) })
		if err == nil && x.changedRows >= largeCommit {
			t.copyLog()
		}
		if !errors.Is(err, errRolledBack) {
			return err
		}
	}
}

func (x *tx) run(change func(replica.Tx) (replica.Checkpoint, error)) (replica.Checkpoint, error) {
	x.rolledBack, x.adopted = false, false
	const hasRules = `SELECT EXISTS (SELECT 1 FROM sqlite_schema
		WHERE lower(tbl_name) = 'orders' AND (type = 'trigger' OR sql LIKE '%conflict%'))`
	if err := x.scan(hasRules, nil, &x.guarded); err != nil {
		return replica.Checkpoint{}, err
	}
	next, err := change(x)
	if x.rolledBack {
		return next, errRolledBack
	}
	return next, err
}

func (x *tx) prepared(query string) (*sql.Stmt, error) {
	if statement, ok := x.statements[query]; ok {
		return statement, nil
	}
	statement, err := x.target.conn.PrepareContext(x.ctx, query)
	if err != nil {
		return nil, err
	}
	x.statements[query] = statement
	return statement, nil
}

func (x *tx) scan(query string, args []any, into ...any) error {
	statement, err := x.prepared(query)
	if err != nil {
		return err
	}
	return statement.QueryRowContext(x.ctx, args...).Scan(into...)
}

func (x *tx) change(query string, args ...any) (rows int64, err error) {
	statement, err := x.prepared(query)
	if err != nil {
		return 0, err
	}
	result, err := statement.ExecContext(x.ctx, args...)
	if err != nil {
		return 0, err
	}
	rows, err = result.RowsAffected()
	x.changedRows += rows
	return rows, err
}

func (x *tx) exec(query string, args ...any) error {
	_, err := x.change(query, args...)
	return err
}
