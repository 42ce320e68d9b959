package replica_test

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/app"
	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/replica"
)

// backUp returns the function that restores the server's orders to what they are now.
func (m *mirror) backUp() (restore func()) {
	ctx, saved := m.t.Context(), map[string][]bson.Raw{}
	for _, name := range []string{"orders", "order_history", "order_heads"} {
		var documents []bson.Raw
		cursor, err := m.DB().Collection(name).Find(ctx, bson.D{})
		apptest.Must(m.t, err)
		apptest.Must(m.t, cursor.All(ctx, &documents))
		saved[name] = documents
	}
	return func() {
		for name, documents := range saved {
			_, err := m.DB().Collection(name).DeleteMany(ctx, bson.D{})
			if err == nil && len(documents) > 0 {
				_, err = m.DB().Collection(name).InsertMany(ctx, documents)
			}
			apptest.Must(m.t, err)
		}
	}
}

func TestARestoredServerIsReloadedEvenToLowerVersions(t *testing.T) {
	eachSnapshot(t, func(t *testing.T, m *mirror) {
		ids := m.Seed(5)
		restore := m.backUp()
		m.sync(replica.Options{})
		m.note(ids[0], "lost")
		m.note(ids[1], "lost too")
		m.delete(ids[2])
		m.Create()
		m.sync(replica.Options{})

		restore()
		m.resetFeed()
		m.note(ids[1], "the same version, with other content")
		wantCounts(t, m.sync(replica.Options{}), replica.Counts{New: 1, Updated: 2, Deleted: 1, Unchanged: 2})
		m.note(ids[0], "version 2 again")
		m.note(ids[2], "the version of the lost tombstone")
		wantCounts(t, m.sync(replica.Options{Verify: true}), replica.Counts{Updated: 2})
	})
}

func TestAReloadShowsReadersOnlyWholeTablesAndKeepsTheirSchema(t *testing.T) {
	eachSnapshot(t, func(t *testing.T, m *mirror) {
		m.exec("CREATE VIEW totals AS SELECT data ->> 'total' AS total FROM orders")
		ids := m.Seed(1100)
		m.sync(replica.Options{})
		m.exec(`CREATE INDEX by_customer ON orders (data ->> 'customerId'); CREATE TABLE gone (id);
			CREATE TRIGGER log AFTER DELETE ON orders BEGIN INSERT INTO gone VALUES (old.id); END`)
		m.delete(ids[0])
		m.delete(ids[1])
		m.resetFeed()
		run := m.sync(replica.Options{Progress: func(p replica.Progress) {
			if seen := m.count("totals"); seen != 1100 && seen != 1098 {
				t.Errorf("a reader saw %d orders while %s", seen, p.Phase)
			}
		}})
		wantCounts(t, run, replica.Counts{Deleted: 2, Unchanged: 1098})
		if m.count("gone") != 2 || m.count("sqlite_schema WHERE name IN ('by_customer', 'log')") != 2 {
			t.Error("the user's index or trigger did not outlive the reload")
		}
	})
}

func TestVerifyNamesAndRepairsDamageWhileWritesGoOn(t *testing.T) {
	eachSnapshot(t, func(t *testing.T, m *mirror) {
		ids := m.Seed(20)
		m.sync(replica.Options{})
		m.exec("DELETE FROM orders WHERE id = ?", ids[0])
		m.exec("UPDATE orders SET version = 9 WHERE id = ?", ids[1])
		m.exec("INSERT INTO orders (id, version, data) VALUES ('ord_stray', 1, '{}')")
		written := false
		run := m.sync(replica.Options{Verify: true, Progress: func(p replica.Progress) {
			if p.Phase == replica.PhaseVerifying && !written {
				written = true
				m.note(ids[5], "changed meanwhile")
				m.Create()
			}
		}})
		wantRepaired(t, run, ids[0], ids[1], "ord_stray")

		m.exec("UPDATE orders SET data = json_set(data, '$.total', '0.01') WHERE id = ?", ids[2])
		wantRepaired(t, m.sync(replica.Options{Verify: true}), ids[2])
		wantRepaired(t, m.sync(replica.Options{Verify: true}))
	})
}

func TestVerifyRepairsARowThatHoldsOtherDataWithItsChecksum(t *testing.T) {
	m := start(t)
	ids := m.Seed(3)
	m.sync(replica.Options{})
	m.exec("CREATE TABLE earlier AS SELECT * FROM orders")
	m.note(ids[2], "version 2")
	m.sync(replica.Options{})
	const overwrite = "UPDATE orders SET (data, checksum) = (SELECT data, checksum FROM earlier WHERE id = ?) WHERE id = ?"
	m.exec(overwrite, ids[0], ids[1])
	wantRepaired(t, m.sync(replica.Options{Verify: true}), ids[1])
	m.exec(overwrite, ids[2], ids[2])
	wantRepaired(t, m.sync(replica.Options{Verify: true}), ids[2])
}

func TestARunWhoseRepairIsRefusedIsNotVerified(t *testing.T) {
	m := start(t)
	m.Seed(1)
	m.sync(replica.Options{})
	m.exec("UPDATE orders SET data = '{}'; CREATE TRIGGER frozen BEFORE UPDATE ON orders BEGIN SELECT RAISE(ABORT, 'no'); END")
	if run, err := m.try(t.Context(), replica.Options{Verify: true}); !errors.Is(err, replica.ErrRefused) || run.Verified {
		t.Fatalf("%v in %+v", err, run)
	}
}

