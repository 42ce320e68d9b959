package orders_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

const update = `"onExisting":"update",`

// sendBatch returns each order's result. members ends in a comma, unless it is empty.
func sendBatch(c *apptest.Caller, members string, orders ...string) []contract.BatchResult {
	body := `{` + members + `"orders":[` + strings.Join(orders, ",") + `]}`
	return apptest.Decode[contract.BatchResponse](c.Do("POST", "/v1/order-batches", body).Want(200)).Results
}

// wantResults compares statuses, with a + for an update.
func wantResults(t *testing.T, results []contract.BatchResult, want string) {
	t.Helper()
	var got []string
	for _, result := range results {
		got = append(got, fmt.Sprint(result.Status)+map[bool]string{true: "+"}[result.Updated])
	}
	if strings.Join(got, " ") != want {
		t.Fatalf("the results are %v, not %s: %+v", got, want, results[len(results)-1].Error)
	}
}

func stored(c *apptest.Caller, id string) contract.Order {
	return apptest.Decode[contract.Order](c.Get("/v1/orders/" + id).Want(200))
}

func TestAnUpdateReplacesAnOrderWhole(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	const name = `"externalId":"e","createdAt":"2020-01-01"`
	id := c.Create(name, `"note":"old"`, `"paidAt":"2020-01-02"`, `"shippedAt":"2020-01-03"`).ID
	partPaid := apptest.OrderJSON(name, `"payments":[{"amount":"0.01"}]`)
	wantResults(t, sendBatch(c, "", partPaid), "409")

	results := sendBatch(c, update, partPaid, apptest.OrderJSON(`"externalId":"new"`))
	wantResults(t, results, "200+ 201")
	order := stored(c, id)
	if results[0].ID != id || order.Version != 2 || order.Status != contract.StatusPending || order.Note != "" ||
		!order.ShippedAt.IsZero() || len(order.Payments) != 1 {
		t.Fatalf("the order is %+v", order)
	}

	// The times that the server chose stay, so these differ in nothing.
	wantResults(t, sendBatch(c, update, partPaid, apptest.OrderJSON(`"externalId":"new"`)), "200 200")
	wantResults(t, sendBatch(c, update, strings.Replace(partPaid, "2020-01-01", "2019-12-31", 1), `{"externalId":"e"}`), "422 422")
	if head := c.Head(); head.Sequence != 3 || head.Count != 2 {
		t.Fatalf("the head is %+v", head)
	}
	wantResults(t, sendBatch(c, update, apptest.OrderJSON(`"id":"`+id+`"`, `"note":"by id"`)), "200+")
	wantResults(t, sendBatch(c.Caller("another"), update, apptest.OrderJSON(`"id":"`+id+`"`), partPaid), "201 201")
}

func TestADryRunGivesTheResultsAndWritesNothing(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	c.Create(`"externalId":"e"`)
	before := c.Head()
	orders := []string{apptest.OrderJSON(`"externalId":"e"`, `"note":"n"`), apptest.OrderJSON(`"externalId":"f"`),
		apptest.OrderJSON(`"externalId":"f"`), `{}`}
	results := sendBatch(c, `"dryRun":true,`, orders...)
	wantResults(t, results, "409 201 409 422")
	wantResults(t, sendBatch(c, `"dryRun":true,`+update, orders...), "200+ 201 200 422")
	wantResults(t, sendBatch(c.Caller("new"), `"dryRun":true,`, orders[0]), "201")
	if after := c.Head(); after.Sequence != before.Sequence || results[1].ID != "" {
		t.Fatalf("the head is %+v, and the new order's id %q", after, results[1].ID)
	}
	wantResults(t, sendBatch(c, update, orders...), "200+ 201 200 422")
}

func TestAFingerprintLeavesItsOrderAloneWhateverHappenedToIt(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	c.Create(`"externalId":"adopted"`)
	var orders []string
	for _, name := range []string{"edited", "renamed", "deleted", "adopted"} {
		orders = append(orders, apptest.OrderJSON(`"externalId":"`+name+`"`))
	}
	const first, second = `"fingerprints":["1","1","1","1"],`, `"fingerprints":["2","2","2","2"],`
	results := sendBatch(c, first, orders...)
	wantResults(t, results, "201 201 201 200")
	c.Do("PATCH", "/v1/orders/"+results[0].ID, `{"note":"n"}`).Want(200)
	c.Do("PATCH", "/v1/orders/"+results[1].ID, `{"externalId":"other"}`).Want(200)
	c.Do("DELETE", "/v1/orders/"+results[1].ID, "").Want(204)
	c.Do("DELETE", "/v1/orders/"+results[2].ID, "").Want(204)
	c.Do("POST", "/v1/orders/"+results[3].ID+"/payment", "").Want(200)
	before := c.Head().Sequence

	for _, members := range []string{first, first + update} {
		for i, again := range sendBatch(c, members, orders...) {
			if again != (contract.BatchResult{Status: 200, ID: results[i].ID}) || c.Head().Sequence != before {
				t.Fatalf("with %s order %d got %+v", members, i, again)
			}
		}
	}
	wantResults(t, sendBatch(c, second, orders...), "409 201 201 409")
	wantResults(t, sendBatch(c, second+update, orders...), "200+ 200 200 200+")
	wantResults(t, sendBatch(c, `"fingerprints":["1",null],`, apptest.OrderJSON(), apptest.OrderJSON()), "422 201")
}

func TestASmallBatchThatNamesTooManyLargeOrdersReplacesSomeAndCanBeSentAgain(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	var large, small []string
	for i := range 72 {
		name := fmt.Sprintf(`"externalId":"%d"`, i)
		large = append(large, apptest.OrderJSON(name, `"note":"`+strings.Repeat("x", 500_000)+`"`))
		small = append(small, apptest.OrderJSON(name))
	}
	for some := range slices.Chunk(large, 24) {
		sendBatch(c, "", some...)
	}
	count := map[int]int{}
	for _, result := range sendBatch(c, update, small...) {
		count[result.Status]++
	}
	if count[413] == 0 || count[200]+count[413] != 72 {
		t.Fatalf("the results are %v", count)
	}
	sendBatch(c, update, small...)
	if head := c.Head(); head.Sequence != 144 || head.Count != 72 {
		t.Fatalf("the head is %+v", head)
	}
}
