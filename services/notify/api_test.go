package notify_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/orderfeed/orderfeed/app"
	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/services/notify"
)

const endpointsPath = "/v1/webhook-endpoints"

func TestAnEndpointIsCreatedReadPatchedAndDeleted(t *testing.T) {
	c := start(t)
	if empty := c.Get(endpointsPath).Body; !bytes.Contains(empty, []byte(`"items":[]`)) {
		t.Errorf("got %s", empty)
	}
	created := register(c, listen(t, status(http.StatusOK)).URL)
	path := endpointsPath + "/" + created.ID
	if !created.Enabled || !slices.Equal(created.Events, contract.WebhookTypes) || !strings.HasPrefix(created.Secret, "whsec_") {
		t.Errorf("created %+v", created)
	}
	read := c.Get(path).Want(http.StatusOK).Body
	if listed := c.Get(endpointsPath).Body; !bytes.Contains(listed, read) || bytes.Contains(listed, []byte("whsec_")) {
		t.Errorf("read %s, listed %s", read, listed)
	}
	if echoed := c.Do(http.MethodPatch, path, string(read)).Want(http.StatusOK).Body; !bytes.Equal(echoed, read) {
		t.Errorf("sending back %s gave %s", read, echoed)
	}
	patched := apptest.Decode[contract.WebhookEndpoint](
		c.Do(http.MethodPatch, path, `{"events":["export.failed"],"enabled":false}`).Want(http.StatusOK))
	if patched.Enabled || len(patched.Events) != 1 || patched.URL != created.URL {
		t.Errorf("patched %+v", patched)
	}
	reset := apptest.Decode[contract.WebhookEndpoint](c.Do(http.MethodPatch, path, `{"events":null}`))
	if len(reset.Events) != 3 || reset.Enabled {
		t.Errorf("reset %+v", reset)
	}
	c.Do(http.MethodPatch, path, `{"url":null}`).WantError(contract.CodeValidationFailed)
	c.Do(http.MethodDelete, path, "").Want(http.StatusNoContent)
	c.Get(path).WantError(contract.CodeNotFound)
}

func TestAFaultyEndpointIsRefusedWithEveryFieldNamed(t *testing.T) {
	c := start(t)
	for body, want := range map[string]string{
		`{}`: "url",
		`{"url":"hooks","events":["export.done"],"enabled":"yes","secret":"x"}`: "url events[0] enabled secret",
		`{"url":"ftp://127.0.0.1/","events":[]}`:                                "url events",
	} {
		var fields []string
		for _, detail := range c.Do(http.MethodPost, endpointsPath, body).WantError(contract.CodeValidationFailed).Details {
			fields = append(fields, detail.Field)
		}
		if got := strings.Join(fields, " "); got != want {
			t.Errorf("%s: faults in %q, want %q", body, got, want)
		}
	}
	c.Do(http.MethodPost, "/v1/callback-secret/rotation", `{"secret":"mine"}`).WantError(contract.CodeValidationFailed)
	c.Get("/v1/webhook-deliveries?status=LOST").WantError(contract.CodeInvalidParameter)
}

func TestConcurrentCreationsStayWithinTheLimitOnEndpoints(t *testing.T) {
	c := start(t, func(config *notify.Config) { config.MaxEndpoints = 3 })
	body, statuses := `{"url":"`+listen(t, status(http.StatusOK)).URL+`"}`, make([]int, 8)
	var group sync.WaitGroup
	for i := range statuses {
		group.Go(func() { statuses[i] = c.Do(http.MethodPost, endpointsPath, body).Status })
	}
	group.Wait()
	slices.Sort(statuses)
	if !slices.Equal(statuses, []int{201, 201, 201, 409, 409, 409, 409, 409}) {
		t.Errorf("got %v", statuses)
	}
}

