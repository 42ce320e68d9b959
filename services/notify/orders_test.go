package notify_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/orderfeed/orderfeed/app"
	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/webhook/answerkey"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/services/notify"
)

const orderEvents = `,"events":["order.created","order.updated","order.deleted"]`

func orderRetries(waits ...time.Duration) func(*notify.Config) {
	return func(config *notify.Config) { config.Orders.RetrySchedule = waits }
}

// tenants runs each case as a tenant of its own on one server, where a failed request waits until it is retried by hand.
func tenants(t *testing.T, cases map[string]func(*testing.T, *apptest.Caller)) {
	server := deploy(t, orderRetries(time.Hour), retries(time.Hour), timeout(time.Hour)).Serve(app.All)
	for name, run := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run(t, server.Caller(strings.ToLower(name)))
		})
	}
}

func TestOrderWebhooks(t *testing.T) {
	tenants(t, map[string]func(*testing.T, *apptest.Caller){
		"AreTheFeedInOrder":              areTheFeedInOrder,
		"CarryNoPersonalDataByDefault":   carryNoPersonalDataByDefault,
		"KeepTheirChainUnderAFilter":     keepTheirChainUnderAFilter,
		"AreRetriedUnchanged":            areRetriedUnchanged,
		"AreReplayedAndSkippedByCursor":  areReplayedAndSkippedByCursor,
		"ShrinkAfterA413":                shrinkAfterA413,
		"FollowNewSettingsWhenFailing":   followNewSettingsWhenFailing,
		"AreNotRepeatedByChanges":        areNotRepeatedByChanges,
		"PassAHangingReceiver":           passAHangingReceiver,
		"PassHangingLargeBodies":         passHangingLargeBodies,
		"AnnounceAnExpiredCursor":        announceAnExpiredCursor,
		"NeedTheScopeToReadOrders":       needTheScopeToReadOrders,
		"RefuseBadSettings":              refuseBadSettings,
		"ForgetAnswersAtAnErasure":       forgetAnswersAtAnErasure,
		"StayWithinTheLargestBody":       stayWithinTheLargestBody,
		"AreRedeliveredWithTheOtherOnes": areRedeliveredWithTheOtherOnes,
	})
}

func (a arrival) orders() contract.OrderChanges {
	var webhook contract.OrderWebhook
	_ = json.Unmarshal(a.body, &webhook) // The receiver has read it once already.
	return webhook.Data
}

func eventsOf(arrivals []arrival) (events []contract.Event) {
	for _, got := range arrivals {
		events = append(events, got.orders().Events...)
	}
	return events
}

// awaitEvents waits until the requests from the given one on have so many events.
func (r *receiver) awaitEvents(from, count int) []arrival {
	r.t.Helper()
	eventually(r.t, fmt.Sprintf("%d events arrive", count), func() bool { return len(eventsOf(r.got()[from:])) >= count })
	return r.got()[from:]
}

// wantChain checks that each request starts at the cursor of the one before it.
func wantChain(t *testing.T, cursor string, arrivals []arrival) {
	t.Helper()
	for i, got := range arrivals {
		if got.orders().PreviousCursor != cursor {
			t.Fatalf("request %d does not follow %s: %.300s", i, cursor, got.body)
		}
		cursor = got.orders().Cursor
	}
}

func wantSequences(t *testing.T, arrivals []arrival, first, last int) {
	t.Helper()
	var got, want []int
	for _, event := range eventsOf(arrivals) {
		got = append(got, int(event.Sequence))
	}
	for sequence := first; sequence <= last; sequence++ {
		want = append(want, sequence)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("got the sequences %v, want %d to %d", got, first, last)
	}
}

func pathOf(endpoint contract.WebhookEndpoint) string { return endpointsPath + "/" + endpoint.ID }

func patch(c *apptest.Caller, endpoint contract.WebhookEndpoint, body string) contract.WebhookEndpoint {
	return apptest.Decode[contract.WebhookEndpoint](c.Do(http.MethodPatch, pathOf(endpoint), body).Want(http.StatusOK))
}

