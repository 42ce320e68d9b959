package postgres

import (
	"errors"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/replica"
	"github.com/orderfeed/orderfeed/pkg/replica/replicatest"
)

var waysToWrite = map[string]replica.WriteFunc{"feed": replica.Apply, "load": replicatest.Load}

func TestEveryKindOfRefusalSetsOneOrderAsideWithItsItems(t *testing.T) {
	t.Parallel()
	const isBad = "new.note = 'bad'"
	for name, addRule := range map[string]func(*store){
		"check":        func(s *store) { s.exec("ALTER TABLE orders ADD CHECK (note != 'bad')") },
		"unique index": func(s *store) { s.exec("CREATE UNIQUE INDEX ON orders (left(note, 1))") },
		"failing cast": func(s *store) { s.exec("CREATE INDEX ON orders ((CASE note WHEN 'bad' THEN id::int END))") },
		"own code":     func(s *store) { s.refuse("orders", isBad, "RAISE SQLSTATE 'ZZ001'") },
		"ignore":       func(s *store) { s.refuse("orders", isBad, "RETURN NULL") },
		"item trigger": func(s *store) { s.refuse("order_items", "new.order_id IN ('b', 'd')", "RAISE 'no'") },
		"deferred foreign key": func(s *store) {
			s.exec(`CREATE TABLE notes (note text PRIMARY KEY); INSERT INTO notes VALUES ('best'), ('good'), ('ok');
				ALTER TABLE orders ADD FOREIGN KEY (note) REFERENCES notes INITIALLY DEFERRED`)
		},
	} {
		for way, write := range waysToWrite {
			t.Run(name+" in a "+way, func(t *testing.T) {
				t.Parallel()
				s := newReplica(t)
				addRule(s)
				outcome := s.write(write,
					order("a", 1, "best"), order("b", 1, "bad"), order("c", 1, "good"), order("d", 2, "bad"), order("e", 1, "ok"))
				s.want("SELECT id, order_id FROM orders FULL JOIN order_items ON id = order_id ORDER BY 1", "(a,a) (c,c) (e,e)")
				s.want("SELECT id, version FROM orderfeed_exceptions WHERE cause NOT LIKE '%bad%' ORDER BY 1", "(b,1) (d,2)")
				if outcome.Counts != (replica.Counts{New: 3, Refused: 2}) {
					t.Errorf("the outcome is %+v", outcome)
				}
			})
		}
	}
}

func TestTextWithANulIsSetAsideAndItsLookalikeIsKept(t *testing.T) {
	t.Parallel()
	for way, write := range waysToWrite {
		s := newReplica(t)
		for version := range int64(2) {
			outcome := s.write(write, order("a", version+1, "x\x00y"), order("b", version+1, `\u0000`))
			if outcome.Refused != 1 || outcome.New+outcome.Updated != 1 || outcome.Unchanged != 0 {
				t.Errorf("a %s gave %+v", way, outcome)
			}
			s.want("SELECT id, length(note) FROM orders", "(b,6)")
			s.want("SELECT id FROM orderfeed_exceptions WHERE cause LIKE '%U+0000%'", "(a)")
		}
		s.want("SELECT tablename FROM pg_tables WHERE schemaname = current_schema() AND tablename LIKE '%staging%'", "")
	}
}

func TestABrokenTriggerIsAnErrorAndNoRefusal(t *testing.T) {
	t.Parallel()
	s := newReplica(t)
	s.refuse("orders", "true", "INSERT INTO gone VALUES (1)")
	for _, write := range waysToWrite {
		_, err := replicatest.Write(t.Context(), s.target, write, order("a", 1, ""))
		if err == nil || !strings.Contains(err.Error(), `"gone" does not exist`) || errors.Is(err, replica.ErrUnavailable) {
			t.Errorf("got %v", err)
		}
		s.want("SELECT id FROM orders UNION SELECT id FROM orderfeed_exceptions", "")
	}
}

