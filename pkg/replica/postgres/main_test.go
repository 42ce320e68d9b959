package postgres

import (
	"context"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/replica"
	"github.com/orderfeed/orderfeed/pkg/replica/replicatest"
)

func TestMain(m *testing.M) { teststack.Main(m) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// store is a schema with a user's own connection to it.
type store struct {
	*testing.T
	url    string
	user   *pgx.Conn
	target *Target
}

func newSchema(t *testing.T) *store {
	s := &store{T: t, url: teststack.PostgresURL(t)}
	s.user = s.connect()
	return s
}

func newReplica(t *testing.T) *store {
	s := newSchema(t)
	s.reopen()
	return s
}

func (s *store) connect() *pgx.Conn {
	conn, err := pgx.Connect(s.Context(), s.url)
	must(s, err)
	s.Cleanup(func() { conn.Close(context.Background()) })
	return conn
}

func (s *store) reopen() replica.Target {
	s.Helper()
	if s.target != nil {
		must(s, s.target.Close())
	}
	target, err := Open(s.Context(), s.url)
	must(s, err)
	s.Cleanup(func() { target.Close() })
	s.target = target
	return target
}

func (s *store) exec(sql string) {
	s.Helper()
	_, err := s.user.Exec(s.Context(), sql)
	must(s, err)
}

// want compares the rows of a query, each written as PostgreSQL writes a record.
func (s *store) want(query, wanted string) {
	s.Helper()
	var got string
	query = "SELECT coalesce(string_agg(q::text, ' '), '') FROM (" + query + ") q"
	must(s, s.user.QueryRow(s.Context(), query, pgx.QueryExecModeSimpleProtocol).Scan(&got))
	if got != wanted {
		s.Errorf("%s\n got %s\nwant %s", query, got, wanted)
	}
}

func (s *store) write(write replica.WriteFunc, records ...replica.Record) replica.Outcome {
	s.Helper()
	outcome, err := replicatest.Write(s.Context(), s.target, write, records...)
	must(s, err)
	return outcome
}

func (s *store) audit() replica.Audit {
	s.Helper()
	audit, err := replica.AuditRows(s.Context(), s.target)
	must(s, err)
	return audit
}

// refuse adds a trigger that runs a statement for each new row that meets a condition.
func (s *store) refuse(table, condition, statement string) {
	s.Helper()
	s.exec(`CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN ` + statement + `; END $$;
		CREATE TRIGGER refuse BEFORE INSERT OR UPDATE ON ` + table + ` FOR EACH ROW WHEN (` + condition + `)
		EXECUTE FUNCTION refuse()`)
}

func TestPostgreSQLIsATarget(t *testing.T) {
	t.Parallel()
	replicatest.Run(t, func(t *testing.T) replicatest.Fixture {
		s := newReplica(t)
		return replicatest.Fixture{
			Target:          s.target,
			Reopen:          s.reopen,
			RefuseNote:      func(note string) { s.refuse("orders", "new.note = '"+note+"'", "RAISE 'no'") },
			MakeNotesUnique: func() { s.exec("CREATE UNIQUE INDEX one_note ON orders (note)") },
			EditNote: func(id string) {
				s.exec(`UPDATE orders SET data = jsonb_set(data, '{note}', '"edited"'), note = 'edited' WHERE id = '` + id + "'")
			},
		}
	})
}