func awaitEndpoint(
	t *testing.T, c *apptest.Caller, endpoint contract.WebhookEndpoint, what string, holds func(contract.WebhookEndpoint) bool,
) contract.WebhookEndpoint {
	t.Helper()
	eventually(t, "the endpoint "+what, func() bool {
		endpoint = apptest.Decode[contract.WebhookEndpoint](c.Get(pathOf(endpoint)).Want(http.StatusOK))
		return holds(endpoint)
	})
	return endpoint
}

func awaitNoLag(t *testing.T, c *apptest.Caller, endpoint contract.WebhookEndpoint) contract.WebhookEndpoint {
	t.Helper()
	return awaitEndpoint(t, c, endpoint, "has no lag", func(e contract.WebhookEndpoint) bool { return *e.Lag == 0 })
}

func awaitFailures(t *testing.T, c *apptest.Caller, endpoint contract.WebhookEndpoint, count int64) contract.WebhookEndpoint {
	t.Helper()
	return awaitEndpoint(t, c, endpoint, "has failed", func(e contract.WebhookEndpoint) bool { return e.FailureCount == count })
}

func refuseWith(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { http.Error(w, text, http.StatusInternalServerError) }
}

func areTheFeedInOrder(t *testing.T, c *apptest.Caller) {
	var open atomic.Int32
	receiver, exportsOnly := listen(t, func(http.ResponseWriter, *http.Request) {
		if open.Add(1) > 1 {
			t.Error("two requests are under way")
		}
		time.Sleep(time.Millisecond)
		open.Add(-1)
	}), listen(t, status(http.StatusOK))
	register(c, exportsOnly.URL)
	ids := c.Seed(120)
	endpoint := register(c, receiver.URL, orderEvents, `,"cursor":"oldest","fields":["*"],"maxEvents":25`)
	c.Do(http.MethodPatch, "/v1/orders/"+ids[0], `{"note":"<b>"}`).Want(http.StatusOK)
	c.Do(http.MethodDelete, "/v1/orders/"+ids[1], "")
	got := receiver.awaitEvents(0, 122)
	wantChain(t, endpoint.Cursor, got)
	var sent []json.RawMessage
	for _, request := range got {
		var body struct {
			Data struct{ Events []json.RawMessage }
		}
		apptest.Must(t, json.Unmarshal(request.body, &body))
		sent = append(sent, body.Data.Events...)
		if !request.signedWith(endpoint.Secret) || request.Type != contract.WebhookOrdersChanged || len(body.Data.Events) > 25 {
			t.Errorf("got %.300s", request.body)
		}
	}
	feed := apptest.Decode[contract.Page[json.RawMessage]](c.Get("/v1/changes?limit=1000"))
	if !slices.EqualFunc(sent, feed.Items, func(a, b json.RawMessage) bool { return bytes.Equal(a, b) }) {
		t.Errorf("the %d events differ from the feed's %d", len(sent), len(feed.Items))
	}
	if cursor := awaitNoLag(t, c, endpoint).Cursor; cursor != *feed.Page.NextCursor || len(exportsOnly.got()) > 0 {
		t.Errorf("the cursor is %s, and an endpoint that did not ask got %d requests", cursor, len(exportsOnly.got()))
	}
	logged := apptest.Decode[contract.WebhookDelivery](c.Get("/v1/webhook-deliveries/" + got[0].id).Want(http.StatusOK))
	if !bytes.Equal(logged.Body, got[0].body) || logged.EventCount != 25 || logged.PreviousCursor != endpoint.Cursor {
		t.Errorf("the log has %+v", logged)
	}
}

func carryNoPersonalDataByDefault(t *testing.T, c *apptest.Caller) {
	receiver := listen(t, status(http.StatusOK))
	c.Create()
	endpoint := register(c, receiver.URL, orderEvents)
	order := c.Create(`"externalId":"7"`, `"email":"a@example.com"`)
	got := receiver.awaitEvents(0, 1)
	want := `{"id":"` + order.ID + `","version":1,"externalId":"7","status":"PENDING"}`
	if data := string(eventsOf(got)[0].Data); data != want || endpoint.MaxEvents != 100 || *endpoint.Lag != 0 {
		t.Errorf("got %s at %+v", data, endpoint)
	}
	awaitNoLag(t, c, endpoint)
	patch(c, endpoint, string(c.Get(pathOf(endpoint)).Body))
	c.Create()
	wantSequences(t, receiver.awaitEvents(0, 2), 2, 3)
}

