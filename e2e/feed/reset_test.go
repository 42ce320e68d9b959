package feed_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/orderfeed/orderfeed/app"
	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/orderstore/retention"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// backUp copies the orders and the relay's notes, and returns what puts them back.
func backUp(d *apptest.Deployment) (restore func()) {
	return d.BackUp("orders", "order_history", "order_heads", "order_resets", "relay_progress")
}

func TestARestoredBackupIsToldToEveryKindOfReader(t *testing.T) {
	t.Parallel()
	for name, reset := range map[string]bool{"with a reset": true, "without one": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := start(t)
			view, order := viewNATS(t, c.NATS.SubscriberURL), c.Create()
			awaitNote(t, c, 1)
			restore, atBackup := backUp(c.Deployment), c.Head()
			patch(c, order.ID, `{"note":"lost"}`)
			lost := apptest.Decode[contract.Order](patch(c, order.ID, `{"note":"lost too"}`))
			beforeRestore := c.Head()
			view.awaitCount(3)
			c.Stop()
			restore()
			if reset {
				tenants, err := openStore(t, c.Deployment).ResetFeed(t.Context())
				apptest.Must(t, err)
				if tenants != 1 {
					t.Fatalf("reset %d tenants", tenants)
				}
			}
			c = c.At(c.Serve("orders"))

			c.Get("/v1/changes?cursor=" + beforeRestore.FeedCursor).WantError(contract.CodeCursorExpired)
			view.awaitCount(4)
			c.Get("/v1/changes?cursor=" + atBackup.FeedCursor).WantError(contract.CodeCursorExpired)
			c.Get("/v1/changes?start=oldest&until=" + atBackup.FeedCursor).WantError(contract.CodeCursorExpired)
			pollFrom(c, lost.UpdatedAt).WantError(contract.CodeCursorExpired)
			bare := c.Get("/v1/changes").WantError(contract.CodeCursorExpired)
			if !strings.Contains(bare.Message, "restored or reset. Use start=oldest") {
				t.Errorf("the feed without a cursor says: %s", bare.Message)
			}
			reloaded := apptest.Decode[orderPage](c.Get("/v1/orders").Want(http.StatusOK))
			patch(c, order.ID, `{"note":"new"}`)
			events := view.wantOutline("order.created 1", "order.updated 2", "order.updated 3", "feed.reset 1", "order.updated 2")
			if reloaded.Items[0].Version != 1 || events[3].Cursor != reloaded.FeedCursor || events[3].Digest != atBackup.Digest {
				t.Fatalf("reloaded %+v after the reset %+v", reloaded, events[3])
			}
			if events[4].ID == events[1].ID {
				t.Errorf("the lost event and the new one both have the id %s", events[1].ID)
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
	view, restore := viewNATS(t, c.NATS.SubscriberURL), backUp(c.Deployment)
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
	restore := backUp(d)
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

func TestACursorFromAnUndoneHistoryStaysExpiredWhenNothingElseNoticesTheRestore(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	apptest.Must(t, d.NATS.Stop())
	c := d.Serve("orders").Caller("shop")
	order := c.Create()
	c.Create()
	restore, atBackup := backUp(d), c.Head()
	c.Do(http.MethodPost, "/v1/orders/"+order.ID+"/payment", "").Want(http.StatusOK)
	lost := c.Head()
	var walks []string
	for _, query := range []string{"consistency=snapshot", "sort=-updatedAt", "sort=updatedAt"} {
		walks = append(walks, *apptest.Decode[orderPage](c.Get("/v1/orders?limit=1&" + query).Want(http.StatusOK)).Page.NextCursor)
	}
	c.Stop()
	restore()
	c = c.At(d.Serve(app.All))

	// The same order gets the same version at the same sequence, so even the digest is the same.
	c.Do(http.MethodPost, "/v1/orders/"+order.ID+"/cancellation", "").Want(http.StatusOK)
	if now := c.Head(); now.State != lost.State || now.Sequence != lost.Sequence || now.ContentDigest == lost.ContentDigest {
		t.Fatalf("the head is %+v, and was %+v", now, lost)
	}
	for range 3 {
		for _, media := range []string{"application/json", contract.MediaNDJSON} {
			c.Get("/v1/changes?cursor="+lost.FeedCursor, "Accept", media).WantError(contract.CodeCursorExpired)
		}
		c.Get("/v1/changes?until=" + lost.FeedCursor).WantError(contract.CodeCursorExpired)
		for _, field := range []string{"since", "asOf"} {
			c.Do(http.MethodPost, "/v1/exports", fmt.Sprintf(`{%q:%q}`, field, lost.FeedCursor)).WantError(contract.CodeCursorExpired)
		}
		for _, cursor := range walks {
			c.Get("/v1/orders?cursor=" + cursor).WantError(contract.CodeCursorExpired)
		}
		c.Create()
	}
	if got := page(c, "cursor="+atBackup.FeedCursor).Items; len(got) != 4 {
		t.Errorf("a cursor that the restore left whole got %d events", len(got))
	}
}

func TestAPollerOfATenantThatTheBackupLacksIsTold(t *testing.T) {
	t.Parallel()
	for name, reset := range map[string]bool{"by a reset": true, "by the relay": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := start(t)
			view, restore := viewNATS(t, c.NATS.SubscriberURL), backUp(c.Deployment)
			seen := c.Create().UpdatedAt
			view.awaitCount(1)
			c.Stop()
			restore()
			if reset {
				apptest.Must(t, c.NATS.Stop())
				_, err := openStore(t, c.Deployment).ResetFeed(t.Context())
				apptest.Must(t, err)
			}
			c = c.At(c.Serve("orders"))
			if !reset {
				view.awaitCount(2)
			}
			c.Create()
			pollFrom(c, seen).WantError(contract.CodeCursorExpired)
			reloaded := apptest.Decode[orderPage](c.Get("/v1/orders").Want(http.StatusOK))
			c.Get("/v1/orders?updatedSince=" + reloaded.UpdatedAsOf).Want(http.StatusOK)
		})
	}
}

func TestAnEarlierResetDoesNotHideThatTheBackupLacksATenant(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	_, err := openStore(t, d).ResetFeed(t.Context())
	apptest.Must(t, err)
	restore := backUp(d)
	c := d.Serve("orders").Caller("shop")
	view := viewNATS(t, c.NATS.SubscriberURL)
	seen := c.Create().UpdatedAt
	view.awaitCount(1)
	c.Stop()
	restore()
	c = c.At(c.Serve("orders"))
	view.wantOutline("order.created 1", "feed.reset 0")
	pollFrom(c, seen).WantError(contract.CodeCursorExpired)
}

func TestRestoringABackupFromBeforeTheLastResetIsNoticed(t *testing.T) {
	t.Parallel()
	c := start(t)
	store, view := openStore(t, c.Deployment), viewNATS(t, c.NATS.SubscriberURL)
	reset := func(messages int) {
		_, err := store.ResetFeed(t.Context())
		apptest.Must(t, err)
		view.awaitCount(messages)
	}
	c.Create()
	view.awaitCount(1)
	reset(2)
	c.Create()
	awaitNote(t, c, 2)
	restore := backUp(c.Deployment)
	reset(4)
	seen := c.Create().UpdatedAt
	view.awaitCount(5)
	c.Stop()
	restore()
	c = c.At(c.Serve("orders"))
	view.wantOutline("order.created 1", "feed.reset 1", "order.created 2", "feed.reset 2", "order.created 3", "feed.reset 2")
	pollFrom(c, seen).WantError(contract.CodeCursorExpired)
}

func TestAResetKeepsEarlierVersionsForTheirRetention(t *testing.T) {
	t.Parallel()
	c := start(t)
	store, id := openStore(t, c.Deployment), c.Create().ID
	beforeAll := moment()
	var cutoff time.Time
	for i := range 9 {
		patch(c, id, fmt.Sprintf(`{"note":"%d"}`, i))
		if i == 3 {
			cutoff = moment()
		}
	}
	_, err := store.ResetFeed(t.Context())
	apptest.Must(t, err)
	for _, step := range []struct {
		cutoff time.Time
		kept   int64
	}{{beforeAll, 9}, {cutoff, 5}, {moment(), 0}} {
		apptest.Must(t, retention.Purge(t.Context(), store, step.cutoff))
		if got := historyCount(t, c); got != step.kept {
			t.Errorf("%d earlier versions are left, want %d", got, step.kept)
		}
	}
}
