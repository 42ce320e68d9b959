//go:build browser

package console_test

import (
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"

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

// signedInThrough opens the console behind proxyTo.
func signedInThrough(t *testing.T, c *apptest.Caller, inspect func(*http.Response)) *tab {
	t.Helper()
	page := open(t, proxyTo(t, c, inspect).URL+"/console#key="+c.Key)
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

func post(c *apptest.Caller, order contract.Order, path, body string) {
	c.Do(http.MethodPost, "/v1/orders/"+order.ID+path, body).Want(http.StatusOK)
}

func stored(c *apptest.Caller, order contract.Order) contract.Order {
	return apptest.Decode[contract.Order](c.Get("/v1/orders/" + order.ID).Want(http.StatusOK))
}

func TestForeignTextIsQuotedInSQLAndOnlyWebAddressesBecomeLinks(t *testing.T) {
	t.Parallel()
	page := open(t, apptest.NewDeployment(t).Serve("orders").URL+"/docs")
	page.sees("h1", "API reference")
	page.fitsAPhone()
	for expression, want := range map[string]string{
		`(await import("/console/duckdb.js")).duckDBQueries({request: {format: "parquet", compression: "zstd"},
			parts: [{kind: "orders", url: "http://s/a'); DROP"},
				{kind: "deletions", url: "http://s/d"}]})[0].query`: `SELECT * FROM read_parquet(['http://s/a''); DROP']);`,
		`(await import("/console/dom.js")).fileLink("javascript:alert(1)//http://s", "x").outerHTML`: `<a>x</a>`,
		`(await import("/console/dom.js")).fileLink("https://s/a", "x").outerHTML`:                   `<a href="https://s/a">x</a>`,
		`await import("/console/money.js").then(({decimal, lineTotal}) =>
			decimal(lineTotal({unitPrice: "-0.001", quantity: 7}), {total: "1.00"}))`: `-0.007`,
	} {
		if got := page.text(expression); got != want {
			t.Errorf("%s: got %s, want %s", expression, got, want)
		}
	}
}
