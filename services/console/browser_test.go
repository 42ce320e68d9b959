//go:build browser

package console_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/orderfeed/orderfeed/app"
	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

const markup = `<img src=x onerror=alert(1)><b>'&amp;"</b>`

func signedIn(t *testing.T, c *apptest.Caller) *tab {
	t.Helper()
	page := open(t, c.URL+"/console#key="+c.Key)
	page.sees(".tenant", c.Tenant)
	return page
}

// proxyTo stands between the browser and the server, and lets inspect see or change each answer.
func proxyTo(t *testing.T, c *apptest.Caller, inspect func(*http.Response)) *httptest.Server {
	target, err := url.Parse(c.URL)
	apptest.Must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorLog = log.New(t.Output(), "", 0)
	proxy.ModifyResponse = func(response *http.Response) error {
		inspect(response)
		return nil
	}
	server := httptest.NewServer(proxy)
	t.Cleanup(server.Close)
	return server
}

func TestAUserPagesExportsDownloadsAndRedelivers(t *testing.T) {
	deployment := apptest.NewDeployment(t)
	deployment.Config.Export.PartOrders = 20
	deployment.Config.Notify.RetrySchedule = []time.Duration{time.Millisecond}
	c := deployment.Serve(app.All).Caller("shop")
	c.Seed(60)
	var mended atomic.Bool
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if !mended.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer receiver.Close()
	page := signedIn(t, c)

	newest := apptest.Decode[contract.Page[contract.Order]](c.Get("/v1/orders?sort=-createdAt&limit=100").Want(http.StatusOK)).Items
	shows := func(orders []contract.Order) {
		t.Helper()
		var links []string
		for _, order := range orders {
			links = append(links, "#/orders/"+order.ID)
		}
		const shown = `[...document.querySelectorAll("tbody a")].map((link) => link.hash).join()`
		page.until(fmt.Sprintf("%s === %q", shown, strings.Join(links, ",")))
	}
	shows(newest[:25])
	page.press("Next")
	shows(newest[25:50])
	page.until(`document.activeElement.textContent === "Next"`)
	page.press("Next")
	shows(newest[50:])
	page.press("Previous")
	shows(newest[25:50])
	page.press(page.text(`document.querySelector("tbody a").textContent`))
	page.sees("main", newest[25].ID)
	page.press("← Orders")
	shows(newest[25:50])
	page.fitsAPhone()

	page.press("Webhooks")
	page.sees("main", "No endpoints yet")
	page.enter("url", receiver.URL)
	page.sees("dialog", "whsec_")
	page.press("Close")
	page.sees("tbody", receiver.URL)
	page.fitsAPhone()

	page.press("Exports")
	page.press("Start export")
	page.sees("h1", "Completed")
	page.sees(".notice", "Provably whole")
	job := apptest.Decode[contract.Page[contract.Export]](c.Get("/v1/exports").Want(http.StatusOK)).Items[0]
	page.until(fmt.Sprintf(`document.querySelectorAll(".map .ready").length === %d &&
		document.querySelector("progress").position === 1`, len(job.Parts)))
	page.sees("pre", "read_json(['http://")
	page.fitsAPhone()
	part := job.Parts[1]
	page.press(part.File)
	page.eventually("the part's bytes", func() bool {
		saved, _ := os.ReadFile(filepath.Join(page.downloads, part.File))
		return fmt.Sprintf("%x", sha256.Sum256(saved)) == part.SHA256
	})

	page.press("See deliveries")
	page.sees("tbody", "Failed")
	page.fitsAPhone()
	page.press(page.text(`document.querySelector("tbody a").textContent`))
	page.sees("h2", "2 attempts")
	page.sees("tbody", "HTTP 503")
	mended.Store(true)
	page.press("Redeliver")
	page.sees("h1", "Delivered")
	page.sees("h2", "3 attempts")
	page.fitsAPhone()

	page.visit("#/exports/" + job.ID)
	page.confirm("Delete", "Delete export")
	page.sees("main", "No exports yet")
}

func TestCSVTextIsEscapedUnlessTheUserAsksForItExact(t *testing.T) {
	c := apptest.Start(t)
	c.Create(`"note":"=1+1"`)
	page := signedIn(t, c)
	// download exports CSV with the form as it stands, and returns the file.
	download := func() string {
		t.Helper()
		page.choose("format", "CSV")
		page.choose("compression", "None")
		page.press("Start export")
		page.sees("h1", "Completed")
		path := filepath.Join(page.downloads, "orders-00000.csv")
		page.press(filepath.Base(path))
		var saved []byte
		page.eventually("the file", func() bool {
			saved, _ = os.ReadFile(path)
			return strings.Contains(string(saved), "=1+1")
		})
		apptest.Must(t, os.Remove(path))
		return string(saved)
	}

	page.press("Exports")
	if file := download(); !strings.Contains(file, ",'=1+1,") {
		t.Errorf("by default the formula is not escaped:\n%s", file)
	}
	page.sees("main", "This CSV is escaped for spreadsheets")
	page.until(`!document.querySelector("pre")`)

	page.press("Exports")
	page.choose("text", "Exact, for programs")
	if file := download(); !strings.Contains(file, ",=1+1,") {
		t.Errorf("exact text was changed:\n%s", file)
	}
	page.sees("pre", "read_csv(")
}

