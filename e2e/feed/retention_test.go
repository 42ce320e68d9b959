package feed_test

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"net/url"
	"testing"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/api/idempotency"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/orderstore/commit"
	"github.com/orderfeed/orderfeed/internal/orderstore/retention"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

type orderPage = contract.Page[contract.Order]

// moment returns a time after every write so far and before any later one.
func moment() time.Time {
	time.Sleep(2 * time.Millisecond)
	defer time.Sleep(2 * time.Millisecond)
	return time.Now()
}

func historyCount(t *testing.T, c *apptest.Caller) int64 {
	t.Helper()
	count, err := c.DB().Collection("order_history").CountDocuments(t.Context(), bson.M{})
	apptest.Must(t, err)
	return count
}

func pollFrom(c *apptest.Caller, since contract.Time) *apptest.Reply {
	return c.Get("/v1/orders?updatedSince=" + url.QueryEscape(since.String()))
}

func TestAnIdleTenantsReadersOutliveTheRetention(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	d.Config.Orders.Retention = time.Second
	c := d.Serve("orders").Caller("shop")
	first := c.Create()
	moment()
	remove(c, first.ID)
	head := c.Head()
	lastSeen := apptest.Decode[orderPage](pollFrom(c, first.UpdatedAt).Want(http.StatusOK)).Items[0].UpdatedAt
	teststack.Eventually(t, "the purge", func() bool { return len(page(c, "start=oldest").Items) == 0 && historyCount(t, c) == 1 })

	c.Get("/v1/changes").WantError(contract.CodeCursorExpired)
	if got := page(c, "cursor="+head.FeedCursor); len(got.Items) != 0 || *got.Page.NextCursor != head.FeedCursor {
		t.Fatalf("at the head: %+v", got)
	}
	if got := apptest.Decode[orderPage](pollFrom(c, lastSeen).Want(http.StatusOK)); len(got.Items) != 1 || !got.Items[0].Deleted {
		t.Fatalf("the poller got %+v", got)
	}
}

func TestWhatWasPurgedIsToldAndTheRestIsWhole(t *testing.T) {
	t.Parallel()
	c := start(t)
	store := openStore(t, c.Deployment)
	changed, deleted, untouched := c.Create(), c.Create(), c.Create()
	oldWalk := apptest.Decode[orderPage](c.Get("/v1/orders?consistency=snapshot&limit=1").Want(http.StatusOK))
	patch(c, changed.ID, `{"note":"2"}`)
	remove(c, deleted.ID)
	moment()
	atFloor := apptest.Decode[contract.Order](patch(c, changed.ID, `{"note":"3"}`))
	keptWalk := apptest.Decode[orderPage](c.Get("/v1/orders?consistency=snapshot&limit=1&sort=-createdAt").Want(http.StatusOK))
	cutoff := moment()
	patch(c, changed.ID, `{"note":"4"}`)
	remove(c, untouched.ID)
	apptest.Must(t, retention.Purge(t.Context(), store, cutoff))

	for _, media := range []string{"application/json", contract.MediaNDJSON, contract.MediaEventStream} {
		c.Get("/v1/changes?cursor="+oldWalk.FeedCursor, "Accept", media).WantError(contract.CodeCursorExpired)
	}
	c.Get("/v1/orders?cursor=" + *oldWalk.Page.NextCursor).WantError(contract.CodeCursorExpired)
	pollFrom(c, changed.UpdatedAt).WantError(contract.CodeCursorExpired)

	for _, query := range []string{"start=oldest", "cursor=" + keptWalk.FeedCursor} {
		if got := page(c, query).Items; len(got) != 2 || got[0].Sequence != 7 {
			t.Errorf("%s: %+v", query, got)
		}
	}
	if got := page(c, "start=oldest&until="+oldWalk.FeedCursor); len(got.Items) != 0 || got.Page.HasMore {
		t.Errorf("up to a purged position: %+v", got)
	}
	walked := apptest.Decode[orderPage](c.Get("/v1/orders?cursor=" + *keptWalk.Page.NextCursor).Want(http.StatusOK)).Items
	if len(walked) != 1 || walked[0].Note != "3" {
		t.Errorf("the walk at the floor got %+v", walked)
	}
	if got := apptest.Decode[orderPage](pollFrom(c, atFloor.UpdatedAt).Want(http.StatusOK)).Items; len(got) != 2 {
		t.Errorf("the poller at the floor got %+v", got)
	}
	// The two versions that held at the floor, and the later tombstone.
	if count := historyCount(t, c); count != 3 {
		t.Errorf("the history has %d versions", count)
	}
}