func keepTheirChainUnderAFilter(t *testing.T, c *apptest.Caller) {
	payments, deletions := listen(t, status(http.StatusOK)), listen(t, status(http.StatusOK))
	endpoint := register(c, payments.URL, orderEvents, `,"actions":["payment"],"maxEvents":1`)
	register(c, deletions.URL, `,"events":["order.deleted"]`)
	var paid []string
	for range 3 {
		ids := c.Seed(30)
		awaitNoLag(t, c, endpoint)
		order := c.Create()
		c.Do(http.MethodPost, "/v1/orders/"+order.ID+"/payment", "").Want(http.StatusOK)
		c.Do(http.MethodDelete, "/v1/orders/"+ids[0], "")
		paid = append(paid, order.ID)
	}
	awaitNoLag(t, c, endpoint)
	wantChain(t, endpoint.Cursor, payments.got())
	if got := eventsOf(payments.got()); !slices.EqualFunc(got, paid, func(e contract.Event, id string) bool { return e.Subject == id }) {
		t.Errorf("got %+v, want the payments of %v", got, paid)
	}
	for _, event := range eventsOf(deletions.awaitEvents(0, 3)) {
		if event.Type != contract.EventOrderDeleted {
			t.Errorf("got %+v", event)
		}
	}
}

func areRetriedUnchanged(t *testing.T, c *apptest.Caller) {
	receiver := listen(t, refuseWith("no such warehouse"))
	endpoint := register(c, receiver.URL, orderEvents)
	c.Create()
	awaitFailures(t, c, endpoint, 1)
	c.Seed(5)
	c.Do(http.MethodPost, pathOf(endpoint)+"/retries", "").Want(http.StatusAccepted)
	failing := awaitFailures(t, c, endpoint, 2)
	if failing.LastError != "the receiver answered 500: no such warehouse" || *failing.Lag != 6 || failing.NextAttemptAt.IsZero() {
		t.Errorf("got %+v", failing)
	}
	pending := awaitDelivery(t, c, "", contract.DeliveryPending, 2)
	receiver.switchTo(status(http.StatusOK))
	redeliveries := "/v1/webhook-deliveries/" + pending.ID + "/redeliveries"
	c.Do(http.MethodPost, redeliveries, "").Want(http.StatusAccepted)
	if well := awaitNoLag(t, c, endpoint); well.LastError != "" || well.FailureCount != 0 {
		t.Errorf("got %+v", well)
	}
	got := receiver.got()
	for _, retry := range got[1:3] {
		if retry.id != pending.ID || !bytes.Equal(retry.body, got[0].body) {
			t.Errorf("%s was retried as %s", got[0].body, retry.body)
		}
	}
	wantSequences(t, got[2:], 1, 6)
	c.Do(http.MethodPost, redeliveries, "").WantError(contract.CodeInvalidState)
}

func areReplayedAndSkippedByCursor(t *testing.T, c *apptest.Caller) {
	receiver := listen(t, status(http.StatusOK))
	endpoint := register(c, receiver.URL, orderEvents)
	c.Create()
	receiver.await(1)
	patch(c, endpoint, `{"cursor":"`+endpoint.Cursor+`"}`)
	replayed := receiver.await(2)[1:]
	wantChain(t, endpoint.Cursor, replayed)
	wantSequences(t, replayed, 1, 1)

	receiver.switchTo(refuseWith("never"))
	c.Create()
	awaitFailures(t, c, endpoint, 1)
	if kept := patch(c, endpoint, `{"cursor":null}`); *kept.Lag != 1 {
		t.Errorf("a null cursor moved the endpoint: %+v", kept)
	}
	receiver.switchTo(status(http.StatusOK))
	skipped := patch(c, endpoint, `{"cursor":"now"}`)
	c.Create()
	wantChain(t, skipped.Cursor, receiver.await(4)[3:])
	wantSequences(t, receiver.got()[3:], 3, 3)
	awaitCount(t, c, "status=FAILED", 1)
}

