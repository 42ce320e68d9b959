package erasure_test

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/orderfeed/orderfeed/app"
	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/orderstore/retention"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// awaitRelay waits until the tenant's last message is at its head, and returns the stream.
func awaitRelay(t *testing.T, c *apptest.Caller) (stream jetstream.Stream) {
	t.Helper()
	js, head := teststack.JetStream(t, c.NATS.URL), c.Head()
	teststack.Eventually(t, "the relay", func() bool {
		var err error
		stream, err = js.Stream(t.Context(), contract.StreamName)
		if err != nil {
			return false
		}
		last, err := stream.GetLastMsgForSubject(t.Context(), contract.SubjectPrefix+c.Tenant+".>")
		var event contract.Event
		return err == nil && json.Unmarshal(last.Data, &event) == nil && event.Cursor == head.FeedCursor
	})
	return stream
}

// published returns the sequences of the tenant's messages, once the relay has caught up.
func published(t *testing.T, c *apptest.Caller) (sequences []contract.Sequence) {
	t.Helper()
	stream := awaitRelay(t, c)
	for from := uint64(1); ; {
		message, err := stream.GetMsg(t.Context(), from, jetstream.WithGetMsgSubject(contract.SubjectPrefix+c.Tenant+".>"))
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return sequences
		}
		apptest.Must(t, err)
		var event contract.Event
		if json.Unmarshal(message.Data, &event) == nil {
			sequences = append(sequences, event.Sequence)
		}
		from = message.Sequence + 1
	}
}

func wantPublished(t *testing.T, c *apptest.Caller, want ...contract.Sequence) {
	t.Helper()
	if got := published(t, c); !slices.Equal(got, want) {
		t.Errorf("the stream has the events %d of tenant %s, want %d", got, c.Tenant, want)
	}
}

func TestOnlyThePersonsMessagesLeaveAStreamThatTenantsShareUnevenly(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	server := d.Serve(app.All)
	c, neighbour := server.Caller("shop"), server.Caller("neighbour")
	name, random := newName(), rand.New(rand.NewPCG(1, 2))
	for range 12 {
		orders := make([]contract.Order, 1+random.IntN(12))
		for i := range orders {
			orders[i] = orderOf([]string{name, "b", "c"}[random.IntN(3)])
		}
		_, err := c.SDK.CreateOrders(t.Context(), orders)
		apptest.Must(t, err)
		awaitRelay(t, c)
		neighbour.Seed(1 + random.IntN(3)*random.IntN(20))
	}
	var want []contract.Sequence
	before, ofTheNeighbour := events(t, c), published(t, neighbour)
	for _, event := range before {
		if !has(event.Data, name) {
			want = append(want, event.Sequence)
		}
	}
	erase(t, c, contract.ErasureRequest{CustomerID: name})
	for _, event := range events(t, c)[len(before):] {
		want = append(want, event.Sequence)
	}
	wantPublished(t, c, want...)
	wantPublished(t, neighbour, ofTheNeighbour...)
	wantPlaces(t, inStores(t, d, name))
}

func TestANewRelayGoesOnAfterASubjectLostItsLastMessage(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	server := d.Serve(app.All)
	c, name := server.Caller("shop"), newName()
	id := create(t, c, name).ID
	patch(c, id, `{"note":null}`)
	remove(c, "/v1/orders/"+id)
	awaitRelay(t, c)
	erase(t, c, contract.ErasureRequest{CustomerID: name})
	wantPublished(t, c, 3)

	server.Stop()
	apptest.Must(t, d.NATS.Stop())
	apptest.Must(t, d.NATS.Start(t.Context()))
	c = c.At(d.Serve("orders"))
	c.Create()
	wantPublished(t, c, 3, 4)

	// A stream that is filled again has every event, from the rewritten versions.
	apptest.Must(t, teststack.JetStream(t, d.NATS.URL).DeleteStream(t.Context(), contract.StreamName))
	wantPublished(t, c, 1, 2, 3, 4)
	wantPlaces(t, inStores(t, d, name))
}

func TestMessagesThatWereOnTheirWayDuringTheRewriteAreRemovedToo(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	proxy := teststack.NewProxy(t, d.NATS.URL)
	d.Config.NATSURL = proxy.URL
	c, name := d.Serve(app.All).Caller("shop"), newName()
	c.Create()
	awaitRelay(t, c)
	proxy.Hold()
	release := sync.OnceFunc(proxy.Release)
	defer release()
	create(t, c, name)
	id := begin(t, c, contract.ErasureRequest{CustomerID: name})
	awaitReason(t, c, id, contract.PlaceNATS, "NATS")
	release()
	awaitCompleted(t, c, id)
	awaitRelay(t, c)
	wantPlaces(t, inStores(t, d, name))
}

func TestMessagesAreFoundWhoseVersionsMongoDBNoLongerHas(t *testing.T) {
	t.Parallel()
	for cause, lose := range map[string]func(*testing.T, *apptest.Caller){
		"retention": func(t *testing.T, c *apptest.Caller) {
			apptest.Must(t, retention.Purge(t.Context(), openStore(t, c.Deployment), time.Now().Add(time.Hour)))
		},
		"reset": func(t *testing.T, c *apptest.Caller) {
			_, err := openStore(t, c.Deployment).ResetFeed(t.Context())
			apptest.Must(t, err)
		},
	} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			c := apptest.Start(t)
			name, other := newName(), newName()
			live, deleted := create(t, c, name), create(t, c, name)
			patch(c, live.ID, `{"customerId":null}`)
			patch(c, live.ID, `{"customerId":"`+name+`"}`)
			remove(c, "/v1/orders/"+deleted.ID)
			older := export(t, c, contract.ExportRequest{AsOf: events(t, c)[1].Cursor})
			create(t, c, other)
			awaitRelay(t, c)
			lose(t, c)
			erase(t, c, contract.ErasureRequest{CustomerID: name})
			wantPlaces(t, inStores(t, c.Deployment, name))
			c.Get("/v1/exports/" + older.ID).WantError(contract.CodeExportExpired)
			if !inNATS(t, c.Deployment, other) {
				t.Error("another customer's message is gone")
			}
		})
	}
}