func TestALongHistoryIsPurgedWhileItsTenantWrites(t *testing.T) {
	t.Parallel()
	c := start(t)
	store, id := openStore(t, c.Deployment), c.Create().ID
	rewrite := func(ctx context.Context, times int) error {
		apply := func(tx *commit.Tx) (response idempotency.Response, err error) {
			for i := 0; i < times && err == nil; i++ {
				_, err = tx.Replace(contract.Order{ID: id, Note: rand.Text(), CreatedAt: tx.Now()})
			}
			return response, err
		}
		_, err := commit.New(store, nil).Commit(ctx, commit.Write{Tenant: c.Tenant, OrderID: id, Apply: apply})
		return err
	}
	apptest.Must(t, rewrite(t.Context(), 2500))
	cutoff := moment()
	ctx, stop := context.WithCancel(t.Context())
	written := make(chan error)
	go func() {
		var err error
		for err == nil && ctx.Err() == nil {
			err = rewrite(t.Context(), 1)
		}
		written <- err
	}()
	err := retention.Purge(t.Context(), store, cutoff)
	stop()
	apptest.Must(t, errors.Join(err, <-written))
	if retained := c.Head().Sequence - 2501; historyCount(t, c) != retained || int64(len(rawFeed(c))) != retained {
		t.Fatalf("want %d versions and events, got %d and %d", retained, historyCount(t, c), len(rawFeed(c)))
	}
}

func TestOnlyALivePinOfThisHistoryHoldsRetentionBack(t *testing.T) {
	t.Parallel()
	c := start(t)
	store, id := openStore(t, c.Deployment), c.Create().ID
	pin := func(name string, life time.Duration) (cursor string) {
		cursor = c.Head().FeedCursor
		at, err := orderstore.ParseCursor(c.Tenant, cursor)
		apptest.Must(t, err)
		apptest.Must(t, mongodb.Transact(t.Context(), c.DB(), func(ctx context.Context) error {
			_, err := store.Pin(ctx, orderstore.Pin{ID: name, Tenant: c.Tenant, From: at, ExpiresAt: time.Now().Add(life)}, at)
			return err
		}))
		patch(c, id, `{"note":"`+name+`"}`)
		return cursor
	}
	purge := func() { apptest.Must(t, retention.Purge(t.Context(), store, moment())) }

	expired, live := pin("expired", -time.Second), pin("live", time.Hour)
	purge()
	c.Get("/v1/changes?cursor=" + expired).WantError(contract.CodeCursorExpired)
	if got := page(c, "cursor="+live); len(got.Items) != 1 || historyCount(t, c) != 1 {
		t.Fatalf("under the pin: %+v", got)
	}
	apptest.Must(t, store.Unpin(t.Context(), "live"))
	purge()
	c.Get("/v1/changes?cursor=" + live).WantError(contract.CodeCursorExpired)

	pin("old history", time.Hour)
	_, err := store.ResetFeed(t.Context())
	apptest.Must(t, err)
	patch(c, id, `{"note":"new history"}`)
	purge()
	if got := page(c, "start=oldest"); len(got.Items) != 0 || historyCount(t, c) != 0 {
		t.Fatalf("a pin of the old history kept %+v", got)
	}
}

func TestSubscribersAreToldOnlyOfPurgedEventsThatTheStreamNeverGot(t *testing.T) {
	t.Parallel()
	c := start(t)
	store, view := openStore(t, c.Deployment), viewNATS(t, c.NATS.URL)
	c.Seed(2)
	cutoff := moment()
	c.Create()
	awaitNote(t, c, 3)
	apptest.Must(t, retention.Purge(t.Context(), store, cutoff))
	apptest.Must(t, view.DeleteStream(t.Context(), contract.StreamName))
	view.wantOutline("order.created 3")

	apptest.Must(t, c.NATS.Stop())
	c.Seed(2)
	floor, cutoff := c.Head(), moment()
	c.Create()
	apptest.Must(t, retention.Purge(t.Context(), store, cutoff))
	apptest.Must(t, c.NATS.Start(t.Context()))
	reset := view.wantOutline("order.created 3", "feed.reset 5", "order.created 6")[1]
	if reset.Cursor != floor.FeedCursor || reset.Digest != floor.Digest {
		t.Fatalf("the reset is %+v, want the position %+v", reset, floor)
	}

	awaitNote(t, c, 6)
	apptest.Must(t, view.DeleteStream(t.Context(), contract.StreamName))
	view.wantOutline("feed.reset 5", "order.created 6")
}
