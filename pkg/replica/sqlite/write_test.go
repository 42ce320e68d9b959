package sqlite

import (
	"context"
	"database/sql"
	"path/filepath"
	"strings"
	"testing"

	"github.com/orderfeed/orderfeed/pkg/replica"
	"github.com/orderfeed/orderfeed/pkg/replica/replicatest"
)

var order = replicatest.Order

func apply(ctx context.Context, target *Target, records ...replica.Record) (replica.Outcome, error) {
	return replicatest.Write(ctx, target, replica.Apply, records...)
}

func load(ctx context.Context, target *Target, records ...replica.Record) (replica.Outcome, error) {
	return replicatest.Write(ctx, target, replicatest.Load, records...)
}

// column joins the values of a query's one column.
func column(t *testing.T, target *Target, query string) string {
	t.Helper()
	var joined sql.NullString
	query = "WITH q (v) AS (" + query + ") SELECT group_concat(v, ' ') FROM q"
	if err := target.conn.QueryRowContext(t.Context(), query).Scan(&joined); err != nil {
		t.Fatal(err)
	}
	return joined.String
}

const rowVersions = "SELECT id || version FROM orders ORDER BY id"

func TestEveryKindOfRefusalSetsOneRecordAsideAndLeavesNoTrace(t *testing.T) {
	trigger := func(when, raise string) string {
		return `CREATE TRIGGER rule ` + when + ` INSERT ON orders WHEN new.data LIKE '%bad%'
			BEGIN INSERT INTO log VALUES (new.id); SELECT ` + raise + `; END`
	}
	for name, rule := range map[string]string{
		"abort":            trigger("BEFORE", "RAISE(ABORT, 'no')"),
		"fail":             trigger("AFTER", "RAISE(FAIL, 'no')"),
		"rollback":         trigger("AFTER", "RAISE(ROLLBACK, 'no')"),
		"ignore":           trigger("BEFORE", "RAISE(IGNORE)"),
		"unique index":     "CREATE UNIQUE INDEX rule ON orders (substr(data ->> 'note', 1, 1))",
		"mismatch":         "CREATE TABLE numbered (n INTEGER PRIMARY KEY); " + trigger("AFTER", "1; INSERT INTO numbered VALUES (new.id)"),
		"too big":          trigger("AFTER", "zeroblob(3000000000)"),
		"failing function": trigger("AFTER", "json(new.id)"),
		"failing index":    "CREATE INDEX rule ON orders (json(iif(data LIKE '%bad%', id, 1)))",
		"check":            "ALTER TABLE orders ADD COLUMN rule CHECK (data NOT LIKE '%bad%')",
	} {
		for way, write := range map[string]replica.WriteFunc{"feed": replica.Apply, "load": replicatest.Load} {
			t.Run(name+" in a "+way, func(t *testing.T) {
				t.Parallel()
				target := open(t, filepath.Join(t.TempDir(), "orders.db"))
				must(t, target.exec(t.Context(), "CREATE TABLE log (id); "+rule))
				outcome, err := replicatest.Write(t.Context(), target, write,
					order("a", 1, "best"), order("b", 1, "bad"), order("c", 1, "good"), order("d", 2, "bad"), order("e", 1, "ok"))
				must(t, err)
				held := column(t, target, rowVersions)
				refused := column(t, target, "SELECT id || version FROM orderfeed_exceptions WHERE cause != '' AND cause NOT LIKE '%best%'")
				logged := column(t, target, "SELECT id FROM log")
				if held != "a1 c1 e1" || refused != "b1 d2" || logged != "" || outcome.Counts != (replica.Counts{New: 3, Refused: 2}) {
					t.Errorf("holds %q, refused %q, logged %q: %+v", held, refused, logged, outcome)
				}
			})
		}
	}
}

func TestAFullDiskABusyFileOrABrokenTriggerIsAnErrorAndNoRefusal(t *testing.T) {
	for want, obstruct := range map[string]func(*Target){
		"full": func(target *Target) { must(t, target.exec(t.Context(), "PRAGMA max_page_count = 1")) },
		"no such table": func(target *Target) {
			must(t, target.exec(t.Context(), "CREATE TRIGGER broken AFTER INSERT ON orders BEGIN INSERT INTO gone VALUES (1); END"))
		},
		"locked": func(target *Target) {
			other, err := target.db.Conn(t.Context())
			must(t, err)
			t.Cleanup(func() { other.Close() })
			_, err = other.ExecContext(t.Context(), "BEGIN IMMEDIATE")
			must(t, err)
			must(t, target.exec(t.Context(), "PRAGMA busy_timeout = 1"))
		},
	} {
		target := open(t, filepath.Join(t.TempDir(), "orders.db"))
		must(t, target.exec(t.Context(), "CREATE TRIGGER any AFTER INSERT ON orders BEGIN SELECT 1; END"))
		obstruct(target)
		_, err := apply(t.Context(), target, order("a", 1, ""), order("b", 1, strings.Repeat("x", 100_000)))
		at, _ := target.Checkpoint(t.Context())
		left := column(t, target, "SELECT id FROM orders UNION SELECT id FROM orderfeed_exceptions")
		if err == nil || !strings.Contains(err.Error(), want) || left != "" || at.Cursor != "" {
			t.Errorf("%s: %v, leaving %q at %+v", want, err, left, at)
		}
	}
}

func TestATradeOfUniqueValuesKeepsUsersColumnsAndFiresOnlyUpdates(t *testing.T) {
	target := open(t, filepath.Join(t.TempDir(), "orders.db"))
	_, err := load(t.Context(), target, order("a", 1, "1"), order("b", 1, "2"))
	must(t, err)
	must(t, target.exec(t.Context(), `ALTER TABLE orders ADD COLUMN mine; UPDATE orders SET mine = upper(id);
		CREATE UNIQUE INDEX "one ""note""" ON orders (data ->> 'note'); CREATE TABLE log (entry);
		CREATE TRIGGER u AFTER UPDATE ON orders BEGIN INSERT INTO log VALUES (new.id || (new.data ->> 'note')); END;
		CREATE TRIGGER d AFTER DELETE ON orders BEGIN INSERT INTO log VALUES ('deleted'); END`))
	const schema = "SELECT sql FROM sqlite_schema ORDER BY name"
	before := column(t, target, schema)
	for _, write := range []replica.WriteFunc{replica.Apply, replica.ApplyTogether} {
		_, err := replicatest.Write(t.Context(), target, write, order("a", 2, "2"), order("b", 2, "1"))
		must(t, err)
	}
	got := column(t, target, "SELECT mine || version FROM orders UNION ALL SELECT entry FROM log")
	if after := column(t, target, schema); got != "A2 B2 a2 b1" || after != before {
		t.Errorf("got %q, with the schema %s", got, after)
	}
}
