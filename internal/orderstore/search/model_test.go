package search

import (
	"cmp"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/orderfeed/orderfeed/internal/api/idempotency"
	"github.com/orderfeed/orderfeed/internal/changes"
	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/internal/order/ordertest"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/orderstore/commit"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func TestMain(m *testing.M) { teststack.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// testStore can be written and read.
type testStore struct {
	*orderstore.Store
	*commit.Committer
	*Reader
}

func openStore(t *testing.T) *testStore {
	db, err := mongodb.Connect(t.Context(), teststack.MongoURI(t))
	must(t, err)
	t.Cleanup(func() { _ = db.Client().Disconnect(t.Context()) })
	store, err := orderstore.Open(t.Context(), db)
	must(t, err)
	return &testStore{store, commit.New(store, nil), New(store)}
}

var day = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

// churn has concurrent writers create, change and delete orders, and returns every acknowledged version by sequence.
func churn(t *testing.T, store *testStore, tenant string) []contract.Order {
	var mutex sync.Mutex
	var known []string
	acknowledged := map[int64]contract.Order{}
	var writers sync.WaitGroup
	for writer := range 8 {
		writers.Go(func() {
			random := rand.New(rand.NewPCG(1, uint64(writer)))
			for range 40 {
				write := commit.Write{Tenant: tenant}
				mutex.Lock()
				if len(known) > 0 && random.IntN(3) > 0 {
					write.OrderID = known[random.IntN(len(known))]
				}
				mutex.Unlock()
				order := contract.Order{
					ID: write.OrderID, Status: contract.Statuses[random.IntN(3)], CustomerID: fmt.Sprint(random.IntN(3)),
					Note: fmt.Sprint(random.Int()), CreatedAt: contract.NewTime(day.AddDate(0, 0, random.IntN(5))),
				}
				addLookups(random, &order)
				addPaymentAndItems(random, &order)
				remove, sequence, made := random.IntN(4) == 0, int64(0), contract.Order{}
				write.Apply = func(tx *commit.Tx) (_ idempotency.Response, err error) {
					var version codec.Version
					if write.OrderID == "" {
						version, err = tx.Create(order, commit.Arrival{})
					} else {
						if version, err = tx.Get(order.ID); err != nil {
							return idempotency.Response{}, err
						}
						order.CreatedAt = ordertest.Decode(t, version).CreatedAt
						if remove {
							version, err = tx.Delete(order)
						} else {
							version, err = tx.Replace(order)
						}
					}
					sequence, made = version.Sequence(), ordertest.Decode(t, version)
					return idempotency.Response{}, err
				}
				if _, err := store.Commit(t.Context(), write); err == nil {
					mutex.Lock()
					acknowledged[sequence], known = made, append(known, made.ID)
					mutex.Unlock()
				} else if !contract.HasCode(err, contract.CodeNotFound) {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	log := make([]contract.Order, len(acknowledged))
	for sequence, order := range acknowledged {
		log[sequence-1] = order
	}
	return log
}

// emails are two addresses in two spellings each. One of them is a reference too, which must not confuse the two filters.
var (
	emails     = []string{"zoë@example.com", "ZOË@Example.com", "σοφος@example.gr", "ΣΟΦΟΣ@example.gr"}
	references = []string{"ch_1", "CH_1", "0034", emails[0]}
)

func addLookups(random *rand.Rand, order *contract.Order) {
	if random.IntN(4) > 0 {
		order.Email = emails[random.IntN(len(emails))]
	}
	reference := func() string { return append([]string{""}, references...)[random.IntN(len(references)+1)] }
	for range random.IntN(5) {
		switch random.IntN(3) {
		case 0:
			order.Payments = append(order.Payments, contract.OrderPayment{Amount: "1", Reference: reference()})
		case 1:
			order.Refunds = append(order.Refunds, contract.OrderRefund{Amount: "1", Reference: reference()})
		default:
			order.Shipments = append(order.Shipments, contract.OrderShipment{Carrier: "DHL", TrackingNumber: reference()})
		}
	}
}

func addPaymentAndItems(random *rand.Rand, order *contract.Order) {
	if random.IntN(4) > 0 {
		order.PaidAt = contract.NewTime(day.AddDate(0, 0, random.IntN(5)))
	}
	for range 1 + random.IntN(3) {
		order.Items = append(order.Items, contract.Item{SKU: fmt.Sprint(random.IntN(3)), Quantity: 1, UnitPrice: "1"})
	}
}

func hasReference(order contract.Order, wanted string) bool {
	return slices.ContainsFunc(order.Payments, func(p contract.OrderPayment) bool { return p.Reference == wanted }) ||
		slices.ContainsFunc(order.Refunds, func(r contract.OrderRefund) bool { return r.Reference == wanted }) ||
		slices.ContainsFunc(order.Shipments, func(s contract.OrderShipment) bool { return s.TrackingNumber == wanted })
}

// answer is what a Query must give, worked out from the log alone.
func answer(log []contract.Order, q Query) (orders []string) {
	latest := map[string]int{}
	for i, order := range log[:q.At.Sequence] {
		latest[order.ID] = i
	}
	within := func(t contract.Time, from, before *time.Time) bool {
		return (from == nil || !t.Before(*from)) && (before == nil || t.Before(*before))
	}
	indexes := slices.Sorted(maps.Values(latest))
	if q.Sort == ByCreation {
		slices.SortFunc(indexes, func(a, b int) int {
			return cmp.Or(log[a].CreatedAt.Compare(log[b].CreatedAt.Time), cmp.Compare(log[a].ID, log[b].ID))
		})
	}
	for _, i := range indexes {
		o := log[i]
		matches := (q.Statuses == nil || slices.Contains(q.Statuses, o.Status)) && (q.CustomerID == "" || q.CustomerID == o.CustomerID) &&
			(q.Email == "" || strings.EqualFold(q.Email, o.Email)) && (q.Reference == "" || hasReference(o, q.Reference))
		if q.PaidFrom != nil || q.PaidBefore != nil {
			matches = matches && !o.PaidAt.IsZero() && within(o.PaidAt, q.PaidFrom, q.PaidBefore)
		}
		if q.SKU != "" {
			matches = matches && slices.ContainsFunc(o.Items, func(item contract.Item) bool { return item.SKU == q.SKU })
		}
		ofKind := o.Deleted && q.Kinds != Live || !o.Deleted && q.Kinds != Deleted && matches
		if ofKind && (q.IDs == nil || slices.Contains(q.IDs, o.ID)) &&
			within(o.CreatedAt, q.CreatedFrom, q.CreatedBefore) && within(o.UpdatedAt, q.UpdatedSince, q.UpdatedBefore) {
			orders = append(orders, fmt.Sprint(o.ID, ":", o.Version))
		}
	}
	if q.Descending {
		slices.Reverse(orders)
	}
	return orders
}

func names(versions []codec.Version) (orders []string) {
	for _, version := range versions {
		orders = append(orders, fmt.Sprint(string(version.ID()), ":", version.Number()))
	}
	return orders
}

func randomQuery(random *rand.Rand, head orderstore.Head, log []contract.Order) Query {
	q := Query{
		Tenant: head.Tenant, Kinds: Kinds(random.IntN(3)), Sort: Sort(random.IntN(3)), Descending: random.IntN(2) == 0,
		At: &orderstore.Position{
			Epoch: head.Epoch.ID, Sequence: min(random.Int64N(head.Sequence*4/3), head.Sequence), Tag: orderstore.AnyTag,
		},
	}
	some := func() contract.Order { return log[random.IntN(len(log))] }
	for _, narrow := range []func(){
		func() { q.Statuses = contract.Statuses[random.IntN(2):2] },
		func() { q.CustomerID = "1" },
		func() { q.Email = emails[random.IntN(len(emails))] },
		func() { q.Reference = references[random.IntN(len(references))] },
		func() { q.SKU = "1" },
		func() { q.PaidFrom = new(day.AddDate(0, 0, 1)) },
		func() { q.PaidBefore = new(day.AddDate(0, 0, 3)) },
		func() { q.IDs = []string{some().ID, some().ID, some().ID, some().ID} },
		func() { q.CreatedFrom = new(some().CreatedAt.Time) },
		func() { q.CreatedBefore = new(some().CreatedAt.Time) },
		func() { q.UpdatedSince = new(some().UpdatedAt.Time) },
		func() { q.UpdatedBefore = new(some().UpdatedAt.Time) },
	} {
		if random.IntN(8) == 0 {
			narrow()
		}
	}
	return q
}

func checkWalk(t *testing.T, store *testStore, q Query, limit int, want []string) {
	t.Helper()
	var got []string
	for more := true; more; {
		listing, err := store.List(t.Context(), q, limit)
		must(t, err)
		more = listing.More
		if len(listing.Versions) == 0 && (more || got != nil) {
			t.Fatalf("%+v gave an empty page", q)
		}
		got = append(got, names(listing.Versions)...)
		if more {
			q.After = KeyOf(listing.Versions[len(listing.Versions)-1])
		}
	}
	if !slices.Equal(got, want) {
		t.Fatalf("%+v at %d gave\n%v, want\n%v", q, q.At.Sequence, got, want)
	}
}

func TestEveryReadAgreesWithTheLogOfAcknowledgedWrites(t *testing.T) {
	store := openStore(t)
	var neighbour sync.WaitGroup
	neighbour.Go(func() { churn(t, store, "shop-2") })
	log := churn(t, store, "shop")
	neighbour.Wait()
	head, err := store.Head(t.Context(), "shop")
	must(t, err)
	if head.Sequence != int64(len(log)) {
		t.Fatalf("%d writes, head %+v", len(log), head)
	}

	var digest contract.Digest
	feed := changes.NewReader(store.Store, slog.Default())
	for at := head.PositionOf(head.Floor); at.Sequence < head.Sequence; {
		batch, err := feed.Read(t.Context(), new(changes.Memory), "shop", at, 17)
		must(t, err)
		for _, rendered := range batch.Events {
			var event contract.Event
			must(t, json.Unmarshal(rendered.JSON, &event))
			got, err := event.Order()
			must(t, err)
			want := log[at.Sequence]
			if want.Version > 1 {
				digest -= contract.OrderDigest(want.ID, want.Version-1)
			}
			if !want.Deleted {
				digest += contract.OrderDigest(want.ID, want.Version)
			}
			if got.ID != want.ID || got.Version != want.Version || event.Digest != digest ||
				got.UpdatedAt.Before(log[max(at.Sequence-1, 0)].UpdatedAt.Time) {
				t.Fatalf("change %d is %+v, want %+v", at.Sequence+1, got, want)
			}
			at.Sequence++
		}
		at = batch.End()
	}

	random := rand.New(rand.NewPCG(2, 0))
	for range 300 {
		q := randomQuery(random, head, log)
		want := answer(log, q)
		if count, err := store.Count(t.Context(), q); err != nil || count != int64(len(want)) {
			t.Fatalf("%+v counts %d, want %d: %v", q, count, len(want), err)
		}
		// Which index wins a race must not matter.
		for _, via := range []Sort{ByCreation, ByUpdate} {
			count, countErr := store.countVia(t.Context(), q, via)
			listing, err := store.listVia(t.Context(), q, via, 25, nil)
			must(t, cmp.Or(countErr, err))
			if first := names(listing.Versions); count != int64(len(want)) || !slices.Equal(first, want[:min(len(want), 25)]) {
				t.Fatalf("%+v via %d counts %d and begins\n%v, want\n%v", q, via, count, first, want)
			}
		}
		checkWalk(t, store, q, 1+random.IntN(40), want)
	}
}

func TestARangeOfTimeHasAllOrdersButThoseOutsideIt(t *testing.T) {
	store := openStore(t)
	log := churn(t, store, "shop")
	head, err := store.Head(t.Context(), "shop")
	must(t, err)
	random := rand.New(rand.NewPCG(3, 0))
	for checked := 0; checked < 60; {
		q := randomQuery(random, head, log)
		outside := q.outsideRange()
		if len(outside) == 0 {
			continue
		}
		checked++
		want := len(answer(log, q))
		if q.At.Sequence == head.Sequence {
			q.At = nil
		}
		if count, err := store.countAllBut(t.Context(), q, outside); err != nil || count != int64(want) {
			t.Fatalf("%+v counts %d, want %d: %v", q, count, want, err)
		}
	}
}

func TestAWriteThatCannotCommitFailsAlone(t *testing.T) {
	store := openStore(t)
	var writers sync.WaitGroup
	for i := range 30 {
		writers.Go(func() {
			apply := func(tx *commit.Tx) (idempotency.Response, error) {
				_, err := tx.Create(contract.Order{CreatedAt: tx.Now()}, commit.Arrival{})
				if i == 15 {
					panic("a fault in one write")
				}
				return idempotency.Response{}, err
			}
			_, err := store.Commit(t.Context(), commit.Write{Tenant: fmt.Sprint("shop", i%2), Apply: apply})
			if (err != nil) != (i == 15) {
				t.Errorf("write %d: %v", i, err)
			}
		})
	}
	writers.Wait()
	if head, err := store.Head(t.Context(), "shop1"); err != nil || head.Count != 14 || head.Sequence != 14 {
		t.Fatalf("head %+v, error %v", head, err)
	}
}
