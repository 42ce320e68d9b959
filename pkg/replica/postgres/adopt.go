package postgres

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/orderfeed/orderfeed/pkg/replica/internal/columns"
)

// A rename waits for readers up to readerTries times. Each wait is far below PostgreSQL's deadlock_timeout of a second,
// so that sync gives way before a reader is cancelled.
const (
	readerWait  = 200 * time.Millisecond
	readerTries = 10
)

// AdoptStage renames the stage if no user has touched or is reading the empty tables. Otherwise it copies its rows.
func (x *tx) AdoptStage(ctx context.Context) (adopted bool, err error) {
	var empty bool
	const isEmpty = "SELECT NOT EXISTS (SELECT FROM @orders) AND NOT EXISTS (SELECT FROM @order_items)"
	if err := x.scan(ctx, isEmpty, nil, &empty); err != nil || !empty {
		return false, err
	}
	x.adopted, err = x.attempt(ctx, func() (bool, error) { return x.renameStage(ctx) })
	if x.adopted || err != nil {
		return x.adopted, err
	}
	x.adopted, err = x.attempt(ctx, func() (bool, error) { return x.insertStage(ctx) })
	if refusalCause(err) != "" {
		return false, nil
	}
	return x.adopted, err
}

// isUntouched holds if every entry of the catalog about the named relations is from the transaction that made the
// replica. A grant, an index, a trigger, a view, a comment or any ALTER adds or replaces an entry. A publication of a
// whole schema or database does neither, and its subscribers would not hear of renamed rows.
const isUntouched = `WITH ours AS (SELECT unnest($1::text[])::regclass::oid AS id)
	SELECT bool_and(made = (SELECT created_in FROM @orderfeed_state)) AND NOT EXISTS (
		SELECT FROM pg_publication_tables WHERE schemaname = current_schema() AND tablename IN ('orders', 'order_items'))
	FROM (SELECT xmin FROM pg_class WHERE oid IN (TABLE ours)
		UNION ALL SELECT xmin FROM pg_attribute WHERE attrelid IN (TABLE ours)
		UNION ALL SELECT xmin FROM pg_depend WHERE refclassid = 'pg_class'::regclass AND refobjid IN (TABLE ours)
		UNION ALL SELECT xmin FROM pg_depend WHERE refclassid = 'pg_type'::regclass
			AND refobjid IN (SELECT reltype FROM pg_class WHERE oid IN (TABLE ours))
		UNION ALL SELECT xmin FROM pg_description WHERE classoid = 'pg_class'::regclass AND objoid IN (TABLE ours)
	) entries (made)`

func (x *tx) renameStage(ctx context.Context) (untouched bool, err error) {
	var views []string
	for _, list := range columns.OtherLists {
		views = append(views, "@"+list.Name)
	}
	ours := []string{x.qualify("@" + ordersTable.name), x.qualify("@" + itemsTable.name)}
	for _, view := range views {
		ours = append(ours, x.qualify(view))
	}
	if err := x.scan(ctx, isUntouched, []any{ours}, &untouched); err != nil || !untouched {
		return false, err
	}
	if ended, err := x.awaitSnapshots(ctx); err != nil || !ended {
		return false, err
	}
	// The keys are built before the lock is taken, so that readers wait only for a moment.
	if err := x.exec(ctx, keysOfStage()); err != nil {
		return false, err
	}
	if locked, err := x.lockOutReaders(ctx, strings.Join(views, ", ")+", @orders, @order_items"); err != nil || !locked {
		return false, err
	}
	if err := x.scan(ctx, isUntouched, []any{ours}, &untouched); err != nil || !untouched {
		return false, err
	}
	statements := "SET LOCAL lock_timeout = '60s'; DROP VIEW " + strings.Join(views, ", ") + ";"
	for _, t := range tables {
		statements += fmt.Sprintf(`DROP TABLE @%[1]s; ALTER TABLE @%[2]s RENAME TO %[1]s;
			ALTER TABLE @%[1]s RENAME CONSTRAINT %[2]s_key TO %[3]s;
			ALTER TABLE @%[1]s RESET (autovacuum_enabled);`, t.name, t.stage, t.keyName())
	}
	return true, x.exec(ctx, statements+completeViews(nil))
}

// openSnapshots lists those that users' sessions hold in this database. Unless $1 is null, it keeps to the ones in $1.
const openSnapshots = `SELECT array_agg(snapshot) FROM pg_stat_activity, concat(pid, '/', backend_xmin) snapshot
	WHERE datname = current_database() AND backend_xmin IS NOT NULL AND usesysid IS NOT NULL
	AND NOT starts_with(application_name, $2) AND ($1::text[] IS NULL OR snapshot = ANY ($1))`

// awaitSnapshots waits for the snapshots that are open now. A transaction that took one during the load would find only
// some of the stage's commits in the renamed tables.
func (x *tx) awaitSnapshots(ctx context.Context) (ended bool, err error) {
	var open []string
	for range readerTries {
		if err := x.scan(ctx, openSnapshots, []any{open, holderPrefix}, &open); err != nil {
			return false, err
		}
		if len(open) == 0 {
			return true, nil
		}
		// A transaction otherwise keeps its first reading of pg_stat_activity.
		if err := x.exec(ctx, "SELECT pg_sleep($1), pg_stat_clear_snapshot()", readerWait.Seconds()); err != nil {
			return false, err
		}
	}
	return false, nil
}

func (x *tx) lockOutReaders(ctx context.Context, relations string) (locked bool, err error) {
	lock := fmt.Sprintf("SET LOCAL lock_timeout = %d; LOCK %s", readerWait.Milliseconds(), relations)
	for range readerTries {
		locked, err = x.attempt(ctx, func() (bool, error) { return true, x.exec(ctx, lock) })
		if !hasCode(err, lockNotAvailable, deadlock) {
			return locked, err
		}
	}
	return false, nil
}

// keysOfStage gives the statements that index the stage. That is faster after its load than during it.
func keysOfStage() (statements string) {
	for _, t := range tables {
		statements += t.addKey(t.stage, t.stage+"_key")
	}
	return statements
}

func (x *tx) insertStage(ctx context.Context) (whole bool, err error) {
	if err := x.exec(ctx, deferChecks); err != nil {
		return false, err
	}
	for _, t := range tables {
		insert := fmt.Sprintf(`WITH inserted AS (INSERT INTO @%s (%s) SELECT %[2]s FROM @%s RETURNING 1)
			SELECT count(*) = (SELECT count(*) FROM @%[3]s) FROM inserted`, t.name, names("", t.columns), t.stage)
		if err := x.scan(ctx, insert, nil, &whole); err != nil || !whole {
			return false, err
		}
	}
	return true, x.exec(ctx, checkNow)
}