func TestWhatUsersAddOutlivesAFirstLoadAndAReload(t *testing.T) {
	t.Parallel()
	const ours = "'orders'::regclass"
	const isReferenced = "SELECT FROM pg_constraint WHERE confrelid = " + ours
	for _, test := range [][2]string{
		{"CREATE VIEW mine AS SELECT id FROM orders", "SELECT FROM mine"},
		{"CREATE VIEW mine AS SELECT * FROM order_refunds", "SELECT FROM mine"},
		{"CREATE INDEX mine ON order_items (sku)", "SELECT WHERE to_regclass('mine') IS NOT NULL"},
		{"GRANT SELECT ON orders TO PUBLIC", "SELECT WHERE has_table_privilege('public', 'orders', 'SELECT')"},
		{"GRANT SELECT ON order_charges TO PUBLIC", "SELECT WHERE has_table_privilege('public', 'order_charges', 'SELECT')"},
		{"GRANT SELECT (total) ON orders TO PUBLIC", "SELECT WHERE has_column_privilege('public', 'orders', 'total', 'SELECT')"},
		{"COMMENT ON COLUMN orders.id IS 'mine'", "SELECT FROM pg_description WHERE objoid = " + ours},
		{"ALTER TABLE order_items ADD mine int DEFAULT 7", "SELECT FROM order_items WHERE mine = 7"},
		{"ALTER TABLE orders ADD order_id int; ALTER TABLE order_items ADD id serial", "SELECT FROM order_items WHERE id = 1"},
		{"CREATE FUNCTION mine(o orders) RETURNS int LANGUAGE sql AS 'SELECT 1'", "SELECT mine(orders) FROM orders"},
		{"ALTER TABLE orders ENABLE ROW LEVEL SECURITY", "SELECT FROM pg_class WHERE relrowsecurity AND oid = " + ours},
		{"CREATE TABLE mine (id text REFERENCES orders)", isReferenced},
		{"ALTER TABLE order_items ADD FOREIGN KEY (order_id) REFERENCES orders", isReferenced},
	} {
		add, isThere := test[0], test[1]
		t.Run(add, func(t *testing.T) {
			t.Parallel()
			s := newReplica(t)
			s.exec(add)
			for _, other := range []string{"b", "c"} {
				s.write(replicatest.Load, fullOrder, order(other, 1, ""))
				s.want("SELECT EXISTS ("+isThere+")", "(t)")
				s.wantSound(fullOrder, order(other, 1, ""))
			}
		})
	}
}

// It is not parallel, as another test's long query would keep the stage from being renamed.
func TestAFirstLoadIntoUntouchedTablesWritesEachRowOnce(t *testing.T) {
	s := newReplica(t)
	s.exec("CREATE TABLE before AS SELECT 'orders'::regclass::oid AS id; ANALYZE orders")
	s.reopen()
	s.write(replicatest.Load, fullOrder)
	s.want("SELECT id = 'orders'::regclass FROM before", "(f)")
	s.want("SELECT reloptions FROM pg_class WHERE oid = 'orders'::regclass", "({toast_tuple_target=4080})")
	s.reopen()
	s.wantSound(fullOrder)
}

