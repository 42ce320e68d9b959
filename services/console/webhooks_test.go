//go:build browser

package console_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/orderfeed/orderfeed/app"
	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// receiver answers 500 until it is mended, and counts the order events that it has taken.
type receiver struct {
	url    string
	mended atomic.Bool
	events atomic.Int64
}

func newReceiver(t *testing.T) *receiver {
	r := &receiver{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		var hook contract.OrderWebhook
		if err := json.NewDecoder(request.Body).Decode(&hook); err != nil || !r.mended.Load() {
			http.Error(w, "down "+markup, http.StatusInternalServerError)
			return
		}
		r.events.Add(int64(len(hook.Data.Events)))
	}))
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

// startWithSlowRetries gives a server that would try a failed webhook again only after the test has ended.
func startWithSlowRetries(t *testing.T) *apptest.Caller {
	deployment := apptest.NewDeployment(t)
	deployment.Config.Notify.RetrySchedule = []time.Duration{time.Hour}
	return deployment.Serve(app.All).Caller("shop")
}

func TestAFailingEndpointSaysSoAndRedeliveryTellsWhatItSentAndSkipped(t *testing.T) {
	t.Parallel()
	c, hooks := startWithSlowRetries(t), newReceiver(t)
	page := signedIn(t, c)
	page.press("Webhooks")
	page.press("Add endpoint")
	page.enter("url", hooks.url)
	page.sees("dialog", "whsec_")
	page.press("Close")
	page.press(hooks.url)
	page.press("Ping")
	page.sees("h1", "Retrying")
	page.sees("td", "down "+markup)
	page.sees("main", "A test, with no data")
	page.fitsAPhone()

	page.press("Webhooks")
	page.sees("tbody", "Failing")
	page.fitsAPhone()
	page.press(hooks.url)
	page.confirm("Disable", "Disable endpoint")
	page.sees("h1", "Disabled")
	page.confirm("Redeliver all failed", "Redeliver all")
	page.sees(".toast", "Skipped 1 delivery whose endpoint is disabled")
	page.press("Enable")
	page.focus("Ping")
	hooks.mended.Store(true)
	page.press("Deliveries")
	page.confirm("Redeliver all failed", "Redeliver all")
	page.sees(".toast", "Sending 1 delivery again")
	page.sees("tbody", "Delivered")
	page.fitsAPhone()

	page.press("Webhooks")
	page.press("Show callback secret")
	page.sees("dialog", apptest.Decode[contract.CallbackSecret](c.Get("/v1/callback-secret").Want(http.StatusOK)).Secret)
	page.press("Close")
	page.press(hooks.url)
	page.sees("h1", "Enabled")
	page.confirm("Rotate secret", "Rotate")
	page.sees("dialog", "whsec_")
	page.press("Close")
	page.confirm("Delete", "Delete endpoint")
	page.sees("main", "No endpoints yet")
}

func TestAnEndpointTakesOrderEventsShowsItsLagAndReplays(t *testing.T) {
	t.Parallel()
	c, hooks := startWithSlowRetries(t), newReceiver(t)
	page := signedIn(t, c)
	page.press("Webhooks")
	page.press("Add endpoint")
	page.tick("Order created")
	page.fitsAPhone()
	page.tick("Created")
	page.enter("url", hooks.url)
	page.sees("dialog [role=alert]", "No order change would be sent")
	page.tick("Created")
	page.enter("url", hooks.url)
	page.sees("dialog", "whsec_")
	page.press("Close")
	c.Create(`"externalId":"1001"`)
	page.sees("tbody", "1 change behind")
	page.sees("tbody", "Last error: ")

	page.press(hooks.url)
	page.press("1 order change")
	page.sees("td", "1001")
	hooks.mended.Store(true)
	page.press("Retry now")
	page.sees("h1", "Delivered")
	page.press("Replay from here")
	page.press("Replay")
	page.eventually("the replayed event", func() bool { return hooks.events.Load() == 2 })
	page.sees("main", "Up to date")
	page.fitsAPhone()

	page.press("Edit")
	page.choose("fields", "The whole order")
	page.tick("Edited")
	page.press("Save")
	page.sees(".facts", "The whole order")
	page.sees(".facts", "Created, Approved")

	page.press("1 order change")
	page.press("Sign out")
	page.enter("key", c.Caller(c.Tenant, contract.ScopeWebhooks).Key)
	page.sees("[role=alert]", "This API key may not see this")
}
