package upgrade

import (
	"database/sql"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/e2e/upgrade/fixture"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/replica"
	"github.com/orderfeed/orderfeed/pkg/replica/sqlite"
)

// checkStream wants the release's messages untouched, and each tenant's messages to be exactly its HTTP feed.
func (u *upgraded) checkStream(t *testing.T) {
	for tenant := range u.Keys {
		var want []fixture.Message
		for _, event := range u.walk(t, tenant, "/v1/changes") {
			subject := contract.Subject(tenant, decode[contract.Event](t, event).Type)
			want = append(want, fixture.Message{Subject: subject, Data: event})
		}
		var got []fixture.Message
		teststack.Eventually(t, "the last event of "+tenant, func() bool {
			got = slices.DeleteFunc(u.stream(t), func(message fixture.Message) bool {
				return !strings.HasPrefix(message.Subject, contract.Subject(tenant, ""))
			})
			return slices.Contains(got, want[len(want)-1])
		})
		wantSame(t, "the messages of "+tenant, got, want)
	}
	wantSame(t, "the start of the stream", u.stream(t)[:len(u.Messages)], u.Messages)
}

func (u *upgraded) stream(t *testing.T) []fixture.Message {
	t.Helper()
	messages, err := fixture.ReadStream(t.Context(), u.server.Config.NATSURL)
	apptest.Must(t, err)
	return messages
}

// checkReplica wants the replica to catch up and verify with no reload and no repair.
func (u *upgraded) checkReplica(t *testing.T) {
	path := filepath.Join(u.dir, fixture.ReplicaFile)
	target, err := sqlite.Open(t.Context(), path)
	apptest.Must(t, err)
	defer target.Close()
	for _, verify := range []bool{false, true} {
		run, err := replica.Sync(t.Context(), u.sdk(fixture.Shop), target, replica.Options{Verify: verify})
		if err != nil || run.Loads != 0 || run.Repaired != 0 || verify && !run.Verified {
			t.Errorf("the sync with Verify %t gave %+v: %v", verify, run, err)
		}
	}
	wantSame(t, "the replica's rows", replicaRows(t, path), u.walk(t, fixture.Shop, "/v1/orders"))
}

func replicaRows(t *testing.T, path string) (orders []string) {
	db, err := sql.Open("sqlite", path)
	apptest.Must(t, err)
	defer db.Close()
	rows, err := db.QueryContext(t.Context(), "SELECT data FROM orders ORDER BY id")
	apptest.Must(t, err)
	defer rows.Close()
	for rows.Next() {
		var order string
		apptest.Must(t, rows.Scan(&order))
		orders = append(orders, order)
	}
	apptest.Must(t, rows.Err())
	return orders
}
