// These tests follow an erasure through every service and store.
package erasure_test

import (
	"crypto/rand"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

func TestMain(m *testing.M) { apptest.Main(m) }

// newName is in lower case, so that it is also found where an email address is folded.
func newName() string { return "zq" + strings.ToLower(rand.Text()[:14]) }

func emailOf(name string) string { return name + "@example.com" }

// orderOf has the name in every personal field. It walks the order's definition, so a new field is planted too.
func orderOf(name string) contract.Order {
	order := contract.Order{
		Currency:        "EUR",
		Items:           []contract.Item{{SKU: "A", Quantity: 2, UnitPrice: "10.00"}},
		ShippingAddress: contract.Address{Country: "DE"},
		Payments:        []contract.OrderPayment{{Amount: "20.00", Reference: "ch_1"}},
		Shipments:       []contract.OrderShipment{{Carrier: "DHL"}},
		Refunds:         []contract.OrderRefund{{Amount: "1.00"}},
	}
	schema.Of(&order).Walk(func(field *schema.Field, record schema.Record) {
		if field.Personal && field.Kind == schema.Map {
			*field.Map(record) = map[string]string{name: name}
		} else if field.Personal {
			*field.Text(record) = name
		}
	})
	order.Email = emailOf(name)
	return order
}

func marshal[Value any](t *testing.T, value Value) string {
	t.Helper()
	text, err := json.Marshal(value)
	apptest.Must(t, err)
	return string(text)
}

func create(t *testing.T, c *apptest.Caller, name string) contract.Order {
	t.Helper()
	created, err := c.SDK.CreateOrder(t.Context(), orderOf(name))
	apptest.Must(t, err)
	return created
}

func patch(c *apptest.Caller, id, body string) {
	c.Do(http.MethodPatch, "/v1/orders/"+id, body).Want(http.StatusOK)
}

func remove(c *apptest.Caller, path string) {
	c.Do(http.MethodDelete, path, "").Want(http.StatusNoContent)
}

func begin(t *testing.T, c *apptest.Caller, request contract.ErasureRequest) string {
	t.Helper()
	accepted, err := c.SDK.CreateErasure(t.Context(), request)
	apptest.Must(t, err)
	return accepted.ID
}

func await(t *testing.T, c *apptest.Caller, id, what string, holds func(contract.Erasure) bool) (erasure contract.Erasure) {
	t.Helper()
	reached := false
	defer func() {
		if !reached {
			t.Logf("the erasure is %+v", erasure)
		}
	}()
	teststack.Eventually(t, what, func() bool {
		erasure = apptest.Decode[contract.Erasure](c.Get("/v1/erasures/" + id).Want(http.StatusOK))
		reached = holds(erasure)
		return reached
	})
	return erasure
}

func awaitCompleted(t *testing.T, c *apptest.Caller, id string) contract.Erasure {
	t.Helper()
	return await(t, c, id, "the erasure's end", func(e contract.Erasure) bool { return e.Status == contract.ErasureCompleted })
}

// awaitReason waits until the first place that is left has a reason with the words.
func awaitReason(t *testing.T, c *apptest.Caller, id string, place contract.ErasurePlace, words string) contract.Erasure {
	t.Helper()
	return await(t, c, id, "a wait for "+words, func(e contract.Erasure) bool {
		if e.Status == contract.ErasureCompleted {
			t.Fatalf("the erasure was completed without a wait for %s", place)
		}
		return e.WaitingFor[0].Place == place && strings.Contains(e.WaitingFor[0].Reason, words)
	})
}

func erase(t *testing.T, c *apptest.Caller, request contract.ErasureRequest) contract.Erasure {
	t.Helper()
	return awaitCompleted(t, c, begin(t, c, request))
}

func export(t *testing.T, c *apptest.Caller, request contract.ExportRequest) contract.Export {
	t.Helper()
	started, err := c.SDK.CreateExport(t.Context(), request)
	apptest.Must(t, err)
	return awaitExport(t, c, started.ID)
}

func awaitExport(t *testing.T, c *apptest.Caller, id string) contract.Export {
	t.Helper()
	ended, err := c.SDK.WaitExport(t.Context(), id)
	apptest.Must(t, err)
	if ended.Status != contract.ExportCompleted {
		t.Fatalf("the export ended as %s: %+v", ended.Status, ended.Error)
	}
	return ended
}

func events(t *testing.T, c *apptest.Caller) (all []contract.Event) {
	t.Helper()
	for event, err := range c.SDK.Changes(t.Context(), client.FeedQuery{}) {
		apptest.Must(t, err)
		all = append(all, event)
	}
	return all
}

// checkBooks replays the whole feed, which must have no gap and lead to both of the server's digests.
func checkBooks(t *testing.T, c *apptest.Caller) {
	t.Helper()
	live := map[string]contract.Event{}
	all := events(t, c)
	for i, event := range all {
		if int(event.Sequence) != i+1 {
			t.Fatalf("event %d has sequence %d", i+1, event.Sequence)
		}
		live[event.Subject] = event
		if event.Type == contract.EventOrderDeleted {
			delete(live, event.Subject)
		}
	}
	got := contract.HeadState{Sequence: int64(len(all)), FeedCursor: all[len(all)-1].Cursor}
	for id, event := range live {
		order, err := event.Order()
		apptest.Must(t, err)
		got.Count++
		got.Digest += contract.OrderDigest(id, order.Version)
		got.ContentDigest += contract.ContentDigest(event.Data)
	}
	if want := c.Head(); got != want {
		t.Errorf("the feed leads to %+v, and the server has %+v", got, want)
	}
}

func openStore(t *testing.T, d *apptest.Deployment) *orderstore.Store {
	t.Helper()
	store, err := orderstore.Open(t.Context(), d.DB())
	apptest.Must(t, err)
	return store
}

func wantPlaces(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("the name is in %q, want %q", got, want)
	}
}
