// Package upgrade starts today's servers on the stores that each release left behind. The fixtures are in testdata,
// and ./record makes one from a released binary.
package upgrade

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/orderfeed/orderfeed/app"
	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/e2e/upgrade/fixture"
	"github.com/orderfeed/orderfeed/internal/localstack"
	"github.com/orderfeed/orderfeed/internal/storage/objectstore"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/client"
)

// downtime is how long the release seems to have been stopped, whatever today's date is. Leases have ended and
// retries are due, but idempotency keys, rotated secrets and export deadlines still hold.
const downtime = 2 * fixture.RetryDelay

func TestMain(m *testing.M) { apptest.Main(m) }

func TestWhatAReleaseStoredOpensWhole(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.zip")
	if err != nil || len(paths) == 0 {
		t.Fatalf("found no fixture: %v", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			u := upgrade(t, path)
			// The checks run in this order, as those from "writes go on" change the orders.
			t.Run("API keys hold", u.checkKeys)
			t.Run("orders keep their bytes and repeated writes their answers", u.checkExchanges)
			t.Run("lists, history and the feed go on from old cursors", u.checkWalks)
			t.Run("digests are those of the release's orders", u.checkHeads)
			t.Run("finished exports keep their files", u.checkFinishedExports)
			t.Run("the unfinished export completes at its snapshot", u.checkUnfinishedExport)
			t.Run("pending webhooks arrive, signed with the old secrets", u.checkPendingWebhooks)
			t.Run("endpoints get new webhooks", u.checkEndpoints)
			t.Run("no password stays in clear", u.checkPasswordIsSealed)
			t.Run("the replica catches up and verifies its old rows", u.checkReplica)
			t.Run("writes go on", u.checkWrites)
			t.Run("new exports go on from old cursors", u.checkNewExports)
			t.Run("the stream goes on with no gap, repeat or reset", u.checkStream)
			t.Run("the replica follows the new writes", u.checkReplica)
			t.Run("an erasure reaches what the release stored", u.checkErasure)
		})
	}
}

// upgraded is today's server on a fixture's stores.
type upgraded struct {
	fixture.Recording
	dir      string
	server   *apptest.Server
	api      fixture.API
	receiver *fixture.Receiver
}

func upgrade(t *testing.T, path string) *upgraded {
	dir := t.TempDir()
	recording, err := fixture.Open(path, dir)
	apptest.Must(t, err)
	receiver := startReceiver(t)

	bucket := teststack.Bucket(t)
	restoreBucket(t, bucket, recording.Objects)
	d := apptest.DeployOn(t, teststack.MongoURI(t), restoreNATS(t, dir).URL, bucket)
	apptest.Must(t, fixture.RestoreDatabase(t.Context(), d.DB(), dir, time.Since(recording.RecordedAt)-downtime))
	d.Config.Secret = recording.Secret
	d.Config.PublicURL = fixture.PublicURL
	d.Config.Orders.Retention = fixture.Retention
	d.Config.Notify.Retention = fixture.Retention

	server := d.Serve(app.All)
	api := fixture.API{URL: server.URL, Keys: recording.Keys}
	return &upgraded{Recording: recording, dir: dir, server: server, api: api, receiver: receiver}
}

// startReceiver waits for the fixed address, which another run of this test may hold.
func startReceiver(t *testing.T) (receiver *fixture.Receiver) {
	teststack.Eventually(t, fixture.ReceiverAddress+" to be free", func() bool {
		var err error
		receiver, err = fixture.StartReceiver()
		return err == nil
	})
	t.Cleanup(func() { _ = receiver.Close() })
	return receiver
}

func restoreNATS(t *testing.T, from string) *localstack.NATS {
	dir := t.TempDir()
	apptest.Must(t, os.CopyFS(filepath.Join(dir, "data"), os.DirFS(filepath.Join(from, fixture.NATSFolder))))
	server, err := localstack.StartNATS(t.Context(), localstack.NATSConfig{Dir: dir})
	apptest.Must(t, err)
	t.Cleanup(func() { apptest.Must(t, server.Stop()) })
	return server
}

func restoreBucket(t *testing.T, config objectstore.Config, objects []fixture.Object) {
	bucket, err := objectstore.Open(t.Context(), config)
	apptest.Must(t, err)
	for _, object := range objects {
		apptest.Must(t, bucket.Put(t.Context(), object.Key, objectstore.Upload{
			Body: bytes.NewReader(object.Data), Size: int64(len(object.Data)), ContentType: object.ContentType,
		}))
	}
}

// sdk is a tenant's client, with the key that the release made.
func (u *upgraded) sdk(tenant string) *client.Client {
	return apptest.Caller{Tenant: tenant, Key: u.Keys[tenant]}.At(u.server).SDK
}

func (u *upgraded) walk(t *testing.T, tenant, path string) []string {
	t.Helper()
	walk, err := u.api.Walk(t.Context(), tenant, path)
	apptest.Must(t, err)
	return walk.Items
}

// wantSame reports the first difference between two lists.
func wantSame[Item comparable](t *testing.T, what string, got, want []Item) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Errorf("%s: item %d is\n%v\nwant\n%v", what, i, got[i], want[i])
			return
		}
	}
	if len(got) != len(want) {
		t.Errorf("%s: got %d items, want %d", what, len(got), len(want))
	}
}