func shrinkAfterA413(t *testing.T, c *apptest.Caller) {
	const limit = 3000
	receiver := listen(t, func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength > limit {
			w.WriteHeader(http.StatusRequestEntityTooLarge)
		}
	})
	c.Seed(60)
	endpoint := register(c, receiver.URL, orderEvents, `,"cursor":"oldest"`)
	awaitNoLag(t, c, endpoint)
	all := receiver.got()
	taken := slices.DeleteFunc(slices.Clone(all), func(got arrival) bool { return len(got.body) > limit })
	wantChain(t, endpoint.Cursor, taken)
	wantSequences(t, taken, 1, 60)
	if refused := len(all) - len(taken); refused == 0 || refused > 5 || len(taken) > 30 || all[0].id == taken[0].id {
		t.Errorf("%d requests were refused and %d taken", refused, len(taken))
	}
}

func followNewSettingsWhenFailing(t *testing.T, c *apptest.Caller) {
	receiver := listen(t, refuseWith("unknown field"))
	endpoint := register(c, receiver.URL, orderEvents, `,"fields":["*"]`)
	c.Create()
	awaitFailures(t, c, endpoint, 1)
	receiver.switchTo(status(http.StatusOK))
	patch(c, endpoint, `{"fields":["total"]}`)
	got := receiver.await(2)
	wantChain(t, endpoint.Cursor, got[1:])
	if data := string(eventsOf(got[1:])[0].Data); got[0].id == got[1].id || !strings.Contains(data, "total") || strings.Contains(data, "items") {
		t.Errorf("got %s", got[1].body)
	}
	awaitCount(t, c, "status=FAILED", 1)
}

func areNotRepeatedByChanges(t *testing.T, c *apptest.Caller) {
	receiver := listen(t, status(http.StatusOK))
	endpoint := register(c, receiver.URL, orderEvents)
	changes := []string{`{"maxEvents":5}`, `{"fields":["note"]}`, `{"url":"` + receiver.URL + `/moved"}`, `{"enabled":false}`}
	for i, change := range changes {
		c.Create()
		receiver.await(i + 1)
		patch(c, endpoint, change)
	}
	c.Create()
	awaitEndpoint(t, c, endpoint, "waits with one event", func(e contract.WebhookEndpoint) bool { return *e.Lag == 1 })
	rotated := apptest.Decode[contract.WebhookEndpoint](c.Do(http.MethodPost, pathOf(endpoint)+"/rotation", ""))
	patch(c, endpoint, `{"enabled":true}`)
	awaitNoLag(t, c, endpoint)
	got := receiver.got()
	wantSequences(t, got, 1, 5)
	if last := got[4]; last.path != "/moved" || !last.signedWith(rotated.Secret) || !last.signedWith(endpoint.Secret) {
		t.Errorf("the last request went to %s with %v", last.path, last.header)
	}
}

func passAHangingReceiver(t *testing.T, c *apptest.Caller) {
	hanging, healthy := listen(t, hang), listen(t, status(http.StatusOK))
	for range 20 {
		register(c, hanging.URL, orderEvents)
	}
	register(c, healthy.URL, orderEvents)
	c.Create()
	hanging.await(20)
	c.Seed(300)
	wantSequences(t, healthy.awaitEvents(0, 301), 1, 301)
	if got := len(hanging.got()); got != 20 {
		t.Errorf("the hanging endpoints got %d requests", got)
	}
}

// The hanging requests together are larger than the tenant's share of memory.
func passHangingLargeBodies(t *testing.T, c *apptest.Caller) {
	const hangingEndpoints, orders = 20, 7
	hanging, healthy := listen(t, hang), listen(t, status(http.StatusOK))
	createLargeOrders(c, orders)
	for i := range hangingEndpoints {
		register(c, hanging.URL, orderEvents, `,"cursor":"oldest","fields":["*"]`)
		hanging.await(i + 1)
	}
	awaitNoLag(t, c, register(c, healthy.URL, orderEvents, `,"cursor":"oldest","fields":["*"]`))
	wantSequences(t, healthy.got(), 1, orders)
}

// createLargeOrders makes orders of about 250 KB each.
func createLargeOrders(c *apptest.Caller, count int) {
	item := `{"sku":"A","name":"` + strings.Repeat("n", 200) + `","quantity":1,"unitPrice":"1"}`
	order := `{"currency":"EUR","items":[` + strings.Repeat(item+",", 999) + item + `]}`
	for range count {
		c.Do(http.MethodPost, "/v1/orders", order).Want(http.StatusCreated)
	}
}

