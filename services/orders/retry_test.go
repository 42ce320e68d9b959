package orders_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync"
	"testing"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

const keyHeader = contract.HeaderIdempotencyKey

func TestACreateWhoseAnswerWasLostIsReplayedByAnotherInstance(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	first := d.Spawn("orders")
	c := d.Serve("orders").Caller("shop")
	target, _ := url.Parse(first.URL)
	swallow := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		httputil.NewSingleHostReverseProxy(target).ServeHTTP(httptest.NewRecorder(), r)
		panic(http.ErrAbortHandler)
	}))
	defer swallow.Close()
	draft := contract.Order{Currency: "GBP", Items: []contract.Item{{SKU: "A", Quantity: 1, UnitPrice: "1"}}}
	impatient, err := client.New(swallow.URL, c.Key, client.WithRetryPolicy(client.RetryPolicy{Patience: time.Nanosecond}))
	apptest.Must(t, err)
	if _, err := impatient.CreateOrder(t.Context(), draft, client.IdempotencyKey("k")); err == nil {
		t.Fatal("the answer was not lost")
	}
	first.Kill()

	var replayed bool
	created, err := c.SDK.CreateOrder(t.Context(), draft, client.IdempotencyKey("k"), client.Replayed(&replayed))
	if head := c.Head(); err != nil || !replayed || head.Count != 1 || head.Digest != contract.OrderDigest(created.ID, 1) {
		t.Fatalf("replayed %v, error %v, head %+v", replayed, err, head)
	}
}

func TestFiftyCreatesWithOneKeyMakeOneOrder(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	instances := []*apptest.Caller{c, c.At(c.Serve("orders"))}
	replies := make([]*apptest.Reply, 50)
	var callers sync.WaitGroup
	for i := range replies {
		callers.Go(func() { replies[i] = instances[i%2].Do("POST", "/v1/orders", apptest.OrderJSON(), keyHeader, "k") })
	}
	callers.Wait()
	originals := 0
	for _, reply := range replies {
		if reply.Status != 201 || string(reply.Body) != string(replies[0].Body) || reply.Header.Get("Location") == "" {
			t.Fatalf("got %d %s", reply.Status, reply.Body)
		}
		if reply.Header.Get(contract.HeaderIdempotentReplayed) != "true" {
			originals++
		}
	}
	if originals != 1 || c.Head().Sequence != 1 {
		t.Fatalf("%d originals, head %+v", originals, c.Head())
	}
}

func TestEveryWriteIsReplayedAheadOfItsChecks(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	path := "/v1/orders/" + c.Create().ID
	writes := [][3]string{
		{"POST", "/v1/orders", apptest.OrderJSON(`"externalId":"E"`)},
		{"POST", "/v1/order-batches", `{"orders":[` + apptest.OrderJSON(`"externalId":"F"`) + `]}`},
		{"PATCH", path, `{}`},
		{"PATCH", path, `{"version":1,"note":"x"}`},
		{"PUT", path, apptest.OrderJSON(`"version":2`)},
		{"POST", path + "/cancellation", ""},
		{"DELETE", path, ""},
	}
	var firsts []*apptest.Reply
	for i, write := range writes {
		firsts = append(firsts, c.Do(write[0], write[1], write[2], keyHeader, string(rune('a'+i))))
	}
	before := c.Head()
	for i, write := range writes {
		again := c.Do(write[0], write[1], write[2], keyHeader, string(rune('a'+i)))
		if again.Status >= 300 || again.Status != firsts[i].Status || !slices.Equal(again.Body, firsts[i].Body) ||
			again.Header.Get(contract.HeaderIdempotentReplayed) != "true" {
			t.Errorf("%v gave %d %s, then %d %s", write, firsts[i].Status, firsts[i].Body, again.Status, again.Body)
		}
	}
	c.Do("POST", "/v1/orders", apptest.OrderJSON(), keyHeader, "a").WantError(contract.CodeIdempotencyKeyReused)
	c.Do("POST", "/v1/orders", `{}`, keyHeader, "a").WantError(contract.CodeIdempotencyKeyReused)
	c.Do("POST", path+"/payment", "", keyHeader, "f").WantError(contract.CodeIdempotencyKeyReused)
	if c.Head() != before {
		t.Error("a repeat wrote something")
	}

	c.Do("POST", "/v1/orders", `{}`, keyHeader, "failed first").WantError(contract.CodeValidationFailed)
	c.Do("POST", "/v1/orders", apptest.OrderJSON(), keyHeader, "failed first").Want(201)
	c.Caller("another").Do("POST", "/v1/orders", apptest.OrderJSON(), keyHeader, "a").Want(201)
}

// poller keeps a copy by asking for what changed since the last time that it saw.
type poller struct {
	since    string
	versions map[string]contract.Order
}

