package search

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/internal/api/idempotency"
	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/orderstore/commit"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// put creates an order with the note or, given an id, changes it.
func put(t *testing.T, store *testStore, tenant, id, note string) (made codec.Version) {
	apply := func(tx *commit.Tx) (_ idempotency.Response, err error) {
		order := contract.Order{ID: id, Status: contract.StatusPending, Note: note, CreatedAt: contract.NewTime(day)}
		if id == "" {
			made, err = tx.Create(order, commit.Arrival{})
		} else {
			made, err = tx.Replace(order)
		}
		return idempotency.Response{}, err
	}
	_, err := store.Commit(t.Context(), commit.Write{Tenant: tenant, OrderID: id, Apply: apply})
	if err != nil {
		t.Error(err)
	}
	return made
}

func TestConcurrentGetsEachSeeTheirOwnLastWrite(t *testing.T) {
	store := openStore(t)
	foreign := string(put(t, store, "other", "", "").ID())
	var callers sync.WaitGroup
	for range 24 {
		callers.Go(func() {
			id := string(put(t, store, "shop", "", "").ID())
			for i := range 10 {
				note := fmt.Sprint(id, i)
				put(t, store, "shop", id, note)
				if got, err := store.Get(t.Context(), "shop", id); err != nil || got.Text("note") != note {
					t.Errorf("after writing %s: %v, %v", note, got, err)
				}
				if _, err := store.Get(t.Context(), "other", foreign); err != nil {
					t.Error(err)
				}
				if _, err := store.Get(t.Context(), "shop", foreign); !contract.HasCode(err, contract.CodeNotFound) {
					t.Errorf("another tenant's order: %v", err)
				}
			}
		})
	}
	callers.Wait()
}

func TestASharedLookupServesAllWhenItOutgrowsAReplyAndItsFirstCallerLeaves(t *testing.T) {
	const orders = 40
	store := openStore(t)
	var wanted []string
	for range orders {
		wanted = append(wanted, string(put(t, store, "shop", "", strings.Repeat("n", 500<<10)).ID()))
	}
	// The test joins first, so the lookup starts only when the test runs it.
	queue := store.lookupsOf("shop")
	shared, _ := queue.join("shop/" + wanted[0])
	var callers sync.WaitGroup
	for _, id := range wanted {
		callers.Go(func() {
			if got, err := store.Get(t.Context(), "shop", id); err != nil || string(got.ID()) != id {
				t.Errorf("%s: %v", id, err)
			}
		})
	}
	awaitKeys(queue, shared, 1+orders)
	left, leave := context.WithCancel(t.Context())
	leave()
	store.runShared(left, "shop", queue, shared)
	callers.Wait()
	if !shared.cut {
		t.Error("the orders fit one reply")
	}
}

func TestASharedLookupGivesNoTenantTheOrderThatAnotherAskedFor(t *testing.T) {
	store := openStore(t)
	id := string(put(t, store, "other", "", "").ID())
	queue := store.lookupsOf("other")
	shared, _ := queue.join("other/" + id)
	var caller sync.WaitGroup
	caller.Go(func() {
		if _, err := store.Get(t.Context(), "shop", id); !contract.HasCode(err, contract.CodeNotFound) {
			t.Errorf("another tenant's order: %v", err)
		}
	})
	awaitKeys(queue, shared, 2)
	store.runShared(t.Context(), "other", queue, shared)
	caller.Wait()
	if len(shared.found) != 1 {
		t.Errorf("the lookup found %d orders", len(shared.found))
	}
}

func awaitKeys(queue *lookups, shared *lookup, count int) {
	for joined := 0; joined < count; time.Sleep(time.Millisecond) {
		queue.mutex.Lock()
		joined = len(shared.keys)
		queue.mutex.Unlock()
	}
}

func TestSeveralOrdersAreFoundWithoutPassingOverThoseBetween(t *testing.T) {
	store := openStore(t)
	var keys []string
	_, err := store.Commit(t.Context(), commit.Write{Tenant: "shop", Apply: func(tx *commit.Tx) (idempotency.Response, error) {
		keys = nil
		for i := range 20 * 256 {
			made, err := tx.Create(contract.Order{CreatedAt: tx.Now()}, commit.Arrival{})
			if err != nil {
				return idempotency.Response{}, err
			}
			if i%20 == 0 {
				keys = append(keys, made.Text("_id"))
			}
		}
		return idempotency.Response{}, nil
	}})
	must(t, err)
	for _, wanted := range [][]string{{keys[0], keys[len(keys)-1]}, keys} {
		find := bson.D{
			{Key: "find", Value: store.Store.Live.Name()},
			{Key: "filter", Value: orderstore.AnyOf(wanted)},
			{Key: "limit", Value: len(wanted) + 1},
		}
		explained, err := store.Store.DB.RunCommand(t.Context(), bson.D{{Key: "explain", Value: find}}).Raw()
		must(t, err)
		found := explained.Lookup("executionStats", "nReturned").AsInt64()
		examined := explained.Lookup("executionStats", "totalDocsExamined").AsInt64()
		if found != int64(len(wanted)) || examined > 3*found {
			t.Errorf("%d keys found %d orders and examined %d", len(wanted), found, examined)
		}
	}
}
