package postgres

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/replica"
	"github.com/orderfeed/orderfeed/pkg/replica/replicatest"
)

func TestASecondOpenOfTheSchemaIsRefusedUntilClose(t *testing.T) {
	t.Parallel()
	s := newReplica(t)
	if _, err := Open(t.Context(), s.url); !errors.Is(err, ErrInUse) || errors.Is(err, replica.ErrUnavailable) {
		t.Errorf("got %v", err)
	}
	s.write(replica.Apply, order("a", 1, ""))
	s.reopen()
}

func TestATargetThatLostItsConnectionWaitsForTheSyncThatCameMeanwhile(t *testing.T) {
	t.Parallel()
	s := newReplica(t)
	s.target.main.close()
	other, err := Open(t.Context(), s.url)
	must(t, err)
	if _, err := s.target.Checkpoint(t.Context()); !errors.Is(err, replica.ErrUnavailable) {
		t.Errorf("got %v", err)
	}
	must(t, other.Close())
	s.write(replica.Apply, order("a", 1, ""))
}

func TestALoaderCannotCommitOnceAnotherSyncHoldsTheSchema(t *testing.T) {
	t.Parallel()
	s := newReplica(t)
	err := s.target.UpdateStage(t.Context(), func(replica.Tx) (replica.Checkpoint, error) {
		s.reopen()
		return replica.Checkpoint{Cursor: "late"}, nil
	})
	if !errors.Is(err, ErrInUse) {
		t.Errorf("got %v", err)
	}
	s.want("SELECT checkpoint ->> 'cursor' = 'late' FROM orderfeed_state", "(f)")
}

func TestASchemaThatIsNotOursIsRefusedAndLeftAlone(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		wasReplica    bool
		prepare, want string
	}{
		{false, "CREATE TABLE orders (id text PRIMARY KEY, version bigint, data jsonb)", "not a replica's: orders;"},
		{false, "CREATE VIEW order_refunds AS SELECT 1", "not a replica's: order_refunds;"},
		{true, "DROP TABLE order_items; CREATE TABLE order_items (order_id text PRIMARY KEY)", "not a replica's: order_items;"},
		{true, "UPDATE orderfeed_state SET format = 2", "format 2"},
		{true, "ALTER TABLE orders ALTER total TYPE real", "column total of the type numeric"},
	} {
		s := newSchema(t)
		if test.wasReplica {
			s.reopen()
			must(t, s.target.Close())
		}
		const relations = "SELECT oid FROM pg_class WHERE relnamespace = current_schema()::regnamespace AND relname != 'before'"
		s.exec(test.prepare + "; CREATE TABLE before AS " + relations)
		if _, err := Open(t.Context(), s.url); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("want %q, got %v", test.want, err)
		}
		s.want(relations+" EXCEPT TABLE before", "")
	}
}

func TestTablesThatWereDroppedAreLoadedAgain(t *testing.T) {
	t.Parallel()
	s := newReplica(t)
	s.write(replicatest.Load, fullOrder)
	s.exec("DROP TABLE orders CASCADE")
	at, err := s.reopen().Checkpoint(t.Context())
	if err != nil || at.Cursor != "" {
		t.Errorf("the checkpoint is %+v: %v", at, err)
	}
	s.write(replicatest.Load, fullOrder)
	s.wantSound(fullOrder)
}

func TestNoErrorHoldsThePassword(t *testing.T) {
	t.Parallel()
	_, server, _ := strings.Cut(teststack.PostgresURL(t), "@")
	for _, url := range []string{
		"postgres://orderfeed:hunter2@" + strings.Replace(server, "sslmode=disable", "sslmode=prefer", 1),
		"postgres://orderfeed:hunter2@" + server + "&sslmode=wrong&connect_timeout=never",
		"postgres://orderfeed@" + server + "&password=hunter2",
		"postgres://orderfeed:%hunter2@" + server,
	} {
		_, err := Open(t.Context(), url)
		if err == nil || strings.Contains(err.Error(), "hunter2") || strings.Contains(err.Error(), "\n") ||
			errors.Is(err, replica.ErrUnavailable) {
			t.Errorf("%s: %v", url, err)
		}
	}
	for _, password := range []string{"1/hunter2", "x@hunter2", "1?hunter2", "1#hunter2"} {
		if _, err := parseURL("postgres://orderfeed:" + password + "@" + server); !errors.Is(err, errBadURL) {
			t.Errorf("%s: %v", password, err)
		}
	}
}

func TestASilentConnectionIsReplacedAndASlowStatementIsAwaited(t *testing.T) {
	t.Parallel()
	s := newSchema(t)
	proxy := teststack.NewProxy(t, s.url)
	s.url = proxy.URL
	s.reopen()
	s.target.silence = 200 * time.Millisecond
	s.refuse("orders", "new.note = 'slow'", "PERFORM pg_sleep(1); RETURN new")
	s.write(replica.Apply, order("a", 1, "slow"))

	proxy.Silence()
	_, err := replicatest.Write(t.Context(), s.target, replica.Apply, order("b", 1, ""))
	if !errors.Is(err, replica.ErrUnavailable) {
		t.Fatalf("got %v", err)
	}
	s.target.silence = defaultSilence
	s.write(replica.Apply, order("b", 1, ""))
	s.want("SELECT id FROM orders ORDER BY id", "(a) (b)")
}
