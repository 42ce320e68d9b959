package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/orderfeed/orderfeed/pkg/replica"
	"github.com/orderfeed/orderfeed/pkg/replica/internal/columns"
)

// format is the version of the tables. New columns and views do not raise it.
const format = 1

// Every table has a primary key, without which a publication of all tables would refuse its updates.
const (
	stateTable = `CREATE TABLE @orderfeed_state (
		format integer PRIMARY KEY, checkpoint jsonb NOT NULL, holder text, created_in xid NOT NULL)`
	ownTables = `
	CREATE TABLE IF NOT EXISTS @orderfeed_tombstones (id text COLLATE "C" PRIMARY KEY, version bigint NOT NULL);
	CREATE TABLE IF NOT EXISTS @orderfeed_exceptions (
		id text COLLATE "C" PRIMARY KEY, version bigint NOT NULL, deleted boolean NOT NULL, cause text NOT NULL);
	CREATE TABLE IF NOT EXISTS @orderfeed_runs (id text PRIMARY KEY, started_at timestamptz NOT NULL, record jsonb NOT NULL);`
)

// relation is a table or view that the schema has.
type relation struct {
	isView     bool
	primaryKey string
	columns    []string
	types      []uint32
}

func (c *connection) relations(ctx context.Context) (map[string]relation, error) {
	const list = `SELECT relname, relkind = 'v',
		coalesce((SELECT conname FROM pg_constraint WHERE conrelid = c.oid AND contype = 'p'), ''), names, types
		FROM pg_class c, LATERAL (
			SELECT array_agg(attname::text ORDER BY attnum) AS names, array_agg(atttypid ORDER BY attnum) AS types
			FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped) a
		WHERE relnamespace = $1::text::regnamespace AND relname LIKE 'order%'`
	found := map[string]relation{}
	var name string
	var next relation
	into := []any{&name, &next.isView, &next.primaryKey, &next.columns, &next.types}
	err := c.each(ctx, list, []any{c.schema}, into, func() error {
		found[name] = next
		next = relation{}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("reading its schema: %w", err)
	}
	return found, nil
}

// prepare checks that the schema may be used, adds what it lacks, and makes this Target its holder, all in one commit.
func (t *Target) prepare(ctx context.Context, c *connection) error {
	return c.transact(ctx, func() error {
		found, err := c.relations(ctx)
		if err != nil {
			return err
		}
		if err := refuseForeign(found); err != nil {
			return err
		}
		at, err := c.openState(ctx, found)
		if err != nil {
			return err
		}
		statements := ownTables
		for _, table := range tables {
			// A table that was dropped by hand is loaded again.
			if _, exists := found[table.name]; !exists {
				at = replica.Checkpoint{ServerID: at.ServerID, Tenant: at.Tenant}
			}
			// So is a stage that is gone, or that another release began with other columns.
			if len(found[table.stage].columns) != len(table.columns) {
				at.Load = nil
			}
			more, err := table.complete(found)
			if err != nil {
				return err
			}
			statements += more
		}
		if err := c.exec(ctx, statements+completeViews(found)); err != nil {
			return fmt.Errorf("adding its tables, columns and views: %w", err)
		}
		return c.exec(ctx, "UPDATE @orderfeed_state SET checkpoint = $1, holder = $2", at, t.holder)
	})
}

func refuseForeign(found map[string]relation) error {
	_, isReplica := found["orderfeed_state"]
	ours := map[string]bool{}
	for _, table := range tables {
		ours[table.name] = found[table.name].primaryKey == table.keyName()
	}
	for _, list := range columns.OtherLists {
		ours[list.Name] = found[list.Name].isView
	}
	var foreign []string
	for name, isOurs := range ours {
		if _, exists := found[name]; exists && (!isOurs || !isReplica) {
			foreign = append(foreign, name)
		}
	}
	if len(foreign) == 0 {
		return nil
	}
	slices.Sort(foreign)
	return fmt.Errorf("%w: %s; sync into another schema, by adding search_path=NAME to the URL's parameters",
		ErrForeign, strings.Join(foreign, ", "))
}

// openState locks the state, or makes a new one. The lock waits for the last commit of an earlier sync's loaders.
func (c *connection) openState(ctx context.Context, found map[string]relation) (at replica.Checkpoint, err error) {
	if _, exists := found["orderfeed_state"]; !exists {
		first := fmt.Sprintf("INSERT INTO @orderfeed_state VALUES (%d, '{}', NULL, pg_current_xact_id()::xid)", format)
		if err := c.exec(ctx, stateTable+";"+first); err != nil {
			return at, fmt.Errorf("creating its tables: %w", err)
		}
	}
	var stored int
	if err := c.scan(ctx, "SELECT format FROM @orderfeed_state FOR UPDATE", nil, &stored); err != nil {
		return at, fmt.Errorf("reading its format: %w", err)
	}
	if stored != format {
		return at, fmt.Errorf("it has format %d, and this release knows format %d; use a later release", stored, format)
	}
	if err := c.scan(ctx, "SELECT checkpoint FROM @orderfeed_state", nil, &at); err != nil {
		return at, fmt.Errorf("reading its checkpoint: %w", err)
	}
	return at, nil
}

// complete gives the statements that create the table, or add the columns that it lacks and fill them from data.
func (t table) complete(found map[string]relation) (string, error) {
	existing, exists := found[t.name]
	if !exists {
		return t.create(t.name) + t.addKey(t.name, t.keyName()), nil
	}
	var missing []column
	for _, c := range t.columns {
		i := slices.Index(existing.columns, c.name)
		switch {
		case i < 0 && c.path != nil:
			missing = append(missing, c)
		case i < 0 || existing.types[i] != c.oid:
			return "", fmt.Errorf("its table %s needs the column %s of the type %s; "+
				"put that back, or drop the table to have it loaded again", t.name, c.name, c.sqlType.name)
		}
	}
	if len(missing) == 0 {
		return "", nil
	}
	json, from, joined := "data", "", ""
	if t.name == itemsTable.name {
		json, from, joined = "element", "FROM "+elementsOf(columns.Items), "(t.order_id, t.line) = (o.id, e.place) AND "
	}
	var additions, values, isSet []string
	for _, c := range missing {
		addition := "ADD " + c.definition()
		if c.unset != nil { // A default fills the rows without a rewrite of the table.
			addition += fmt.Sprintf(" DEFAULT '%s'", c.unset)
		}
		additions = append(additions, addition)
		values = append(values, c.quoted()+" = "+c.readFrom(json))
		isSet = append(isSet, fmt.Sprintf("%s ? '%s'", json, c.path[0]))
	}
	return fmt.Sprintf("ALTER TABLE @%s %s; %s UPDATE @%[1]s t SET %[4]s %s WHERE %s (%s);",
		t.name, strings.Join(additions, ", "), withoutStatistics(t.name, missing),
		strings.Join(values, ", "), from, joined, strings.Join(isSet, " OR ")), nil
}

// elementsOf is a FROM clause with a row for each element of a list.
func elementsOf(list columns.List) string {
	return fmt.Sprintf("@orders o, jsonb_array_elements(o.data -> '%s') WITH ORDINALITY e (element, place)", list.Field.Name)
}

// completeViews gives the statements that create the views of the lists, or add the columns that they lack.
func completeViews(found map[string]relation) string {
	var statements strings.Builder
	for _, list := range columns.OtherLists {
		all, existing := listColumns(list), found[list.Name].columns
		// PostgreSQL lets a view gain columns only at its end.
		var kept, added []string
		for _, name := range existing {
			if i := indexOf(all, name); i >= 0 {
				kept = append(kept, viewColumn(all, i))
			}
		}
		for i, c := range all {
			if !slices.Contains(existing, c.name) {
				added = append(added, viewColumn(all, i))
			}
		}
		if len(added) > 0 {
			fmt.Fprintf(&statements, "CREATE OR REPLACE VIEW @%s AS SELECT %s FROM %s;",
				list.Name, strings.Join(append(kept, added...), ", "), elementsOf(list))
		}
	}
	return statements.String()
}

func viewColumn(all []column, i int) string {
	key := []string{"o.id", "e.place"}
	if i < len(key) {
		return key[i] + " AS " + all[i].quoted()
	}
	return all[i].readFrom("element") + " AS " + all[i].quoted()
}
