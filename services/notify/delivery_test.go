package notify_test

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func TestACallbackArrivesSignedWithItsTenantsSecret(t *testing.T) {
	c := start(t)
	receiver := listen(t, status(http.StatusNoContent))
	export := complete(t, c, strings.Replace(receiver.URL, "//", "//user:pass@", 1)+"/done")[0]

	got := receiver.await(1)[0]
	if !got.signedWith(callbackSecret(c)) || got.signedWith(callbackSecret(c.Caller("rival"))) {
		t.Error("the callback is not signed with its tenant's secret alone")
	}
	if got.Data.ID != export || got.path != "/done" || got.header.Get("Content-Type") != "application/json" ||
		got.header.Get("Authorization") != "Basic dXNlcjpwYXNz" {
		t.Errorf("got %+v", got)
	}
	logged := awaitDelivery(t, c, "exportId="+export, contract.DeliveryDelivered, 1)
	if logged.ID != got.id || logged.Attempts[0].Status != http.StatusNoContent || logged.Attempts[0].Error != "" ||
		logged.NextAttemptAt != nil {
		t.Errorf("logged %+v", logged)
	}
}

func TestEndpointsGetTheTypesThatTheySubscribeTo(t *testing.T) {
	c := start(t)
	receiver := listen(t, status(http.StatusOK))
	secrets := map[string]string{
		"/all":      register(c, receiver.URL+"/all").Secret,
		"/failures": register(c, receiver.URL+"/failures", `,"events":["EXPORT.FAILED"]`).Secret,
	}
	register(c, receiver.URL+"/disabled", `,"enabled":false`)
	register(c.Caller("rival"), receiver.URL+"/rival")
	for _, kind := range contract.WebhookTypes {
		finish(t, c, kind, "")
	}

	awaitCount(t, c, "status=delivered", 4)
	var seen []string
	for _, got := range receiver.got() {
		seen = append(seen, got.path+" "+string(got.Type))
		if !got.signedWith(secrets[got.path]) {
			t.Errorf("%s is not signed with its endpoint's secret", got.path)
		}
	}
	slices.Sort(seen)
	want := []string{"/all export.cancelled", "/all export.completed", "/all export.failed", "/failures export.failed"}
	if !slices.Equal(seen, want) {
		t.Errorf("got %q, want %q", seen, want)
	}
}

func TestAFailingReceiverIsRetriedOnScheduleWithFreshSignaturesUntilTheDeliveryFails(t *testing.T) {
	schedule := []time.Duration{time.Second, 1500 * time.Millisecond}
	c := start(t, retries(schedule...))
	receiver := listen(t, status(http.StatusInternalServerError))
	complete(t, c, receiver.URL)

	failed := awaitDelivery(t, c, "", contract.DeliveryFailed, 3)
	arrivals := receiver.got()
	if len(arrivals) != 3 || failed.NextAttemptAt != nil {
		t.Fatalf("%d requests for %+v", len(arrivals), failed)
	}
	for i, got := range arrivals {
		attempt := failed.Attempts[i]
		if got.id != failed.ID || !got.signedWith(callbackSecret(c)) || attempt.Status != 500 || attempt.Error == "" {
			t.Errorf("attempt %d: %+v, logged as %+v", i, got, attempt)
		}
		if sent, _ := strconv.ParseInt(got.header.Get("webhook-timestamp"), 10, 64); sent < attempt.Time.Unix() {
			t.Errorf("attempt %d at %s has the earlier timestamp %d", i, attempt.Time, sent)
		}
		if i > 0 && attempt.Time.Sub(failed.Attempts[i-1].Time.Time) < schedule[i-1]-time.Millisecond {
			t.Errorf("attempt %d came before its time: %+v", i, failed.Attempts)
		}
	}
}

func TestTheDefaultScheduleSpansThreeDays(t *testing.T) {
	var span time.Duration
	for _, wait := range deploy(t).Config.Notify.RetrySchedule {
		span += wait
	}
	if span < 72*time.Hour {
		t.Errorf("it spans %s", span)
	}
}

func TestRetryAfterPostponesTheNextAttemptByADayAtMost(t *testing.T) {
	c := start(t, retries(time.Minute))
	for header, least := range map[string]time.Duration{
		"3600": time.Hour, time.Now().Add(2 * time.Hour).UTC().Format(http.TimeFormat): 115 * time.Minute,
		"99999999999999999999999": 24 * time.Hour, "1": time.Minute, "soon": time.Minute,
	} {
		receiver := listen(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", header)
			w.WriteHeader(http.StatusTooManyRequests)
		})
		pending := awaitDelivery(t, c, "exportId="+complete(t, c, receiver.URL)[0], contract.DeliveryPending, 1)
		if wait := pending.NextAttemptAt.Sub(pending.Attempts[0].Time.Time); wait < least || wait > least*3/2 {
			t.Errorf("Retry-After: %s gave a wait of %s", header, wait)
		}
	}
}