func announceAnExpiredCursor(t *testing.T, c *apptest.Caller) {
	receiver := listen(t, status(http.StatusGone))
	endpoint := register(c, receiver.URL, orderEvents)
	c.Create()
	awaitEndpoint(t, c, endpoint, "is disabled", func(e contract.WebhookEndpoint) bool { return !e.Enabled })
	orders, err := orderstore.Open(t.Context(), c.DB())
	apptest.Must(t, err)
	head, err := orders.Head(t.Context(), c.Tenant)
	apptest.Must(t, err)
	apptest.Must(t, orders.Reset(t.Context(), head))
	c.Create()
	body := fmt.Sprintf(`{"url":%q,"cursor":%q%s}`, receiver.URL, endpoint.Cursor, orderEvents)
	c.Do(http.MethodPost, endpointsPath, body).WantError(contract.CodeCursorExpired)

	receiver.switchTo(status(http.StatusOK))
	patch(c, endpoint, `{"enabled":true}`)
	got := receiver.await(3)[1:]
	wantChain(t, endpoint.Cursor, got)
	wantSequences(t, got, 2, 2)
	if got[0].Type != contract.WebhookFeedReset || !got[0].signedWith(endpoint.Secret) {
		t.Errorf("got %s", got[0].body)
	}
	if lost := awaitDelivery(t, c, "status=FAILED", contract.DeliveryFailed, 1); bytes.Contains(
		c.Get("/v1/webhook-deliveries/"+lost.ID).Want(http.StatusOK).Body, []byte(`"body"`)) {
		t.Error("the log shows events that the feed no longer has")
	}
}

func needTheScopeToReadOrders(t *testing.T, c *apptest.Caller) {
	receiver, limited := listen(t, refuseWith("Münster")), c.Caller(c.Tenant, contract.ScopeWebhooks)
	endpoint, own := register(c, receiver.URL, orderEvents), register(limited, receiver.URL)
	c.Create()
	delivery := "/v1/webhook-deliveries/" + awaitDelivery(t, c, "", contract.DeliveryPending, 1).ID
	for _, call := range []webhookCall{
		{method: http.MethodPost, path: endpointsPath, body: `{"url":"` + receiver.URL + `"` + orderEvents + `}`},
		{method: http.MethodPatch, path: pathOf(own), body: `{"events":["order.created"]}`},
		{method: http.MethodPatch, path: pathOf(endpoint), body: `{"url":"` + receiver.URL + `/mine"}`},
		{method: http.MethodPatch, path: pathOf(endpoint), body: `{"events":null}`},
		{method: http.MethodPost, path: pathOf(endpoint) + "/rotation"},
		{method: http.MethodPost, path: pathOf(endpoint) + "/retries"},
		{method: http.MethodDelete, path: pathOf(endpoint)},
		{method: http.MethodGet, path: delivery},
		{method: http.MethodPost, path: delivery + "/redeliveries"},
	} {
		limited.Do(call.method, call.path, call.body).WantError(contract.CodeForbidden)
	}
	awaitCount(t, limited, "endpointId="+endpoint.ID, 0)
	awaitFailures(t, c, endpoint, 1)
	if listed := limited.Get(endpointsPath).Body; bytes.Contains(listed, []byte("Münster")) {
		t.Errorf("got %s", listed)
	}
}

func refuseBadSettings(t *testing.T, c *apptest.Caller) {
	url := listen(t, status(http.StatusOK)).URL
	for members, want := range map[string]string{
		orderEvents + `,"maxEvents":0,"actions":[],"fields":["emial"],"cursor":""`: "maxEvents actions fields[0] cursor",
		orderEvents + `,"maxEvents":1001,"actions":["paid"],"fields":["*","id"]`:   "maxEvents actions[0] fields",
		orderEvents + `,"cursor":"yesterday"`:                                      "cursor",
		orderEvents + `,"cursor":"` + c.Caller("rival").Head().FeedCursor + `"`:    "cursor",
		`,"cursor":"now","fields":["*"]`:                                           "cursor fields",
	} {
		var fields []string
		for _, detail := range apptest.Decode[contract.Error](c.Do(http.MethodPost, endpointsPath, `{"url":"`+url+`"`+members+`}`)).Details {
			fields = append(fields, detail.Field)
		}
		if got := strings.Join(fields, " "); got != want {
			t.Errorf("%s: faults in %q, want %q", members, got, want)
		}
	}
}

