package orders_test

import (
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

type page = contract.Page[contract.Order]

func list(c *apptest.Caller, query string) page {
	return apptest.Decode[page](c.Get("/v1/orders?" + query).Want(200))
}

func idsOf(orders []contract.Order) (ids []string) {
	for _, order := range orders {
		ids = append(ids, order.ID)
	}
	return ids
}

// walk follows a list to its end with the cursor and the limit alone, and returns its pages and their orders.
func walk(t *testing.T, c *apptest.Caller, query string, limit int) (pages []page, orders []contract.Order) {
	t.Helper()
	for {
		next := list(c, fmt.Sprintf("limit=%d&%s", limit, query))
		pages, orders = append(pages, next), append(orders, next.Items...)
		if next.Page.HasMore != (next.Page.NextCursor != nil) {
			t.Fatalf("page info is %+v", next.Page)
		}
		if !next.Page.HasMore {
			return pages, orders
		}
		query = "cursor=" + *next.Page.NextCursor
	}
}

func createBatch(c *apptest.Caller, count int, members ...string) (ids []string) {
	body := `{"orders":[` + strings.TrimSuffix(strings.Repeat(apptest.OrderJSON(members...)+",", count), ",") + `]}`
	for _, result := range apptest.Decode[contract.BatchResponse](c.Do("POST", "/v1/order-batches", body).Want(200)).Results {
		ids = append(ids, result.ID)
	}
	return ids
}

func TestAWalkHasNoEmptyLastPageAndMissesNoRow(t *testing.T) {
	t.Parallel()
	server := apptest.Start(t).Server
	for count, wantPages := range map[int]int{0: 1, 9: 1, 10: 1, 11: 2} {
		c := server.Caller(fmt.Sprint("shop", count))
		want := c.Seed(count)
		pages, orders := walk(t, c, "", 10)
		if len(pages) != wantPages || !slices.Equal(idsOf(orders), want) || pages[0].Page.PrevCursor != nil {
			t.Errorf("%d orders gave %d in %d pages", count, len(orders), len(pages))
		}
	}
}

func TestOrdersOfOneTimeAppearOnceForwardsAndBackwards(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	created := createBatch(c, 500, `"createdAt":"2020-05-05T05:05:05Z"`)
	for _, sort := range []string{"createdAt", "-createdAt", "updatedAt", "-updatedAt"} {
		want := slices.Clone(created)
		if sort[0] == '-' {
			slices.Reverse(want)
		}
		pages, orders := walk(t, c, "fields=createdAt&sort="+sort, 70)
		if !slices.Equal(idsOf(orders), want) {
			t.Fatalf("by %s: %d orders, or out of order", sort, len(orders))
		}
		back := pages[len(pages)-1]
		for i := len(pages) - 2; i >= 0; i-- {
			back = list(c, "limit=70&cursor="+*back.Page.PrevCursor)
			if !slices.Equal(idsOf(back.Items), idsOf(pages[i].Items)) || !back.Page.HasMore {
				t.Fatalf("by %s, page %d differs on the way back", sort, i)
			}
		}
		if back.Page.PrevCursor != nil || back.Items[0].Currency != "" {
			t.Errorf("by %s, the first page on the way back is %+v", sort, back.Page)
		}
	}
}

func TestAWalkSurvivesChangesBetweenItsPages(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	ids := c.Seed(6)
	live, snapshot := list(c, "limit=2"), list(c, "limit=2&consistency=snapshot&count=true")
	before := c.Head()
	added := c.Create()
	c.Do("PATCH", "/v1/orders/"+ids[3], `{"note":"changed"}`).Want(200)
	c.Do("DELETE", "/v1/orders/"+ids[1], "").Want(204)
	c.Do("DELETE", "/v1/orders/"+ids[4], "").Want(204)

	pages, rest := walk(t, c, "cursor="+*live.Page.NextCursor, 2)
	if !slices.Equal(idsOf(rest), []string{ids[2], ids[3], ids[5], added.ID}) || rest[1].Note != "changed" ||
		pages[1].FeedCursor != before.FeedCursor {
		t.Errorf("the live walk went on with %v", idsOf(rest))
	}
	_, missed := walk(t, c, "updatedSince="+pages[1].UpdatedAsOf, 50)
	if !slices.Equal(idsOf(missed[len(missed)-4:]), []string{added.ID, ids[3], ids[1], ids[4]}) {
		t.Errorf("polling after the walk gave %v", idsOf(missed))
	}
	pages, rest = walk(t, c, "count=true&cursor="+*snapshot.Page.NextCursor, 2)
	if !slices.Equal(idsOf(rest), ids[2:]) || rest[1].Version != 1 ||
		pages[1].FeedCursor != before.FeedCursor || *pages[0].Page.TotalCount != 6 {
		t.Errorf("the snapshot walk went on with %v", idsOf(rest))
	}
}

func TestTheWayBackFromAnEmptiedPageIsTheLastPage(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	ids := c.Seed(3)
	first := list(c, "limit=2")
	c.Do("DELETE", "/v1/orders/"+ids[2], "").Want(204)
	empty := list(c, "cursor="+*first.Page.NextCursor)
	back := list(c, "cursor="+*empty.Page.PrevCursor)
	if len(empty.Items) != 0 || !slices.Equal(idsOf(back.Items), ids[:2]) || back.Page.HasMore {
		t.Fatalf("went back to %+v", back)
	}
}

func TestACursorServesOnlyItsTenantAndQuery(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	createBatch(c, 3, `"customerId":"a/b c"`)
	cursor := *list(c, "limit=1&status=PENDING").Page.NextCursor
	for i := range cursor {
		altered := cursor[:i] + string("AB"[strings.Count(cursor[i:i+1], "A")]) + cursor[i+1:]
		c.Get("/v1/orders?cursor=" + altered).WantError(contract.CodeInvalidCursor)
	}
	for _, other := range []string{"status=PAID", "status=PENDING&sort=-createdAt", "customerId=x", "status=PENDING&includeDeleted=true"} {
		c.Get("/v1/orders?" + other + "&cursor=" + cursor).WantError(contract.CodeInvalidCursor)
	}
	c.Get("/v1/customers/x/orders?cursor=" + cursor).WantError(contract.CodeInvalidCursor)
	c.Get("/v1/orders?cursor=" + c.Head().FeedCursor).WantError(contract.CodeInvalidCursor)
	c.Caller("another").Get("/v1/orders?cursor=" + cursor).WantError(contract.CodeInvalidCursor)

	instance := c.At(c.Serve("orders"))
	for query, want := range map[string]int{
		"cursor=": 3, "cursor=" + cursor: 2, "limit=7&status=pending&sort=createdAt&cursor=" + cursor: 2,
	} {
		if got := list(instance, query); len(got.Items) != want {
			t.Errorf("%s gave %d orders", query, len(got.Items))
		}
	}
	path := "/v1/customers/" + url.PathEscape("a/b c") + "/orders"
	first := apptest.Decode[page](c.Get(path + "?limit=1").Want(200))
	if rest := apptest.Decode[page](c.Get(path + "?cursor=" + *first.Page.NextCursor).Want(200)); len(rest.Items) != 2 {
		t.Errorf("the customer's list went on with %d orders", len(rest.Items))
	}
}

func TestFiltersSelectAlikeHoweverTheyAreSpelled(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	a := c.Create(`"createdAt":"2020-03-01T23:59:59.999Z","status":"paid","customerId":"7"`).ID
	b := c.Create(`"createdAt":"2020-03-02T00:00:00Z","externalId":"E"`).ID
	d := c.Create(`"createdAt":"2020-03-02T23:59:59.999Z","status":"SHIPPED","customerId":"7"`).ID
	gone := c.Create(`"createdAt":"2020-03-03","customerId":"8"`).ID
	c.Do("DELETE", "/v1/orders/"+gone, "").Want(204)
	for query, want := range map[string][]string{
		"fromDate=2020-03-02T00:00:00.000Z":       {b, d},
		"fromDate=2020-03-02T01:00:00%2B01:00":    {b, d},
		"fromDate=2020-03-02T01:00:00+01:00":      {b, d},
		"fromDate=2020-03-02t00:00:00z":           {b, d},
		"fromDate=2020-03-02":                     {b, d},
		"toDate=2020-03-02T00:00:00Z":             {a},
		"toDate=2020-03-02":                       {a, b, d},
		"fromDate=0001-01-01&toDate=9999-12-31":   {a, b, d},
		"status=paid,Shipped":                     {a, d},
		"status=SHIPPED&status=PAID":              {a, d},
		"customerId=7&sort=-updatedAt":            {d, a},
		"customerId=7&status=PAID":                {a},
		"externalId=E":                            {b},
		"ids=" + d + "," + a + ",ord_0,x," + gone: {a, d},
		"ids=ord_":                                           nil,
		"status=PAID&includeDeleted=true":                    {a, gone},
		"updatedSince=2020-01-01&customerId=7":               {a, d, gone},
		"updatedSince=2020-01-01&includeDeleted=0":           {a, b, d},
		"updatedBefore=2020-01-01":                           nil,
		"page=2&limit=2":                                     {d},
		"page=2&limit=3&includeDeleted=true":                 {gone},
		"page=3&limit=2":                                     nil,
		"page=2&limit=1&sort=-updatedAt&status=paid,pending": {a},
	} {
		got := list(c, query+"&count=true")
		if !slices.Equal(idsOf(got.Items), want) || !strings.HasPrefix(query, "page") && *got.Page.TotalCount != int64(len(want)) {
			t.Errorf("%s gave %v of %d, want %v", query, idsOf(got.Items), *got.Page.TotalCount, want)
		}
	}
}

func TestEveryFaultyParameterIsNamed(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	for query, want := range map[string]string{
		"limit=1001&status=LOST&sort=total&fields=totl": "fields limit sort status",
		"limit=0&count=maybe&consistency=strong":        "consistency count limit",
		"fromDate=01/02/2024&toDate=2024-01-02T10:00":   "fromDate toDate",
		"fromDate=2024-01-03&toDate=2024-01-01":         "toDate",
		"customerId=&ids=":                              "customerId ids",
		"customerId=a&customerId=b":                     "customerId",
		"customerId=%ff":                                "customerId",
		"page=2&cursor=x":                               "page",
		"page=201":                                      "page",
	} {
		if got := faultyFields(c.Get("/v1/orders?" + query).WantError(contract.CodeInvalidParameter)); strings.Join(got, " ") != want {
			t.Errorf("%s named %v", query, got)
		}
	}
	failure := c.Get("/v1/orders?customer_id=1").WantError(contract.CodeInvalidParameter)
	if !strings.Contains(failure.Message, `"customerId"`) {
		t.Errorf("message is %q", failure.Message)
	}
	c.Get("/v1/order-digest?status=PAID").WantError(contract.CodeInvalidParameter)
}

func TestPagesOfLargeOrdersAreShortAndTheWalkIsWhole(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	note := `"note":"` + strings.Repeat("x", 500_000) + `"`
	want := append(createBatch(c, 20, note), createBatch(c, 20, note)...)
	c.Do("DELETE", "/v1/orders/"+want[39], "").Want(204)
	if pages, orders := walk(t, c, "includeDeleted=true&fields=total", 1000); !slices.Equal(idsOf(orders), want) || len(pages) < 4 {
		t.Fatalf("got %d orders in %d pages", len(orders), len(pages))
	}
	if got := list(c, "page=2&limit=12&fields=total"); !slices.Equal(idsOf(got.Items), want[12:24]) {
		t.Errorf("the second numbered page has %d orders", len(got.Items))
	}
	c.Get("/v1/orders?page=1&limit=39").WantError(contract.CodeInvalidParameter)
}

func TestAWalkThroughItemsStaysOnItsVersion(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	items := func(skus ...string) string {
		joined := strings.Join(skus, `","quantity":1,"unitPrice":5},{"sku":"`)
		return `{"currency":"JPY","items":[{"sku":"` + joined + `","quantity":1,"unitPrice":5}]}`
	}
	path := c.Do("POST", "/v1/orders", items("a", "b", "c")).Want(201).Header.Get("Location")
	get := func(query string) contract.Page[contract.Item] {
		return apptest.Decode[contract.Page[contract.Item]](c.Get(path + "/items?limit=2&count=true" + query).Want(200))
	}
	first := get("")
	c.Do("PUT", path, items("z")).Want(200)
	second := get("&cursor=" + *first.Page.NextCursor)
	back := get("&cursor=" + *second.Page.PrevCursor)
	if !reflect.DeepEqual(second.Items, []contract.Item{{SKU: "c", Quantity: 1, UnitPrice: "5"}}) || second.Page.HasMore ||
		*second.Page.TotalCount != 3 || !reflect.DeepEqual(back.Items, first.Items) {
		t.Fatalf("pages are %+v, %+v and %+v", first, second, back)
	}
}

func TestVersionsPageBothWays(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	path := "/v1/orders/" + c.Create().ID
	for i := range 4 {
		c.Do("PATCH", path, fmt.Sprintf(`{"note":"%d"}`, i)).Want(200)
	}
	var seen []int64
	get := func(cursor *string) contract.PageInfo {
		got := apptest.Decode[page](c.Get(path + "/versions?limit=2&cursor=" + *cursor).Want(200))
		for _, version := range got.Items {
			seen = append(seen, version.Version)
		}
		return got.Page
	}
	last := get(get(get(new("")).NextCursor).NextCursor)
	first := get(get(last.PrevCursor).PrevCursor)
	if !slices.Equal(seen, []int64{1, 2, 3, 4, 5, 3, 4, 1, 2}) || last.HasMore || first.PrevCursor != nil {
		t.Fatalf("saw %v", seen)
	}
}

func TestAWalkFromTheNewestChangeLosesNoOrderThatChangesMeanwhile(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	ids := c.Seed(6)
	current := list(c, "sort=-updatedAt&limit=2")
	got := idsOf(current.Items)
	c.Do(http.MethodPatch, "/v1/orders/"+ids[0], `{"note":"later"}`).Want(http.StatusOK)
	c.Do(http.MethodDelete, "/v1/orders/"+ids[1], "").Want(http.StatusNoContent)
	for current.Page.HasMore {
		current = list(c, "limit=2&cursor="+*current.Page.NextCursor)
		got = append(got, idsOf(current.Items)...)
	}
	slices.Reverse(got)
	if !slices.Equal(got, ids) {
		t.Fatalf("the walk gave %v, want %v", got, ids)
	}
}