func TestGoneDisablesAnEndpointUntilItsOwnerEnablesIt(t *testing.T) {
	c := start(t)
	receiver := listen(t, status(http.StatusGone))
	path := "/v1/webhook-endpoints/" + register(c, receiver.URL).ID
	complete(t, c, "")
	failed := awaitDelivery(t, c, "", contract.DeliveryFailed, 1)
	endpoint := apptest.Decode[contract.WebhookEndpoint](c.Get(path))
	if endpoint.Enabled || !strings.Contains(endpoint.DisabledReason, "410") {
		t.Fatalf("got %+v", endpoint)
	}
	c.Do(http.MethodPost, path+"/pings", "").WantError(contract.CodeInvalidState)
	c.Do(http.MethodPost, "/v1/webhook-deliveries/"+failed.ID+"/redeliveries", "").WantError(contract.CodeInvalidState)
	if count := redeliverFailed(c, `{}`); count != 0 {
		t.Errorf("%d deliveries were queued for a disabled endpoint", count)
	}

	receiver.switchTo(status(http.StatusOK))
	endpoint = apptest.Decode[contract.WebhookEndpoint](c.Do(http.MethodPatch, path, `{"enabled":true}`))
	if !endpoint.Enabled || endpoint.DisabledReason != "" {
		t.Fatalf("got %+v", endpoint)
	}
	redeliverFailed(c, `{}`)
	awaitDelivery(t, c, "", contract.DeliveryDelivered, 2)
}

func redeliverFailed(c *apptest.Caller, body string) int64 {
	return apptest.Decode[contract.Redeliveries](
		c.Do(http.MethodPost, "/v1/webhook-redeliveries", body).Want(http.StatusAccepted)).Count
}

func TestRedeliverySinceATimeSendsOnlyWhatFailedFromThen(t *testing.T) {
	c := start(t, retries())
	receiver := listen(t, status(http.StatusServiceUnavailable))
	early := awaitDelivery(t, c, "exportId="+complete(t, c, receiver.URL)[0], contract.DeliveryFailed, 1)
	time.Sleep(2 * time.Millisecond)
	since := contract.NewTime(time.Now())
	complete(t, c, receiver.URL, receiver.URL)
	awaitCount(t, c, "status=FAILED", 3)

	receiver.switchTo(status(http.StatusOK))
	if count := redeliverFailed(c, `{"since":"`+since.String()+`"}`); count != 2 {
		t.Fatalf("queued %d", count)
	}
	awaitCount(t, c, "status=DELIVERED", 2)
	if left := deliveries(c, "status=FAILED").Items; len(left) != 1 || left[0].ID != early.ID {
		t.Errorf("still failed: %+v", left)
	}
	c.Do(http.MethodPost, "/v1/webhook-redeliveries", `{"since":"yesterday"}`).WantError(contract.CodeValidationFailed)
}

func TestARedeliveryAskedForDuringAnAttemptIsStillMade(t *testing.T) {
	c := start(t, timeout(time.Hour))
	proceed := make(chan struct{})
	receiver := listen(t, func(http.ResponseWriter, *http.Request) { <-proceed })
	complete(t, c, receiver.URL)
	id := receiver.await(1)[0].id
	reply := c.Do(http.MethodPost, "/v1/webhook-deliveries/"+id+"/redeliveries", "")
	close(proceed)
	reply.Want(http.StatusAccepted)

	awaitDelivery(t, c, "", contract.DeliveryDelivered, 2)
	if again := receiver.await(2)[1]; again.id != id {
		t.Errorf("it came as %s, not %s", again.id, id)
	}
}

func TestRetriesFollowTheirEndpointsNewURLAndStopWhenItIsDeleted(t *testing.T) {
	c := start(t, retries(slices.Repeat([]time.Duration{50 * time.Millisecond}, 1000)...))
	broken, working := listen(t, status(http.StatusBadGateway)), listen(t, status(http.StatusOK))
	moved, deleted := register(c, broken.URL), register(c, broken.URL)
	complete(t, c, "")
	broken.await(2)
	c.Do(http.MethodPatch, "/v1/webhook-endpoints/"+moved.ID, `{"url":"`+working.URL+`"}`).Want(http.StatusOK)
	c.Do(http.MethodDelete, "/v1/webhook-endpoints/"+deleted.ID, "").Want(http.StatusNoContent)

	awaitCount(t, c, "status=PENDING", 0)
	if got := deliveries(c, "endpointId="+moved.ID).Items[0]; got.Status != contract.DeliveryDelivered || got.URL != working.URL {
		t.Errorf("moved: %+v", got)
	}
	got := deliveries(c, "endpointId="+deleted.ID).Items[0]
	if got.Status != contract.DeliveryFailed || !strings.Contains(got.Attempts[len(got.Attempts)-1].Error, "deleted") {
		t.Errorf("deleted: %+v", got)
	}
	c.Do(http.MethodPost, "/v1/webhook-deliveries/"+got.ID+"/redeliveries", "").WantError(contract.CodeInvalidState)
}
