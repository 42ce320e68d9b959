package orders_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// largeOrders together are more than a connection's buffers hold, and less than one reply of MongoDB.
const largeOrders = 30

func createLargeOrders(c *apptest.Caller) (ids []string) {
	for range largeOrders {
		ids = append(ids, c.Create(`"note":"`+strings.Repeat("x", 500_000)+`"`).ID)
	}
	return ids
}

// unread is a response whose reader has stalled.
type unread struct{ *http.Response }

// openUnread sends a GET and leaves its body unread.
func openUnread(ctx context.Context, c *apptest.Caller, path, accept string) (unread, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.URL+path, nil)
	if err != nil {
		return unread{}, err
	}
	request.Header = http.Header{"Authorization": {"Bearer " + c.Key}, "Accept": {accept}, "Accept-Encoding": {"identity"}}
	response, err := http.DefaultClient.Do(request) //nolint:bodyclose // The end of ctx closes it.
	return unread{response}, err
}

// stallUntilRefused opens responses until one is a 429, and returns the others.
func stallUntilRefused(t *testing.T, c *apptest.Caller, path, accept string) (stalled []unread) {
	t.Helper()
	for range 60 {
		response, err := openUnread(t.Context(), c, path, accept)
		apptest.Must(t, err)
		if response.StatusCode == http.StatusTooManyRequests && response.Header.Get("Retry-After") != "" {
			return stalled
		}
		if response.StatusCode != http.StatusOK {
			t.Fatalf("got %s", response.Status)
		}
		stalled = append(stalled, response)
	}
	t.Fatalf("%d stalled readers were all admitted", len(stalled))
	return nil
}

func wantEventsOf(t *testing.T, stream io.Reader, ids []string) {
	t.Helper()
	decoder := json.NewDecoder(stream)
	for len(ids) > 0 {
		var event struct{ Type, Subject string }
		apptest.Must(t, decoder.Decode(&event))
		if event.Type == contract.MessageHeartbeat {
			continue
		}
		if event.Subject != ids[0] {
			t.Fatalf("got %+v, want an event of %s", event, ids[0])
		}
		ids = ids[1:]
	}
}

func TestStalledStreamsAreBoundedAndLoseNothing(t *testing.T) {
	t.Parallel()
	c := apptest.NewDeployment(t).Serve("orders").Caller("shop")
	live, err := openUnread(t.Context(), c, "/v1/changes?start=now", contract.MediaNDJSON)
	apptest.Must(t, err)
	ids := createLargeOrders(c)
	stalled := stallUntilRefused(t, c, "/v1/changes", contract.MediaNDJSON)

	c.Get("/v1/orders?limit=1").Want(http.StatusOK)
	other, err := openUnread(t.Context(), c.Server.Caller("other"), "/v1/changes", contract.MediaNDJSON)
	if err != nil || other.StatusCode != http.StatusOK {
		t.Fatalf("another tenant got %v and %v", other, err)
	}
	for _, response := range stalled[1:] {
		response.Body.Close()
	}
	wantEventsOf(t, stalled[0].Body, ids)
	wantEventsOf(t, live.Body, ids)
}

func TestStalledPagesAreBoundedAndGiveTheirRoomBack(t *testing.T) {
	t.Parallel()
	c := apptest.NewDeployment(t).Serve("orders").Caller("shop")
	createLargeOrders(c)
	stalled := stallUntilRefused(t, c, "/v1/orders?page=1", "application/json")
	c.Server.Caller("other").Get("/v1/orders").Want(http.StatusOK)
	for _, response := range stalled {
		response.Body.Close()
	}
	teststack.Eventually(t, "room for a page", func() bool { return c.Get("/v1/orders?fields=id").Status == http.StatusOK })
}

func TestSlowQueriesBeyondTheShareAreRefusedWhileOtherReadsGoOn(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	d.Config.MongoURI = teststack.OwnMongo(t, "enableTestCommands=1").URI
	c := d.Serve("orders").Caller("shop")
	id := c.Create().ID
	blocked := teststack.FailCommand(t, d.DB(), teststack.Always, bson.M{
		"failCommands": bson.A{"aggregate"}, "namespace": d.DB().Name() + ".orders", "blockConnection": true, "blockTimeMS": 60_000,
	})
	const share, count = 4, "/v1/orders?count=true&status=PENDING"
	for range share {
		// These end with the test.
		go func() { _, _ = openUnread(t.Context(), c, count, "application/json") }()
	}
	blocked.AwaitHits(share)

	for _, slow := range []string{count, "/v1/orders?page=2", "/v1/orders?status=PAID&sort=updatedAt"} {
		c.Get(slow).WantError(contract.CodeRateLimited)
	}
	for _, quick := range []string{"/v1/orders/" + id, "/v1/orders?status=PAID", "/v1/orders?count=true"} {
		c.Get(quick).Want(http.StatusOK)
	}
	c.Server.Caller("other").Get("/v1/orders?page=2").Want(http.StatusOK)
}
