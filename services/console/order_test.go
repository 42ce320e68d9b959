//go:build browser

package console_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/api/apikeys"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func TestAnOrderIsPaidShippedAndRefundedInPartsAndItsTimelineSaysByWhom(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	order := apptest.Decode[contract.Order](c.Do(http.MethodPost, "/v1/orders", `{"externalId":"1001","currency":"EUR",
		"items":[{"name":"Lantern","quantity":2,"unitPrice":10,"discount":2,"tax":3.42}],
		"charges":[{"type":"SHIPPING","name":"Express","amount":5,"tax":0.95}]}`).Want(http.StatusCreated))
	key, err := apikeys.New(c.DB()).CreateWith(t.Context(), apikeys.Options{Tenant: c.Tenant, Name: "Front desk"})
	apptest.Must(t, err)
	page := signedIn(t, apptest.Caller{Tenant: c.Tenant, Key: key}.At(c.Server))
	page.press("1001")
	page.lists(".sum", "Items20.00", "Discounts-2.00", "Shipping Express5.00", "Tax4.37",
		"Total27.37 EUR", "Paid0.00", "Still owed27.37 EUR")

	page.press("Record payment")
	page.enter("amount", "27,37")
	page.sees("dialog [role=alert]", "digits and a point")
	page.enter("amount", "30")
	page.sees("dialog [role=alert]", "The amount is 30.00, but only 27.37 is still owed.")
	page.fill("amount", "7.37")
	page.press("Record 7.37 EUR")
	page.sees("h1", "Partly paid")
	page.press("Mark paid")
	page.press("Ship")
	page.fill("line1", "1")
	page.fill("trackingNumber", "0034")
	page.fitsAPhone()
	page.press("Ship 1 of 2 items")
	page.sees("h1", "Partly shipped")
	page.confirm("Ship", "Ship all that is left")
	page.sees("h1", "Shipped")
	page.press("Refund")
	page.do("press Enter again", chromedp.KeyEvent("\r"))
	page.fill("line1", "1")
	page.fill("reason", "Broken")
	page.press("Refund 10.71 EUR")
	page.sees(".sum.result", "16.66 EUR")
	page.lists(".timeline strong",
		"Created", "Payment of 7.37 EUR", "Payment of 20.00 EUR", "Shipped 1 × Lantern", "Shipped 1 × Lantern", "Refund of 10.71 EUR")
	page.sees(".timeline li:last-child", "by Front desk")
	page.fitsAPhone()
	got := stored(c, order)
	if got.RefundedTotal != "10.71" || got.Refunds[0].Items[0].Quantity != 1 || got.Shipments[0].TrackingNumber != "0034" {
		t.Errorf("got %+v", got)
	}

	page.press("Version 3")
	page.sees("dialog tr", "Status\t\nPending\n\t\nPaid")
	page.choose("against", "Version 6")
	page.sees("dialog tr", "Refund 1, reason")
	page.press("Close")
	page.confirm("Delete", "Go back")
	page.confirm("Delete", "Delete order")
	page.sees(".notice", "This order was deleted")
	page.press("Version 1")
	page.sees("dialog", "Lantern")

	unsent := c.Create(`"status":"PAID"`)
	post(c, unsent, "/refunds", `{"amount":"1","items":[{"line":1,"quantity":1}]}`)
	page.visit("#/orders/" + unsent.ID)
	page.press("Ship")
	page.sees("dialog", "1 refunded")
}

func TestASecondClickInTheSamePlaceTakesNoSecondStep(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	page := signedIn(t, c)
	for _, width := range []int64{1280, 320} {
		page.do("set the width", chromedp.EmulateViewport(width, 900))
		order := c.Create()
		page.visit("#/orders/" + order.ID)
		page.sees("main", order.ID)
		for step, status := range [][2]string{{"Approve", "Approved"}, {"Mark paid", "Paid"}} {
			x, y := page.placeOf(status[0])
			page.do("click", chromedp.MouseClickXY(x, y))
			page.sees("h1", status[1])
			if under := page.text(fmt.Sprintf(`document.elementFromPoint(%f, %f).closest("button")?.textContent ?? ""`, x, y)); under != "" {
				t.Errorf("at %d pixels, %q took the place of %q", width, under, status[0])
			}
			page.do("click again", chromedp.MouseClickXY(x, y))
			if got := stored(c, order); got.Version != int64(step+2) {
				t.Errorf("got %+v", got)
			}
		}
	}
}

func TestAnActionMeetsAChangeADeletionASlowAnswerAndNoAnswer(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	changed, deleted, left := c.Create(`"status":"PAID"`), c.Create(), c.Create()
	var hold atomic.Bool
	held, release := make(chan struct{}), make(chan struct{})
	page := signedInThrough(t, c, func(response *http.Response) {
		if response.Request.Method == http.MethodPost && hold.Swap(false) {
			close(held)
			select {
			case <-release:
			case <-response.Request.Context().Done():
			}
		}
	})
	// askAbout opens a question, which keeps the order's version while the screen behind it follows the server.
	askAbout := func(order contract.Order, text string) {
		t.Helper()
		page.visit("#/orders/" + order.ID)
		page.sees("main", order.ID)
		page.press(text)
		page.sees("dialog", "Go back")
	}

	askAbout(changed, "Cancel order")
	page.sees("dialog", "This does not refund the 5.10 GBP")
	c.Do(http.MethodPatch, "/v1/orders/"+changed.ID, `{"note":"changed elsewhere"}`).Want(http.StatusOK)
	page.press("Cancel order")
	page.sees(".toast", "changed this order first, so nothing was done")
	page.sees(".prose", "changed elsewhere")

	askAbout(deleted, "Cancel order")
	c.Do(http.MethodDelete, "/v1/orders/"+deleted.ID, "").Want(http.StatusNoContent)
	page.press("Cancel order")
	page.sees(".toast", "deleted this order first")
	page.sees(".notice", "This order was deleted")
	page.until(`!document.querySelector(".steps")`)

	askAbout(left, "Cancel order")
	post(c, left, "/approval", "")
	hold.Store(true)
	page.press("Cancel order")
	<-held
	page.visit("#/orders/" + changed.ID)
	page.sees(".toast", "slow to answer")
	close(release)
	page.until(`document.querySelector(".toasts").textContent === ""`)
	page.visit("#/orders/" + left.ID)
	page.sees(".toast", "nothing was done")

	// The server records this refund, but its answer never comes. The test ends the console's deadline when it likes.
	held, release = make(chan struct{}), make(chan struct{})
	askAbout(changed, "Refund")
	page.text(`(window.deadline = new AbortController(), window.timeout = AbortSignal.timeout,
		AbortSignal.timeout = () => deadline.signal)`)
	hold.Store(true)
	page.enter("amount", "1")
	<-held
	page.text(`(AbortSignal.timeout = timeout, deadline.abort())`)
	page.sees("dialog [role=alert]", "did not answer in time")
	page.press("Refund 1.00 GBP")
	page.sees(".toast", "Recorded the refund")
	if got := stored(c, changed); got.RefundedTotal != "1.00" || got.Status != contract.StatusPaid {
		t.Errorf("got %+v", got)
	}
}

func TestMarkupInAnOrderStaysTextAndLargeAmountsStayExact(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	body, err := json.Marshal(contract.Order{
		ExternalID: markup, CustomerID: markup, Currency: "GBP", Note: markup, Metadata: map[string]string{markup: markup},
		ShippingAddress: contract.Address{Name: markup},
		Items:           []contract.Item{{SKU: markup, Name: markup, Quantity: -3, UnitPrice: "9007199254740993.01"}},
	})
	apptest.Must(t, err)
	c.Do(http.MethodPost, "/v1/orders", string(body)).Want(http.StatusCreated)
	page := signedIn(t, c)
	const nothingInjected = `!document.querySelector("img, b")`

	page.sees("td", markup)
	page.until(nothingInjected)
	page.press(markup)
	for _, place := range []string{"h1", "td code", "td div", "dt", "dd a", ".prose"} {
		page.sees(place, markup)
	}
	page.sees("td", "-27,021,597,764,222,979.03")
	page.fitsAPhone()
	page.press("Delete")
	page.sees("dialog h2", markup)
	page.until(nothingInjected)
	page.visit("#/feed?start=oldest")
	page.sees("tbody", markup)
	page.until(nothingInjected)
}

func TestACustomerIsErasedAfterAQuestionThatCountsTheOrders(t *testing.T) {
	t.Parallel()
	owner := apptest.Start(t)
	c := owner.Caller(owner.Tenant, contract.ScopeOrdersRead, contract.ScopeErasures)
	order, second := owner.Create(`"email":"ada@example.com"`), owner.Create(`"email":"ada@example.com"`)
	other := owner.Create(`"email":"b@example.com"`)
	page := signedIn(t, c)
	page.press("Erasures")
	page.enter("value", "nobody@example.com")
	page.sees("[role=alert]", "nothing to erase")

	page.visit("#/orders/" + order.ID)
	page.press("Erase personal data")
	page.tick("Every order with this email address")
	page.confirm("Continue", "Erase from 2 orders")
	page.sees("tbody", "Completed")
	page.fitsAPhone()
	page.visit("#/orders/" + second.ID)
	page.sees(".timeline", "Personal data erased")
	page.until(`!document.body.textContent.includes("ada@")`)
	if stored(c, other).Email == "" {
		t.Error("another customer was erased")
	}
}
