//go:build browser

package console_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

const orderNames = "tbody td:first-child"

func TestTheListKeepsItsPageFiltersAndPlaceAndNoticesNewOrders(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	page := signedIn(t, c)
	page.sees("main", "No orders yet")
	c.Seed(80)
	page.sees(".heading", "80 orders in all")

	page.visit("#/orders?sort=createdAt")
	oldest := apptest.Decode[contract.Page[contract.Order]](c.Get("/v1/orders?limit=100").Want(http.StatusOK)).Items
	shows := func(orders []contract.Order) {
		t.Helper()
		var links []string
		for _, order := range orders {
			links = append(links, "#/orders/"+order.ID)
		}
		page.until(fmt.Sprintf(`[...document.querySelectorAll("tbody a")].map((link) => link.hash).join() === %q`,
			strings.Join(links, ",")))
	}
	shows(oldest[:25])
	page.press("Next")
	shows(oldest[25:50])
	page.until(`document.activeElement.textContent === "Next" && document.querySelector("tbody").getBoundingClientRect().top > 0`)
	page.press("Next")
	shows(oldest[50:75])
	page.back()
	shows(oldest[25:50])
	page.press(page.text(`document.querySelector("tbody tr:last-child a").textContent`))
	page.sees("main", oldest[49].ID)
	page.back()
	shows(oldest[25:50])
	page.until("scrollY > 0")
	page.press(page.text(`document.querySelector("tbody a").textContent`))
	page.sees("main", oldest[25].ID)
	page.do("reload", chromedp.Reload())
	page.press("← Orders")
	shows(oldest[25:50])
	page.fitsAPhone()

	page.visit("#/orders?status=paid,cancelled&sort=createdAt")
	shows(apptest.Decode[contract.Page[contract.Order]](c.Get("/v1/orders?status=PAID,CANCELLED&limit=25").Want(http.StatusOK)).Items)
	page.visit("#/orders?status=paid")
	page.until(`document.querySelector("[name=status]").value === "PAID"`)
	page.visit("#/orders?fromDate=2024-02-01&toDate=2024-01-01")
	page.sees("[role=alert]", "The last day is before the first day.")
}

func TestOneSearchFindsAnOrderByAnyOfItsNames(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	long := strings.Repeat("1234567890", 20)
	first := c.Create(`"externalId":"#1001"`, `"customerId":"c7"`, `"email":"Ada@example.com"`)
	post(c, first, "/payments", `{"amount":"5.10","reference":"ch_1"}`)
	post(c, first, "/shipments", `{"trackingNumber":"0034"}`)
	c.Create(`"externalId":"`+long+`"`, `"customerId":"1001"`)
	gone := c.Create(`"externalId":"gone"`, `"customerId":"other"`)
	c.Do(http.MethodDelete, "/v1/orders/"+gone.ID, "").Want(http.StatusNoContent)
	page := signedIn(t, c)

	for _, text := range []string{"#1001", first.ID, "c7", "ada@EXAMPLE.com", "ch_1", " 0034 "} {
		page.enter("q", text)
		page.lists(orderNames, "#1001")
		page.enter("q", "nothing")
		page.sees("main", "Nothing matches")
	}
	page.enter("q", "1001")
	page.lists(orderNames, long, "#1001")
	page.fitsAPhone()
	page.enter("q", gone.ID)
	page.lists(orderNames, "gone")
	page.visit("#/orders?q=0034&status=CANCELLED")
	page.press("An order outside these filters matches. Search without them.")
	page.lists(orderNames, "#1001")
	page.enter("q", "gone")
	page.press("A deleted order matches. Show it.")
	page.lists(orderNames, "gone")

	page.press("Clear the filters")
	page.lists(orderNames, long, "#1001")
	page.tick("Deleted too")
	page.lists(orderNames, "gone", long, "#1001")
	page.enter("customerId", "c7")
	page.lists(orderNames, "#1001")
	page.sees(".remark", "A deleted order has no customer")
}

func TestTheFeedGoesOnAfterALostConnectionAndAVisitToAnOrder(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	proxy := proxyTo(t, c, func(*http.Response) {})
	page := open(t, proxy.URL+"/console#key="+c.Key)
	page.press("Feed")
	page.sees("h1", "Live")
	order := c.Create(`"externalId":"first"`)
	// A click that opens another tab leaves the focus on the link.
	page.focus("first")
	c.Create(`"externalId":"second"`)
	page.lists(orderNames, "second", "first")
	page.press("first")
	page.sees("h1", "Order first")
	c.Create(`"externalId":"meanwhile"`)
	page.back()
	page.lists(orderNames, "meanwhile", "second", "first")

	c.Seed(500)
	page.sees("tbody tr:first-child td:last-child", "503")
	proxy.CloseClientConnections()
	c.Do(http.MethodDelete, "/v1/orders/"+order.ID, "").Want(http.StatusNoContent)
	page.sees("tbody tr:first-child", "Deleted")
	page.sees(".figures", "Received\n504")
	page.sees(".figures", c.Head().Digest.String())
	page.until(`document.querySelectorAll("tbody tr").length === 100 &&
		[...document.querySelectorAll(".bars i")].some((bar) => bar.offsetHeight > 0)`)
	page.press("Pause")
	page.sees("h1", "Paused")
	page.fitsAPhone()
}
