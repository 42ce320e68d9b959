package notify_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// Nothing times out in these tests, so a healthy receiver that had to wait for a hanging one would wait for ever.

func TestHangingReceiversOfTheSameTenantAndHostDelayNoOther(t *testing.T) {
	c := start(t, timeout(time.Hour))
	host := listen(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/healthy" {
			hang(w, r)
		}
	})
	var stuck []string
	for i := range 2000 {
		stuck = append(stuck, fmt.Sprintf("%s/%d?export=%d", host.URL, max(0, i%200-100), i))
	}
	complete(t, c, stuck...)
	host.await(100)

	complete(t, c, slices.Repeat([]string{host.URL + "/healthy"}, 300)...)
	awaitCount(t, c, "status=DELIVERED", 300)
}

func TestATenantAtItsLimitDelaysNoOtherTenant(t *testing.T) {
	const limit = 16
	deployment := deploy(t, timeout(time.Hour))
	deployment.Config.Notify.TenantConcurrency = limit
	c := deployment.Serve("notify").Caller("shop")
	var stuck []*receiver
	for range 2 * limit {
		stuck = append(stuck, listen(t, hang))
		complete(t, c, stuck[len(stuck)-1].URL)
	}
	open := func() (count int) {
		for _, receiver := range stuck {
			count += len(receiver.got())
		}
		return count
	}
	eventually(t, "the tenant is at its limit", func() bool { return open() >= limit })

	other := c.Caller("other")
	complete(t, other, listen(t, status(http.StatusOK)).URL)
	awaitDelivery(t, other, "", contract.DeliveryDelivered, 1)
	if open() != limit {
		t.Errorf("%d requests are open", open())
	}
}

func TestAReceiverThatHangsOrDripsItsHeadersTimesOut(t *testing.T) {
	c := start(t, timeout(300*time.Millisecond), retries())
	drip := func(w http.ResponseWriter, _ *http.Request) {
		connection, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer connection.Close()
		for text := "HTTP/1.1 200 OK\r\nX-Drip: "; err == nil; text = "." {
			_, err = connection.Write([]byte(text))
			time.Sleep(20 * time.Millisecond)
		}
	}
	for _, respond := range []http.HandlerFunc{hang, drip} {
		failed := awaitDelivery(t, c, "exportId="+complete(t, c, listen(t, respond).URL)[0], contract.DeliveryFailed, 1)
		attempt := failed.Attempts[0]
		if attempt.Status != 0 || attempt.DurationMs < 300 || !strings.Contains(attempt.Error, "timed out") {
			t.Errorf("got %+v", attempt)
		}
	}
}

func TestASuccessCountsEvenIfItsBodyNeverEnds(t *testing.T) {
	c := start(t, timeout(time.Hour))
	endless := func(chunk int, pause time.Duration) string {
		return listen(t, func(w http.ResponseWriter, r *http.Request) {
			for ; r.Context().Err() == nil; time.Sleep(pause) {
				_, _ = w.Write(make([]byte, chunk))
				_ = http.NewResponseController(w).Flush()
			}
		}).URL
	}
	complete(t, c, endless(1, 20*time.Millisecond), endless(1<<20, 0))
	awaitCount(t, c, "status=DELIVERED", 2)
}

func TestARedirectIsAFailureAndIsNotFollowed(t *testing.T) {
	c := start(t, retries())
	elsewhere := listen(t, status(http.StatusOK))
	complete(t, c, listen(t, http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect).ServeHTTP).URL)
	attempt := awaitDelivery(t, c, "", contract.DeliveryFailed, 1).Attempts[0]
	if attempt.Status != 307 || !strings.Contains(attempt.Error, "redirect") {
		t.Errorf("got %+v", attempt)
	}
	if len(elsewhere.got()) > 0 {
		t.Error("the redirect was followed")
	}
}