// It is not parallel, as its reader would keep the other tests' first loads from renaming their stages.
func TestAReaderThatBeganDuringAFirstLoadSeesNoneOfIt(t *testing.T) {
	s := newReplica(t)
	commit := func(change func(replica.Tx) error) {
		must(t, s.target.Update(t.Context(), func(tx replica.Tx) (replica.Checkpoint, error) {
			return replica.Checkpoint{}, change(tx)
		}))
	}
	commit(func(tx replica.Tx) error { return tx.NewStage(t.Context()) })
	commit(func(tx replica.Tx) error { return tx.Stage(t.Context(), []replica.Record{order("a", 1, "")}) })
	s.exec("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
	commit(func(tx replica.Tx) error { return tx.Stage(t.Context(), []replica.Record{order("b", 1, "")}) })
	commit(func(tx replica.Tx) error {
		_, err := replica.Swap(t.Context(), tx, replica.Load{})
		return err
	})
	s.want("SELECT id FROM orders", "")
	s.exec("COMMIT")
	s.want("SELECT id FROM orders ORDER BY id", "(a) (b)")
}

func TestAFirstLoadGivesWayToAReaderThatTakesTheTablesInAnotherOrder(t *testing.T) {
	t.Parallel()
	s := newReplica(t)
	s.exec("BEGIN; SELECT FROM order_items")
	loaded := make(chan error, 1)
	go func() {
		_, err := replicatest.Write(t.Context(), s.target, replicatest.Load, fullOrder)
		loaded <- err
	}()
	teststack.Eventually(t, "the load waits for the reader", func() (waits bool) {
		const waiting = "SELECT EXISTS (SELECT FROM pg_locks WHERE relation = 'order_items'::regclass AND NOT granted)"
		must(t, s.user.QueryRow(t.Context(), waiting, pgx.QueryExecModeSimpleProtocol).Scan(&waits)) // This keeps no snapshot.
		return waits || len(loaded) > 0
	})
	s.exec("SELECT FROM orders; COMMIT")
	must(t, <-loaded)
	s.wantSound(fullOrder)
}

func TestTriggersSeeOnlyTheRowsThatChange(t *testing.T) {
	t.Parallel()
	for way, write := range waysToWrite {
		s := newReplica(t)
		s.write(replicatest.Load, order("a", 1, ""), order("b", 1, ""), order("c", 1, ""))
		s.exec(`CREATE TABLE log (entry text);
			CREATE FUNCTION log() RETURNS trigger LANGUAGE plpgsql AS $$
				BEGIN INSERT INTO log VALUES (tg_op || '-' || tg_table_name); RETURN NULL; END $$;
			CREATE TRIGGER log AFTER INSERT OR UPDATE OR DELETE ON orders FOR EACH ROW EXECUTE FUNCTION log();
			CREATE TRIGGER log AFTER INSERT OR UPDATE OR DELETE ON order_items FOR EACH ROW EXECUTE FUNCTION log()`)
		otherItem := order("c", 2, "")
		otherItem.Data = strings.Replace(otherItem.Data, "A1", "B2", 1)
		s.write(write, order("a", 1, ""), order("b", 2, "other note"), otherItem)
		s.want(`SELECT entry FROM log ORDER BY entry COLLATE "C" /* `+way+` */`, "(UPDATE-order_items) (UPDATE-orders) (UPDATE-orders)")
	}
}

func TestAReaderSeesTheOldStateUntilAReloadCommits(t *testing.T) {
	t.Parallel()
	s := newReplica(t)
	s.write(replicatest.Load, order("a", 1, ""))
	const both = "SELECT id, order_id FROM orders FULL JOIN order_items ON id = order_id"
	must(t, s.target.Update(t.Context(), func(tx replica.Tx) (replica.Checkpoint, error) {
		_, err := replicatest.Load(t.Context(), tx, []replica.Record{order("b", 1, "")})
		s.want(both, "(a,a)")
		return replica.Checkpoint{}, err
	}))
	s.want(both, "(b,b)")
}

func TestATradeOfUniqueValuesKeepsUsersConstraintsAndColumns(t *testing.T) {
	t.Parallel()
	s := newReplica(t)
	s.write(replicatest.Load, order("a", 1, "1"), order("b", 1, "2"))
	s.exec(`ALTER TABLE orders ADD mine text, ADD CONSTRAINT "one @note" UNIQUE (note); UPDATE orders SET mine = upper(id);
		CREATE UNIQUE INDEX partial ON orders ((data ->> 'note')) WHERE data @> '{}' OR note = '';
		CREATE VIEW indexes AS SELECT indexdef FROM pg_indexes WHERE schemaname = current_schema()
			UNION SELECT conname FROM pg_constraint WHERE conrelid = 'orders'::regclass;
		CREATE TABLE before AS TABLE indexes`)
	for _, write := range []replica.WriteFunc{replica.Apply, replica.ApplyTogether} {
		s.write(write, order("a", 2, "2"), order("b", 2, "1"))
	}
	s.want("SELECT mine, note FROM orders ORDER BY id", "(A,2) (B,1)")
	s.want("(TABLE before EXCEPT TABLE indexes) UNION ALL (TABLE indexes EXCEPT TABLE before)", "")
}

func TestThePlannersStatisticsHoldNoPersonalData(t *testing.T) {
	t.Parallel()
	s := newReplica(t)
	s.write(replicatest.Load, order("a", 1, "Ottoline"), order("b", 1, "Ottoline"), order("c", 1, "Ottoline"))
	s.exec("ANALYZE orders")
	s.want(`SELECT count(*) > 0, bool_or(pg_stats::text LIKE '%Ottoline%') FROM pg_stats WHERE schemaname = current_schema()`, "(t,f)")
}