func forgetAnswersAtAnErasure(t *testing.T, c *apptest.Caller) {
	const name = "Wilhelmina"
	erased := make(chan struct{})
	receiver := listen(t, refuseWith(name))
	endpoint := register(c, receiver.URL, orderEvents)
	c.Create()
	if first := awaitDelivery(t, c, "", contract.DeliveryPending, 1); first.Attempts[0].Response != name {
		t.Errorf("got %+v", first)
	}
	// The second answer is on its way during the erasure.
	receiver.switchTo(func(w http.ResponseWriter, _ *http.Request) {
		<-erased
		_, _ = io.WriteString(w, name)
	})
	retry := c.Do(http.MethodPost, pathOf(endpoint)+"/retries", "").Want(http.StatusAccepted).Body
	receiver.await(2)
	apptest.Must(t, answerkey.Replace(t.Context(), c.DB(), c.Tenant))
	close(erased)
	awaitDelivery(t, c, "", contract.DeliveryDelivered, 2)
	awaitNoLag(t, c, endpoint)
	everything := slices.Concat(retry, c.Get(endpointsPath).Body, c.Get("/v1/webhook-deliveries").Body, storedBytes(t, c.Deployment))
	if bytes.Contains(everything, []byte(name)) || len(receiver.got()) != 2 {
		t.Errorf("the name is still there, or %d requests are not 2", len(receiver.got()))
	}
}

func stayWithinTheLargestBody(t *testing.T, c *apptest.Caller) {
	receiver := listen(t, status(http.StatusOK))
	createLargeOrders(c, 12)
	endpoint := register(c, receiver.URL, orderEvents, `,"cursor":"oldest","fields":["*"]`)
	awaitNoLag(t, c, endpoint)
	got := receiver.got()
	wantSequences(t, got, 1, 12)
	if len(got) != 2 || len(got[0].body) > contract.MaxWebhookBytes {
		t.Errorf("%d requests, the first of %d bytes", len(got), len(got[0].body))
	}
}

func areRedeliveredWithTheOtherOnes(t *testing.T, c *apptest.Caller) {
	receiver := listen(t, func(w http.ResponseWriter, r *http.Request) { http.Error(w, "Cannot POST "+r.RequestURI, 404) })
	orders, exports := register(c, receiver.URL, orderEvents), register(c, receiver.URL+"/in?token=s3cret-value")
	disabled, deleted := register(c, receiver.URL), register(c, receiver.URL)
	c.Create()
	complete(t, c, "", "")
	awaitFailures(t, c, orders, 1)
	awaitFailures(t, c, disabled, 2)
	awaitFailures(t, c, deleted, 2)
	if failing := awaitFailures(t, c, exports, 2); failing.LastError != "the receiver answered 404: Cannot POST /in?***" {
		t.Errorf("got %+v", failing)
	}
	eventually(t, "every attempt is in the log", func() bool {
		return !slices.ContainsFunc(deliveries(c, "").Items, func(d contract.WebhookDelivery) bool { return len(d.Attempts) == 0 })
	})
	patch(c, disabled, `{"enabled":false}`)
	c.Do(http.MethodDelete, pathOf(deleted), "").Want(http.StatusNoContent)
	receiver.switchTo(status(http.StatusOK))
	got := apptest.Decode[contract.Redeliveries](c.Do(http.MethodPost, "/v1/webhook-redeliveries", "{}").Want(http.StatusAccepted))
	want := []contract.SkippedDeliveries{
		{EndpointID: disabled.ID, Reason: contract.SkipDisabled, Count: 2}, {EndpointID: deleted.ID, Reason: contract.SkipDeleted, Count: 2},
	}
	if got.Count != 3 || !slices.Equal(got.Skipped, want) {
		t.Errorf("got %+v", got)
	}
	awaitCount(t, c, "status=DELIVERED", 3)
	awaitFailures(t, c, exports, 0)
	logged := deliveries(c, "endpointId="+exports.ID).Items[0]
	if body := apptest.Decode[contract.WebhookDelivery](c.Get("/v1/webhook-deliveries/" + logged.ID)).Body; !bytes.Contains(
		body, []byte(logged.ExportID)) {
		t.Errorf("the log has the body %s", body)
	}
}