func wantRepaired(t *testing.T, run replica.Run, ids ...string) {
	t.Helper()
	if !run.Verified || run.Repaired != int64(len(ids)) ||
		!slices.Equal(slices.Sorted(slices.Values(run.RepairedIDs)), slices.Sorted(slices.Values(ids))) {
		t.Fatalf("want %v repaired in %+v", ids, run)
	}
}

func TestDamageThatAnEventMeetsIsRepairedWithoutVerify(t *testing.T) {
	eachSnapshot(t, func(t *testing.T, m *mirror) {
		ids := m.Seed(3)
		m.sync(replica.Options{})
		m.exec("UPDATE orders SET version = 9 WHERE id = ?", ids[0])
		m.note(ids[0], "version 2")
		if run := m.sync(replica.Options{}); run.Loads != 1 || !strings.Contains(strings.Join(run.Notes, "\n"), "running digest") {
			t.Errorf("the run is %+v", run)
		}
	})
}

func TestDamageThatComesBackFailsVerify(t *testing.T) {
	m := start(t)
	m.exec("CREATE TRIGGER spoil AFTER UPDATE ON orders BEGIN UPDATE orders SET data = '{}' WHERE id = new.id; END")
	id := m.Create().ID
	m.sync(replica.Options{})
	m.note(id, "spoiled")
	run, err := m.try(t.Context(), replica.Options{Verify: true})
	if !errors.Is(err, replica.ErrDiverged) || run.Verified || run.Loads != 1 {
		t.Fatalf("%v in %+v", err, run)
	}
}

func TestADroppedTableIsLoadedAgain(t *testing.T) {
	m := start(t)
	m.Seed(3)
	m.sync(replica.Options{})
	m.exec("DROP TABLE orders")
	wantCounts(t, m.sync(replica.Options{}), replica.Counts{New: 3})
}

func TestRefusedOrdersAreSetAsideReportedAndRetried(t *testing.T) {
	eachSnapshot(t, func(t *testing.T, m *mirror) {
		m.exec(`CREATE TRIGGER no_insert BEFORE INSERT ON orders WHEN new.data LIKE '%poison%' BEGIN SELECT RAISE(ABORT, 'not wanted'); END;
			CREATE TRIGGER no_update BEFORE UPDATE ON orders WHEN new.data LIKE '%poison%' BEGIN SELECT RAISE(ABORT, 'not wanted'); END;
			CREATE TRIGGER no_delete BEFORE DELETE ON orders BEGIN SELECT RAISE(ABORT, 'not wanted'); END`)
		wantRefused := func(refused, rows int64) {
			t.Helper()
			run, err := m.try(t.Context(), replica.Options{Verify: true})
			if !errors.Is(err, replica.ErrRefused) || run.Refused != refused || len(run.Exceptions) != int(refused) ||
				run.Verified || run.Repaired != 0 ||
				run.Stopped != replica.StopCaughtUp || run.State != m.Head().State || m.count("orders") != rows ||
				m.count("orderfeed_exceptions WHERE cause LIKE '%not wanted%'") != refused {
				t.Fatalf("%v, with %d rows, in %+v", err, m.count("orders"), run)
			}
		}
		ids := m.Seed(5)
		m.Create(`"note":"poison"`)
		wantRefused(1, 5)

		fixed, doomed := m.Create(`"note":"poison"`), m.Create(`"note":"poison"`)
		m.note(ids[0], "poison")
		m.delete(ids[1])
		m.Create()
		wantRefused(5, 6)
		m.resetFeed()
		wantRefused(5, 6)

		m.note(fixed.ID, "fine")
		m.delete(doomed.ID)
		wantRefused(3, 7)

		m.exec("DROP TRIGGER no_insert; DROP TRIGGER no_update; DROP TRIGGER no_delete")
		wantCounts(t, m.sync(replica.Options{Verify: true}), replica.Counts{New: 1, Updated: 1, Deleted: 1})
	})
}

func TestAUniqueValueThatMovedBetweenOrdersSurvivesAReload(t *testing.T) {
	m := start(t)
	m.exec("CREATE UNIQUE INDEX one_note ON orders (data ->> 'note')")
	taker, giver := m.Create(), m.Create(`"note":"unique"`)
	m.sync(replica.Options{})
	m.note(giver.ID, "other")
	m.note(taker.ID, "unique")
	m.resetFeed()
	wantCounts(t, m.sync(replica.Options{}), replica.Counts{Updated: 2})
}

func TestACursorOlderThanTheRetentionReloadsAndDeletedOrdersGo(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	d.Config.Orders.Retention = time.Second
	m := newMirror(t, d.Serve(app.All).Caller("shop"))
	ids := m.Seed(5)
	cursor := m.sync(replica.Options{}).LastCursor
	m.delete(ids[0])
	m.note(ids[1], "changed")
	teststack.Eventually(t, "the cursor to expire", func() bool { return m.Get("/v1/changes?cursor="+cursor).Status == http.StatusGone })
	run := m.sync(replica.Options{})
	wantCounts(t, run, replica.Counts{Updated: 1, Deleted: 1, Unchanged: 3})
	if run.Loads != 1 || run.Repaired != 0 {
		t.Errorf("the run is %+v", run)
	}
}