func TestTheLogIsPagedNewestFirstWithinItsFilter(t *testing.T) {
	c := start(t)
	url := listen(t, status(http.StatusOK)).URL
	wanted, other := register(c, url), register(c, url)
	var want, got []string
	for range 5 {
		want = slices.Insert(want, 0, ping(c, wanted).ID)
		ping(c, other)
	}
	for page := deliveries(c, "limit=2&endpointId="+wanted.ID); ; page = deliveries(c, "limit=2&cursor="+*page.Page.NextCursor) {
		for _, delivery := range page.Items {
			got = append(got, delivery.ID)
		}
		if !page.Page.HasMore {
			break
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// webhookCall is a valid request to one of the service's routes.
type webhookCall struct {
	method, path, body string
	// owned calls name a resource.
	owned bool
}

// everyCall makes an endpoint and a failed delivery, and lists a call for each route, with the deletion last.
func everyCall(t *testing.T, c *apptest.Caller) (calls []webhookCall) {
	endpoint := register(c, listen(t, status(http.StatusBadGateway)).URL, orderEvents)
	delivery := ping(c, endpoint)
	awaitDelivery(t, c, "", contract.DeliveryFailed, 1)
	fill := strings.NewReplacer("endpoints/{id}", "endpoints/"+endpoint.ID, "deliveries/{id}", "deliveries/"+delivery.ID)
	var deletions []webhookCall
	for _, route := range c.Routes {
		call := webhookCall{method: route.Method, path: fill.Replace(route.Path), owned: strings.Contains(route.Path, "{id}")}
		if route.Method == http.MethodPatch || route.Method == http.MethodPost && route.Path == endpointsPath {
			call.body = fmt.Sprintf(`{"url":"%s/new"}`, endpoint.URL)
		}
		if route.Method == http.MethodDelete {
			deletions = append(deletions, call)
		} else if !route.Public {
			calls = append(calls, call)
		}
	}
	return append(calls, deletions...)
}

func TestAnotherTenantSeesAndChangesNothingOnAnyRoute(t *testing.T) {
	c := start(t, retries())
	calls, rival := everyCall(t, c), c.Caller("rival")
	state := func() string {
		return string(c.Get(endpointsPath).Body) + string(c.Get("/v1/webhook-deliveries").Body) + callbackSecret(c)
	}
	before, logged := state(), deliveries(c, "").Items[0]
	for _, call := range calls {
		reply := rival.Do(call.method, call.path, call.body)
		if call.owned {
			reply.WantError(contract.CodeNotFound)
		} else if body := string(reply.Body); reply.Status > 299 || strings.Contains(body, logged.EndpointID) ||
			strings.Contains(body, callbackSecret(c)) {
			t.Errorf("%v gave %d %s", call, reply.Status, body)
		}
	}
	if found := deliveries(rival, "endpointId="+logged.EndpointID).Items; len(found) > 0 {
		t.Errorf("the rival found %+v", found)
	}
	if after := state(); after != before {
		t.Errorf("%s became %s", before, after)
	}
}

func TestEveryRouteNeedsTheWebhooksScope(t *testing.T) {
	c := start(t, retries())
	limited := c.Caller(c.Tenant, contract.ScopeOrdersRead, contract.ScopeOrdersWrite, contract.ScopeExports)
	for _, call := range everyCall(t, c) {
		limited.Do(call.method, call.path, call.body).WantError(contract.CodeForbidden)
	}
}

func TestEveryWriteIsReplayedUnderItsIdempotencyKey(t *testing.T) {
	c := start(t, retries())
	for i, call := range everyCall(t, c) {
		if call.method == http.MethodGet {
			continue
		}
		key := []string{contract.HeaderIdempotencyKey, fmt.Sprint("key-", i)}
		first, again := c.Do(call.method, call.path, call.body, key...), c.Do(call.method, call.path, call.body, key...)
		if first.Status > 299 || again.Status != first.Status || !bytes.Equal(again.Body, first.Body) ||
			again.Header.Get(contract.HeaderIdempotentReplayed) != "true" {
			t.Errorf("%v gave %d %s, then %d %s", call, first.Status, first.Body, again.Status, again.Body)
		}
	}
	awaitCount(t, c, "", 2)
}

func TestBadSettingsAreAllNamedAtTheStart(t *testing.T) {
	config := deploy(t, timeout(0), retries(-time.Second)).Config
	config.Notify.MaxEndpoints = -1
	_, err := app.New(t.Context(), config, slog.New(slog.DiscardHandler), "notify")
	for _, fault := range []string{"ORDERFEED_WEBHOOK_TIMEOUT is 0s", "ORDERFEED_WEBHOOK_RETRY_SCHEDULE",
		"ORDERFEED_WEBHOOK_MAX_ENDPOINTS is -1"} {
		if !strings.Contains(fmt.Sprint(err), fault) {
			t.Errorf("%q is not in: %v", fault, err)
		}
	}
}