func TestAnEndpointCanBePingedRotatedDisabledAndDeleted(t *testing.T) {
	deployment := apptest.NewDeployment(t)
	deployment.Config.Notify.RetrySchedule = []time.Duration{time.Millisecond}
	c := deployment.Serve(app.All).Caller("shop", contract.ScopeWebhooks)
	receiver := httptest.NewServer(http.NotFoundHandler())
	defer receiver.Close()
	c.Do(http.MethodPost, "/v1/webhook-endpoints", fmt.Sprintf(`{"url":%q}`, receiver.URL)).Want(http.StatusCreated)
	page := signedIn(t, c)

	page.press("Ping")
	page.sees("h1", "Failed")
	page.press("Deliveries")
	page.confirm("Redeliver all failed", "Redeliver all")
	page.sees(".toast", "Queued 1 delivery again")

	page.press("Webhooks")
	page.confirm("Rotate secret", "Rotate")
	page.sees("dialog", "whsec_")
	page.press("Close")
	page.press("Show callback secret")
	page.sees("dialog", apptest.Decode[contract.CallbackSecret](c.Get("/v1/callback-secret").Want(http.StatusOK)).Secret)
	page.press("Close")
	page.confirm("Delete", "Go back")
	page.press("Disable")
	page.sees("tbody", "Disabled")
	page.confirm("Delete", "Delete endpoint")
	page.sees("main", "No endpoints yet")
}

func TestMarkupInAnOrderStaysTextAndItsStateChangesFollowItsVersion(t *testing.T) {
	c := apptest.Start(t)
	c.Create()
	body, err := json.Marshal(contract.Order{
		ExternalID: markup, CustomerID: markup, Currency: "GBP", Note: markup, Metadata: map[string]string{markup: markup},
		ShippingAddress: contract.Address{Name: markup},
		Items:           []contract.Item{{SKU: markup, Name: markup, Quantity: -3, UnitPrice: "9007199254740993.01"}},
	})
	apptest.Must(t, err)
	order := apptest.Decode[contract.Order](c.Do(http.MethodPost, "/v1/orders", string(body)).Want(http.StatusCreated))
	page := signedIn(t, c)
	const nothingInjected = `!document.querySelector("img, b")`

	page.enter("customerId", markup)
	page.until(`document.querySelectorAll("tbody tr").length === 1 && ` + nothingInjected)
	page.press(markup)
	for _, place := range []string{"h1", "td code", "td div", "dt", "dd a", ".prose"} {
		page.sees(place, markup)
	}
	page.sees("td", "-27,021,597,764,222,979.03")
	page.until(nothingInjected)
	page.fitsAPhone()

	const offered = `[...document.querySelectorAll(".heading button")].map((button) => button.textContent).join() === `
	page.until(offered + `"Approve,Mark paid,Cancel order"`)
	c.Do(http.MethodPatch, "/v1/orders/"+order.ID, `{"note":"changed elsewhere"}`).Want(http.StatusOK)
	page.press("Approve")
	page.sees(".toast", "nothing was done")
	page.sees(".prose", "changed elsewhere")
	page.sees("h1", "Pending")
	page.press("Approve")
	page.press("Ship")
	page.until(offered + `"Mark paid,Mark delivered"`)
	page.press("Mark paid")
	page.until(offered + `"Mark delivered"`)

	page.visit("#/feed?start=oldest")
	page.sees("tbody", markup)
	page.until(nothingInjected)
}

func TestAnOrderShowsWhatLeadsToItsTotalAndKeepsItsFieldsThroughAChange(t *testing.T) {
	c := apptest.Start(t)
	order := apptest.Decode[contract.Order](c.Do(http.MethodPost, "/v1/orders", `{"currency":"EUR","email":"a@example.com",
		"items":[{"name":"Lantern","quantity":2,"unitPrice":10,"discount":2}],"charges":[{"type":"SHIPPING","amount":5,"tax":1}]}`).
		Want(http.StatusCreated))
	page := signedIn(t, c)
	page.visit("#/orders/" + order.ID)
	page.sees("td", "Lantern")
	page.until(`[...document.querySelectorAll(".sum")].map((line) => line.textContent).join() ===
		"Less discounts2.00,Shipping5.00,Tax1.00,Total24.00 EUR" && !document.body.innerText.includes("undefined")`)
	page.press("Approve")
	page.sees("h1", "Approved")
	approved, err := c.SDK.GetOrder(t.Context(), order.ID)
	if err != nil || approved.Email != order.Email || len(approved.Charges) != 1 || approved.Total != "24.00" {
		t.Errorf("got %+v, %v", approved, err)
	}
}