func (p *poller) poll(t *testing.T, c *apptest.Caller) (state contract.State) {
	_, changed := walk(t, c, "updatedSince="+p.since, 3)
	for _, order := range changed {
		p.versions[order.ID], p.since = order, order.UpdatedAt.String()
	}
	for _, order := range p.versions {
		if !order.Deleted {
			state.Count, state.Digest = state.Count+1, state.Digest+contract.OrderDigest(order.ID, order.Version)
		}
	}
	return state
}

func TestAPollerMissesNothingWhenAClockIsBehind(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	ids := c.Seed(4)
	// To this instance, one whose clock is a minute ahead has just written.
	moveAhead := bson.M{"$set": bson.M{"updatedAt": time.Now().Add(time.Minute)}}
	_, err := c.DB().Collection("order_heads").UpdateByID(t.Context(), c.Tenant, moveAhead)
	apptest.Must(t, err)
	if ahead := c.Create(); time.Until(ahead.UpdatedAt.Time) <= 0 {
		t.Fatalf("updatedAt went back to %s", ahead.UpdatedAt)
	}
	p := poller{since: "2000-01-01", versions: map[string]contract.Order{}}
	p.poll(t, c)
	c.Do("PATCH", "/v1/orders/"+ids[0], `{"note":"late"}`).Want(200)
	c.Do("DELETE", "/v1/orders/"+ids[1], "").Want(204)
	if got := p.poll(t, c); got != c.Head().State {
		t.Fatalf("the poller has %+v, the server %+v", got, c.Head())
	}
}

func TestAPollerMissesNothingWhenAWriteStallsBeforeItsCommit(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	d.Config.MongoURI = teststack.OwnMongo(t, "enableTestCommands=1").URI
	c := d.Serve("orders").Caller("shop")
	other := c.At(d.Serve("orders"))
	ids := c.Seed(3)
	p := poller{since: "2000-01-01", versions: map[string]contract.Order{}}

	stall := teststack.FailCommand(t, d.DB(), 1,
		bson.M{"failCommands": bson.A{"commitTransaction"}, "blockConnection": true, "blockTimeMS": 700})
	var writers sync.WaitGroup
	writers.Go(func() { c.Do("DELETE", "/v1/orders/"+ids[0], "") })
	stall.AwaitHits(1)
	writers.Go(func() { other.Do("PATCH", "/v1/orders/"+ids[1], `{"note":"overtaking"}`) })
	teststack.Eventually(t, "both writes commit", func() bool {
		p.poll(t, c)
		return c.Head().Sequence == 5
	})
	writers.Wait()
	if got := p.poll(t, c); got != c.Head().State {
		t.Fatalf("the poller has %+v, the server %+v", got, c.Head())
	}
}

func TestATransactionLeftOpenByADeadInstanceIsEnded(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	d.Config.MongoURI = teststack.OwnMongo(t).URI
	c := d.Serve("orders").Caller("shop")
	c.Create()
	session, err := d.DB().Client().StartSession()
	apptest.Must(t, err)
	defer session.EndSession(t.Context())
	apptest.Must(t, session.StartTransaction())
	inSession := mongo.NewSessionContext(t.Context(), session)
	_, err = d.DB().Collection("order_heads").UpdateByID(inSession, c.Tenant, bson.M{"$inc": bson.M{"seq": 100}})
	apptest.Must(t, err)

	// MongoDB alone would keep the lock for longer than a request may take.
	c.Create()
	if err := session.CommitTransaction(context.Background()); err == nil || c.Head().Sequence != 2 {
		t.Fatalf("the abandoned transaction ended with %v, and the head is %+v", err, c.Head())
	}
}

func TestAnOutageOfMongoDBIs503AndPassesWithoutARestart(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	database := teststack.OwnMongo(t)
	d.Config.MongoURI = database.URI
	c := d.Serve("orders").Caller("shop")
	path := "/v1/orders/" + c.Create().ID

	database.Kill()
	var callers sync.WaitGroup
	for _, request := range [][3]string{
		{"GET", path}, {"GET", "/v1/orders"}, {"GET", "/readyz"}, {"POST", "/v1/orders", apptest.OrderJSON()},
	} {
		callers.Go(func() {
			if reply := c.Do(request[0], request[1], request[2]); reply.Status != 503 || reply.Header.Get("Retry-After") == "" {
				t.Errorf("%v gave %d %s", request, reply.Status, reply.Body)
			}
		})
	}
	callers.Wait()
	c.Get("/healthz").Want(200)

	apptest.Must(t, database.Start(t.Context()))
	teststack.Eventually(t, "writes work again", func() bool { return c.Do("PATCH", path, `{"note":"back"}`).Status == 200 })
	if head := c.Head(); head.Count != 1 || head.Sequence != 2 {
		t.Fatalf("head is %+v", head)
	}
}
