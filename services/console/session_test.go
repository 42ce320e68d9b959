//go:build browser

package console_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func TestTheKeyStaysOutOfAddressesAndItsScopesAreRespected(t *testing.T) {
	t.Parallel()
	owner := apptest.Start(t)
	order, c := owner.Create(), owner.Caller("shop", contract.ScopeOrdersRead)
	page := signedInThrough(t, c, func(response *http.Response) {
		if request := response.Request; strings.Contains(request.URL.String()+request.Referer(), c.Key) {
			t.Errorf("the key reached the server in the address of %s", request.URL.Path)
		}
	})
	kept := page.text(`[navigation.entries().map((entry) => entry.url), JSON.stringify(localStorage), document.cookie]`)
	if strings.Contains(kept, c.Key) {
		t.Errorf("the key was kept in %s", kept)
	}
	page.press("Exports")
	page.sees("main", "This key lacks the scope exports")
	page.visit("#/orders/" + order.ID)
	page.sees("main", "can read orders, but not change them")
	page.until(`!document.querySelector(".steps button, .heading button")`)

	page.press("Sign out")
	page.until("sessionStorage.length === 0")
	page.enter("key", "wrong")
	page.sees("[role=alert]", "unknown or has been revoked")
	page.enter("key", " "+c.Key+" ")
	page.sees("main", order.ID)

	owner.Stop()
	page.sees(".stale", "This may be out of date")
	page.press("Orders")
	page.sees("[role=alert]", "No answer from the server")
}

func TestANewTabIsSignedInAndASignOutReachesEveryTabAndEveryKeptPage(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	order := c.Create(`"shippingAddress":{"name":"Ada Example"}`)
	address := c.URL + "/console#/orders/" + order.ID
	signedOut := func(page *tab) {
		t.Helper()
		page.sees("h1", "Sign in")
		page.until(`sessionStorage.length === 0 && !document.body.textContent.includes("Ada")`)
	}

	page := signedIn(t, c)
	second, away := page.another(address), page.another(address)
	second.sees("main", "Ada Example")
	away.sees("main", "Ada Example")
	away.press("API reference")
	away.sees("h1", "API reference")
	if kept := second.text(`JSON.stringify(localStorage) + document.cookie`); strings.Contains(kept, c.Key) {
		t.Errorf("the key was kept in %s", kept)
	}
	second.press("Sign out")
	signedOut(page)
	away.press("Console")
	signedOut(away)
	signedOut(page.another(address))

	page.enter("key", c.Key)
	page.visit("#/orders/" + order.ID)
	page.sees("main", "Ada Example")
	page.text(`addEventListener("pageshow", ({persisted}) => window.restored = {persisted, text: document.body.textContent}, true)`)
	page.press("API reference")
	page.press("Console")
	page.press("Sign out")
	signedOut(page)
	page.back()
	page.sees("h1", "API reference")
	page.back()
	signedOut(page)
	page.until(`restored.persisted && !restored.text.includes("Ada")`)
}
