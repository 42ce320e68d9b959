package feed_test

import (
	"fmt"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/readconcern"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// largeOrder is about 400 KB.
var largeOrder = func() string {
	item := `{"sku":"A","quantity":1,"unitPrice":"1","name":"` + strings.Repeat("n", 200) + `"}`
	return `{"currency":"GBP","items":[` + strings.Repeat(item+",", 1600) + item + `]}`
}()

func TestAStalledReaderCostsBoundedMemoryAndDelaysNobody(t *testing.T) {
	d := apptest.NewDeployment(t) // It runs alone, as the heap belongs to the process.
	apptest.Must(t, d.NATS.Stop())
	c := d.Serve("orders").Caller("shop")
	c.HTTP = http.DefaultClient
	stalled, live := openStream(t, c, contract.MediaNDJSON, ""), openStream(t, c, contract.MediaEventStream, "")
	heap := func() int64 {
		var stats runtime.MemStats
		// Pools outlive one collection.
		runtime.GC()
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	const orders = 120
	before := heap()
	for i := 1; i <= orders; i++ {
		c.Do(http.MethodPost, "/v1/orders", largeOrder).Want(http.StatusCreated)
		live.want(i, i)
	}
	if grown := heap() - before; grown > int64(orders*len(largeOrder)/2) {
		t.Errorf("the heap grew by %d bytes", grown)
	}
	stalled.want(1, orders)
}

func TestLiveStreamsShareTheirReads(t *testing.T) {
	t.Parallel()
	c := start(t)
	c.Create()
	const readers, commits = 50, 20
	var streams []*liveStream
	for range readers {
		streams = append(streams, openStream(t, c, contract.MediaNDJSON, "start=now"))
	}
	before := sequenceIndexReads(t, c)
	for i := range commits {
		c.Create()
		for _, stream := range streams {
			stream.want(i+2, i+2)
		}
	}
	// The hub reads each commit, and so does the relay. Measuring the lag adds a few.
	if reads := sequenceIndexReads(t, c) - before; reads < commits || reads > 4*commits {
		t.Fatalf("%d commits took %d reads", commits, reads)
	}
}

func TestStreamsOfManyTenantsEachGetTheirOwnEventsBesideLargeOnes(t *testing.T) {
	t.Parallel()
	c := start(t)
	const tenants, commits, large = 12, 5, 45
	var writers sync.WaitGroup
	streams := make([]*liveStream, tenants)
	for i := range streams {
		own := c.Caller(fmt.Sprint("shop-", i))
		streams[i] = openStream(t, own, contract.MediaNDJSON, "")
		writers.Go(func() {
			for range commits {
				own.Create()
			}
		})
	}
	// These are more than one reply holds.
	heavy := c.Caller("heavy")
	heavyStream := openStream(t, heavy, contract.MediaNDJSON, "")
	for range large {
		writers.Go(func() {
			for heavy.Do(http.MethodPost, "/v1/orders", largeOrder).Status == http.StatusTooManyRequests {
			}
		})
	}
	writers.Wait()
	heavyStream.want(1, large)
	for i, stream := range streams {
		for sequence := 1; sequence <= commits; sequence++ {
			if got, _ := stream.next(); int(got.Sequence) != sequence || got.Source != fmt.Sprint("/orderfeed/shop-", i) {
				t.Fatalf("shop %d got %+v as event %d", i, got, sequence)
			}
		}
	}
}

func sequenceIndexReads(t *testing.T, c *apptest.Caller) int64 {
	t.Helper()
	cursor, err := c.DB().Collection("orders", options.Collection().SetReadConcern(readconcern.Local())).Aggregate(t.Context(),
		[]bson.M{{"$indexStats": bson.M{}}, {"$match": bson.M{"name": "tenant_1_seq_1"}}})
	apptest.Must(t, err)
	var stats []struct{ Accesses struct{ Ops int64 } }
	apptest.Must(t, cursor.All(t.Context(), &stats))
	return stats[0].Accesses.Ops
}

func TestADrainingServerEndsLongPollsWithAnEmptyPageAndStreamsWithAnError(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	server := d.Serve("orders")
	c, polls := server.Caller("poller"), make(chan *apptest.Reply, 1)
	stream := openStream(t, server.Caller("streamer"), contract.MediaNDJSON, "")
	go func() { polls <- c.Get("/v1/changes?wait=60") }()
	// A tenant's first read gives it a head.
	teststack.Eventually(t, "the poll", func() bool {
		return d.DB().Collection("order_heads").FindOne(t.Context(), bson.M{"_id": c.Tenant}).Err() == nil
	})
	server.Stop()
	got := apptest.Decode[eventPage]((<-polls).Want(http.StatusOK))
	if len(got.Items) != 0 || got.Page.HasMore || got.Page.NextCursor == nil {
		t.Errorf("the poll ended with %+v", got)
	}
	// No heartbeat comes first: the stream's header did not wait for one.
	if last, _ := stream.next(); last.Code != contract.CodeUnavailable {
		t.Errorf("the stream ended with %+v", last)
	}
}

func TestAnIdleStreamSendsItsPosition(t *testing.T) {
	t.Parallel()
	c := start(t)
	c.Create()
	stream := openStream(t, c, contract.MediaNDJSON, "")
	stream.want(1, 1)
	if got, _ := stream.next(); got.Type != contract.MessageHeartbeat || got.Cursor != c.Head().FeedCursor {
		t.Fatalf("got %+v", got)
	}
}
