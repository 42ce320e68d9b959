package postgres

import (
	"context"
	"fmt"
	"strings"

	"github.com/orderfeed/orderfeed/pkg/replica/internal/columns"
)

// AdoptStage renames the stage if users have not touched the empty tables, and otherwise copies it into them.
func (x *tx) AdoptStage(ctx context.Context) (adopted bool, err error) {
	var empty bool
	const isEmpty = "SELECT NOT EXISTS (SELECT FROM @orders) AND NOT EXISTS (SELECT FROM @order_items)"
	if err := x.scan(ctx, isEmpty, nil, &empty); err != nil || !empty {
		return false, err
	}
	x.adopted, err = x.attempt(ctx, func() (bool, error) { return x.renameStage(ctx) })
	if x.adopted || err != nil && !hasCode(err, lockNotAvailable, deadlock) {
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
	// The keys are built before the lock is taken, so that readers wait only for a moment.
	lock := "SET LOCAL lock_timeout = '2s'; LOCK " + strings.Join(views, ", ") + ", @orders, @order_items"
	if err := x.exec(ctx, keysOfStage()+lock); err != nil {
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
