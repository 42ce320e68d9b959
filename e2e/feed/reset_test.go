package feed_test

import (
	"net/http"
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// backUp copies the orders and the relay's notes, and returns what puts them back.
func backUp(t *testing.T, d *apptest.Deployment) (restore func()) {
	t.Helper()
	saved := map[string][]bson.Raw{}
	for _, name := range []string{"orders", "order_history", "order_heads", "relay_progress"} {
		cursor, err := d.DB().Collection(name).Find(t.Context(), bson.M{})
		apptest.Must(t, err)
		var documents []bson.Raw
		apptest.Must(t, cursor.All(t.Context(), &documents))
		saved[name] = documents
	}
	return func() {
		for name, documents := range saved {
			_, err := d.DB().Collection(name).DeleteMany(t.Context(), bson.M{})
			apptest.Must(t, err)
			for _, document := range documents {
				_, err = d.DB().Collection(name).InsertOne(t.Context(), document)
				apptest.Must(t, err)
			}
		}
	}
}

func TestARestoredBackupIsToldToEveryKindOfReader(t *testing.T) {
	t.Parallel()
	for name, reset := range map[string]bool{"with a reset": true, "before the reset": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := start(t)
			view, order := viewNATS(t, c.NATS.SubscriberURL), c.Create()
			awaitNote(t, c, 1)
			restore, atBackup := backUp(t, c.Deployment), c.Head()
			patch(c, order.ID, `{"note":"lost"}`)
			lost := apptest.Decode[contract.Order](patch(c, order.ID, `{"note":"lost too"}`))
			beforeRestore := c.Head()
			view.awaitCount(3)
			c.Stop()
			restore()
			if reset {
				tenants, err := openStore(t, c.Deployment).ResetFeed(t.Context())
				if apptest.Must(t, err); tenants != 1 {
					t.Fatalf("reset %d tenants", tenants)
				}
			}
			c = c.At(c.Serve("orders"))

			c.Get("/v1/changes?cursor=" + beforeRestore.FeedCursor).WantError(contract.CodeCursorExpired)
			if reset {
				c.Get("/v1/changes?cursor=" + atBackup.FeedCursor).WantError(contract.CodeCursorExpired)
				c.Get("/v1/changes?start=oldest&until=" + atBackup.FeedCursor).WantError(contract.CodeCursorExpired)
				pollFrom(c, lost.UpdatedAt).WantError(contract.CodeCursorExpired)
			}
			view.awaitCount(4)
			reloaded := apptest.Decode[orderPage](c.Get("/v1/orders").Want(http.StatusOK))
			patch(c, order.ID, `{"note":"new"}`)
			events := view.wantOutline("order.created 1", "order.updated 2", "order.updated 3", "feed.reset 1", "order.updated 2")
			if reloaded.Items[0].Version != 1 || events[3].Cursor != reloaded.FeedCursor || events[3].Digest != atBackup.Digest {
				t.Fatalf("reloaded %+v after the reset %+v", reloaded, events[3])
			}
			if got := page(c, "cursor="+reloaded.FeedCursor).Items; len(got) != 1 || got[0].Cursor != events[4].Cursor {
				t.Fatalf("after the reload: %+v", got)
			}
		})
	}
}

func TestSubscribersOfATenantThatTheBackupLacksAreTold(t *testing.T) {
	t.Parallel()
	c := start(t)
	view, restore := viewNATS(t, c.NATS.SubscriberURL), backUp(t, c.Deployment)
	c.Create()
	view.awaitCount(1)
	c.Stop()
	restore()
	c.Serve("orders")
	view.wantOutline("order.created 1", "feed.reset 0")
}

func TestAnOpenStreamOfATenantThatTheBackupLacksIsEnded(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	apptest.Must(t, d.NATS.Stop()) // The relay would give the tenant a head too.
	c := d.Serve("orders").Caller("shop")
	restore := backUp(t, d)
	c.Create()
	stream := openStream(t, c, contract.MediaNDJSON, "")
	stream.want(1, 1)
	restore()
	if last := stream.skipHeartbeats(); last.Code != contract.CodeCursorExpired {
		t.Fatalf("the stream went on with %+v", last)
	}
}

func TestAResetEndsOpenStreamsAndLongPolls(t *testing.T) {
	t.Parallel()
	c := start(t)
	c.Create()
	stream, cursor, polls := openStream(t, c, contract.MediaNDJSON, ""), c.Head().FeedCursor, make(chan *apptest.Reply, 1)
	stream.want(1, 1)
	go func() { polls <- c.Get("/v1/changes?wait=60&cursor=" + cursor) }()
	_, err := openStore(t, c.Deployment).ResetFeed(t.Context())
	apptest.Must(t, err)
	fresh := openStream(t, c, contract.MediaNDJSON, "start=now")
	c.Create()

	fresh.want(2, 2)
	(<-polls).WantError(contract.CodeCursorExpired)
	if last := stream.skipHeartbeats(); last.Code != contract.CodeCursorExpired {
		t.Fatalf("the stream went on with %+v", last)
	}
}