func TestTheTailResumesMarksTombstonesAndKeepsFewRows(t *testing.T) {
	c := apptest.Start(t)
	proxy := proxyTo(t, c, func(*http.Response) {})
	page := open(t, proxy.URL+"/console#key="+c.Key)
	page.press("Feed")
	page.sees("h1", "Live")
	ids := c.Seed(500)
	page.sees("tbody tr:first-child td:first-child", "500")
	proxy.CloseClientConnections()
	c.Do(http.MethodDelete, "/v1/orders/"+ids[0], "").Want(http.StatusNoContent)
	page.sees("tbody tr:first-child", "Tombstone")
	page.sees(".figures", "Received\n501")
	page.sees(".figures", c.Head().Digest.String())
	page.until(`document.querySelectorAll("tbody tr").length === 100 &&
		[...document.querySelectorAll(".bars i")].some((bar) => bar.offsetHeight > 0)`)
	page.fitsAPhone()
	page.visit("#/orders/" + ids[0])
	page.sees(".notice", "This order was deleted")
}

func TestAWriteWhoseAnswerWasLostIsNotDoneTwiceAndAnExportCanBeCancelled(t *testing.T) {
	deployment := apptest.NewDeployment(t)
	// Thousands of parts, one at a time, keep the export running until it is cancelled.
	deployment.Config.Export.PartOrders = 1
	deployment.Config.Export.Workers = 1
	c := deployment.Serve(app.All).Caller("shop")
	c.Seed(5000)
	var lost atomic.Bool
	proxy := proxyTo(t, c, func(response *http.Response) {
		if response.Request.Method == http.MethodPost && !lost.Swap(true) {
			response.StatusCode = http.StatusBadGateway
		}
	})
	page := open(t, proxy.URL+"/console#key="+c.Key)
	page.press("Exports")
	page.press("Start export")
	page.sees("[role=alert]", "502")
	page.press("Start export")
	page.until(`document.querySelector(".map .ready") && document.querySelector(".map .pending")`)
	page.confirm("Cancel export", "Cancel export")
	page.sees("h1", "Cancelled")
	page.sees("td", "Not written")
	page.until(`!document.querySelector("pre")`)
	if jobs := apptest.Decode[contract.Page[contract.Export]](c.Get("/v1/exports").Want(http.StatusOK)).Items; len(jobs) != 1 {
		t.Errorf("%d exports were started", len(jobs))
	}
}

func TestTheKeyStaysOutOfAddressesAndItsScopesAreRespected(t *testing.T) {
	owner := apptest.Start(t)
	order, c := owner.Create(), owner.Caller("shop", contract.ScopeOrdersRead)
	proxy := proxyTo(t, c, func(response *http.Response) {
		if request := response.Request; strings.Contains(request.URL.String()+request.Referer(), c.Key) {
			t.Errorf("the key reached the server in the address of %s", request.URL.Path)
		}
	})
	page := open(t, proxy.URL+"/console#key="+c.Key)
	page.sees("h1", "Orders")
	kept := page.text(`[navigation.entries().map((entry) => entry.url), JSON.stringify(localStorage), document.cookie]`)
	if strings.Contains(kept, c.Key) {
		t.Errorf("the key was kept in %s", kept)
	}
	page.press("Exports")
	page.sees("main", "This key lacks the scope exports")
	page.visit("#/orders/" + order.ID)
	page.sees("main", "Changes need the scope orders:write")

	page.press("Sign out")
	page.until("sessionStorage.length === 0")
	page.enter("key", "wrong")
	page.sees("[role=alert]", "unknown or has been revoked")
	page.enter("key", " "+c.Key+" ")
	page.sees("main", order.ID)

	owner.Stop()
	page.press("Orders")
	page.sees("[role=alert]", "No answer from the server")
}

func TestForeignTextIsQuotedInSQLAndOnlyWebAddressesBecomeLinks(t *testing.T) {
	page := open(t, apptest.NewDeployment(t).Serve("orders").URL+"/docs")
	page.sees("h1", "API reference")
	page.fitsAPhone()
	for expression, want := range map[string]string{
		`(await import("/console/duckdb.js")).duckDBQuery({request: {format: "parquet", compression: "zstd"},
			parts: [{kind: "orders", url: "http://s/a'); DROP"},
				{kind: "deletions", url: "http://s/d"}]})`: `SELECT * FROM read_parquet(['http://s/a''); DROP']);`,
		`(await import("/console/dom.js")).fileLink("javascript:alert(1)//http://s", "x").outerHTML`: `<a>x</a>`,
		`(await import("/console/dom.js")).fileLink("https://s/a", "x").outerHTML`:                   `<a href="https://s/a">x</a>`,
		`(await import("/console/format.js")).lineTotal({unitPrice: "-0.001", quantity: 7})`:         `-0.007`,
	} {
		if got := page.text(expression); got != want {
			t.Errorf("%s: got %s, want %s", expression, got, want)
		}
	}
}
