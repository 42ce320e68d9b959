package sqlite

import (
	"context"
	"database/sql"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/replica"
)

func order(id string, version int64, note string) replica.Record {
	return replica.Record{ID: id, Version: version, Data: fmt.Sprintf(`{"id":%q,"version":%d,"note":%q}`, id, version, note)}
}

func apply(ctx context.Context, target *Target, records ...replica.Record) (outcome replica.Outcome, err error) {
	err = target.Apply(ctx, records, func(done replica.Outcome) (replica.Checkpoint, error) {
		outcome = done
		return replica.Checkpoint{Cursor: "applied"}, nil
	})
	return outcome, err
}

func load(ctx context.Context, target *Target, records ...replica.Record) (replica.Outcome, error) {
	err := target.ClearStage(ctx, replica.Checkpoint{})
	if err == nil {
		err = target.Stage(ctx, func(yield func([]replica.Record, error) bool) { yield(records, nil) }, func() (at replica.Checkpoint) { return at })
	}
	if err != nil {
		return replica.Outcome{}, err
	}
	return target.Swap(ctx, replica.Checkpoint{Cursor: "loaded", State: contract.State{Count: int64(len(records))}})
}

// column joins the values of a query's one column.
func column(t rapid.TB, target *Target, query string) string {
	t.Helper()
	var joined sql.NullString
	if err := target.conn.QueryRowContext(context.Background(), "WITH q (v) AS ("+query+") SELECT group_concat(v, ' ') FROM q").Scan(&joined); err != nil {
		t.Fatal(err)
	}
	return joined.String
}

const heldVersions = "SELECT id || version FROM orders ORDER BY id"

func TestEveryKindOfRefusalSetsOneRecordAsideAndLeavesNoTrace(t *testing.T) {
	trigger := func(when, raise string) string {
		return `CREATE TRIGGER rule ` + when + ` INSERT ON orders WHEN new.data LIKE '%bad%' BEGIN INSERT INTO log VALUES (new.id); SELECT ` + raise + `; END`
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
		for way, write := range map[string]func(context.Context, *Target, ...replica.Record) (replica.Outcome, error){"feed": apply, "load": load} {
			t.Run(name+" in a "+way, func(t *testing.T) {
				t.Parallel()
				target := open(t, filepath.Join(t.TempDir(), "orders.db"))
				must(t, target.exec(t.Context(), "CREATE TABLE log (id); "+rule))
				outcome, err := write(t.Context(), target, order("a", 1, "best"), order("b", 1, "bad"), order("c", 1, "good"), order("d", 2, "bad"), order("e", 1, "ok"))
				must(t, err)
				held := column(t, target, heldVersions)
				refused := column(t, target, "SELECT id || version FROM orderfeed_exceptions WHERE cause != '' AND cause NOT LIKE '%best%'")
				if logged := column(t, target, "SELECT id FROM log"); held != "a1 c1 e1" || refused != "b1 d2" || logged != "" || outcome.Counts != (replica.Counts{New: 3, Refused: 2}) {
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
		if left := column(t, target, "SELECT id FROM orders UNION SELECT id FROM orderfeed_exceptions"); err == nil || !strings.Contains(err.Error(), want) || left != "" || at.Cursor != "" {
			t.Errorf("%s: %v, leaving %q at %+v", want, err, left, at)
		}
	}
}

func TestTheNewestVersionWinsInAnyOrderOfArrivalAndTheDeltasAddUp(t *testing.T) {
	target := open(t, filepath.Join(t.TempDir(), "orders.db"))
	must(t, target.exec(t.Context(), `PRAGMA synchronous = OFF;
		CREATE TRIGGER i BEFORE INSERT ON orders WHEN new.version = 2 BEGIN SELECT RAISE(ABORT, 'no'); END;
		CREATE TRIGGER u BEFORE UPDATE ON orders WHEN new.version = 2 BEGIN SELECT RAISE(ROLLBACK, 'no'); END`))
	records := rapid.Custom(func(t *rapid.T) replica.Record {
		record := order(rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "id"), rapid.Int64Range(1, 4).Draw(t, "version"), "")
		record.Deleted = record.Version == 4
		return record
	})
	rapid.Check(t, func(t *rapid.T) {
		if _, err := load(t.Context(), target); err != nil {
			t.Fatal(err)
		}
		newest := map[string]replica.Record{}
		var running, want contract.State
		for _, batch := range rapid.SliceOfN(rapid.SliceOfN(records, 1, 4), 1, 4).Draw(t, "batches") {
			outcome, err := apply(t.Context(), target, batch...)
			if err != nil {
				t.Fatal(err)
			}
			running = contract.State{Count: running.Count + outcome.Delta.Count, Digest: running.Digest + outcome.Delta.Digest}
			for _, record := range batch {
				if record.Version > newest[record.ID].Version {
					newest[record.ID] = record
				}
			}
		}
		var refused []string
		for _, record := range newest {
			if record.AddTo(&want); record.Version == 2 {
				refused = append(refused, record.ID)
			}
		}
		slices.Sort(refused)
		audit, err := target.Audit(t.Context())
		if err != nil || audit != (replica.Audit{State: want}) || running != want || column(t, target, "SELECT id FROM orderfeed_exceptions") != strings.Join(refused, " ") {
			t.Fatalf("holds %s: %+v, running %+v, want %+v: %v", column(t, target, heldVersions), audit, running, want, err)
		}
	})
}
