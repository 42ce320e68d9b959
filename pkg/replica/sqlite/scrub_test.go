package sqlite

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/orderfeed/orderfeed/pkg/replica"
)

// namesIn counts the planted names in the bytes of the file and its log.
func namesIn(t *testing.T, path string) (count int) {
	t.Helper()
	for _, suffix := range []string{"", "-wal"} {
		content, err := os.ReadFile(path + suffix)
		if !errors.Is(err, os.ErrNotExist) {
			must(t, err)
		}
		count += bytes.Count(content, []byte("Ottoline"))
	}
	return count
}

func erased(id string, version int64, note string) replica.Record {
	record := order(id, version, note)
	record.Data = strings.TrimSuffix(record.Data, "}") + `,"erasedAt":"2026-01-02T03:04:05.000Z"}`
	return record
}

// churn gives every second order a name, and lets the orders grow several times, so that rows move between pages.
func churn(t *testing.T, target *Target) (named []string) {
	const orders = 2000
	random := rand.New(rand.NewPCG(1, 2))
	for version := 1; version <= 4; version++ {
		var records []replica.Record
		for _, i := range random.Perm(orders)[:orders/min(version, 2)] {
			id, note := fmt.Sprint("o", i), strings.Repeat("x", 300+random.IntN(600*version))
			if i%2 == 0 {
				note = "Ottoline" + note
			}
			if i%2 == 0 && version == 1 {
				named = append(named, id)
			}
			records = append(records, order(id, int64(version), note))
		}
		_, err := apply(t.Context(), target, records...)
		must(t, err)
	}
	return named
}

func TestNothingOfAnErasedOrDeletedOrderStaysInTheFiles(t *testing.T) {
	for name, remove := range map[string]func(id string) replica.Record{
		"erased":  func(id string) replica.Record { return erased(id, 9, "") },
		"deleted": func(id string) replica.Record { return replica.Record{ID: id, Version: 9, Deleted: true} },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := filepath.Join(t.TempDir(), "orders.db")
			target := open(t, path)
			must(t, target.exec(t.Context(), "CREATE INDEX by_note ON orders (substr(data ->> 'note', 1, 40))"))
			var removals []replica.Record
			for _, id := range churn(t, target) {
				removals = append(removals, remove(id))
			}
			_, err := apply(t.Context(), target, removals...)
			must(t, errors.Join(err, target.Close()))
			if namesIn(t, path) == 0 {
				t.Fatal("the test left nothing for the sweep to find")
			}

			target = open(t, path) // as after a run that was killed
			must(t, target.Scrub(t.Context()))
			if left := namesIn(t, path); left != 0 {
				t.Errorf("%d names are left", left)
			}
			audit, err := replica.AuditRows(t.Context(), target)
			if check := column(t, target, "SELECT * FROM pragma_integrity_check"); err != nil || audit.Edited != 0 || check != "ok" {
				t.Errorf("%s, %+v, %v", check, audit, err)
			}
		})
	}
}

func TestAReloadLeavesNothingOfItsStages(t *testing.T) {
	path := filepath.Join(t.TempDir(), "orders.db")
	target := open(t, path)
	for _, record := range []replica.Record{order("a", 1, "Ottoline1"), order("a", 2, "Ottoline2"), erased("a", 3, "")} {
		_, err := load(t.Context(), target, record)
		must(t, errors.Join(err, target.Scrub(t.Context())))
	}
	if left := namesIn(t, path); left != 0 {
		t.Errorf("%d names are left", left)
	}
}

func TestAReaderPostponesTheScrubbingOfTheLog(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "orders.db")
	target := open(t, path)
	_, err := apply(t.Context(), target, order("a", 1, "Ottoline1"))
	must(t, err)
	reader, err := target.db.BeginTx(t.Context(), nil)
	must(t, err)
	must(t, reader.QueryRow("SELECT count(*) FROM orders").Scan(new(int)))
	_, err = apply(t.Context(), target, erased("a", 2, ""))
	must(t, err)
	if err := target.Scrub(t.Context()); !errors.Is(err, replica.ErrBusy) {
		t.Errorf("got %v", err)
	}
	must(t, errors.Join(reader.Rollback(), target.Scrub(t.Context())))
	if left := namesIn(t, path); left != 0 {
		t.Errorf("%d names are left", left)
	}
}

// format1 is a replica as the first release made it, in which a reload has left old rows in free pages.
const format1 = `PRAGMA page_size = 16384; PRAGMA journal_mode = WAL;
	CREATE TABLE orders ` + orderColumns + `;
	CREATE TABLE orderfeed_state (format INTEGER NOT NULL, checkpoint TEXT NOT NULL);
	INSERT INTO orderfeed_state VALUES (1, '{"cursor":"kept"}');
	CREATE TABLE orderfeed_staging AS WITH n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 9000)
		SELECT 'Ottoline' || i AS data FROM n;
	DROP TABLE orderfeed_staging;
	INSERT INTO orders VALUES ('a', 1, '{"total":"2.50"}', 0), ('b', 1, '{"note":"Ottoline1"}', 0), ('c', 1, '{}', 0);
	DELETE FROM orders WHERE id = 'b';
	CREATE VIEW order_items AS SELECT 'mine' AS owner`

func TestAReplicaOfFormat1LosesItsOldRowsAndGainsTheViews(t *testing.T) {
	path := filepath.Join(t.TempDir(), "orders.db")
	db, err := sql.Open("sqlite", path)
	must(t, err)
	_, err = db.Exec(format1)
	must(t, errors.Join(err, db.Close()))
	if namesIn(t, path) == 0 {
		t.Fatal("the test left nothing to remove")
	}
	target := open(t, path)
	must(t, target.Scrub(t.Context()))
	at, err := target.Checkpoint(t.Context())
	got := column(t, target, "SELECT id || total FROM orders_typed UNION ALL SELECT owner FROM order_items")
	if left := namesIn(t, path); left != 0 || err != nil || at.Cursor != "kept" || got != "a2.5 c0.0 mine" {
		t.Errorf("%d names are left, with %q at %+v: %v", left, got, at, err)
	}
}
