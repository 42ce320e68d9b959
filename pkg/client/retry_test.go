package client_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// inMemory answers without a network, so that a test can run on the clock of synctest.
type inMemory http.HandlerFunc

func (handle inMemory) RoundTrip(r *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	handle(recorder, r)
	return recorder.Result(), nil
}

func connectInMemory(handle inMemory) *client.Client {
	return must(client.New("http://127.0.0.1", "key", client.WithHTTPClient(&http.Client{Transport: handle})))
}

// overloaded refuses the first requests with 429, and fails the test if one comes back before it was told to.
func overloaded(t *testing.T, refusals int, then http.HandlerFunc) inMemory {
	var notBefore time.Time
	return func(w http.ResponseWriter, r *http.Request) {
		if time.Now().Before(notBefore) {
			t.Errorf("%s came back too early", r.URL.Path)
		}
		if refusals == 0 {
			then(w, r)
			return
		}
		refusals--
		notBefore = time.Now().Add(10 * time.Second)
		refuse(contract.CodeRateLimited, "Retry-After", "10")(w, r)
	}
}

func TestMinutesOfOverloadAreWaitedOutButNotHours(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := connectInMemory(overloaded(t, 40, answer(201, `{"id":"ord_a"}`)))
		if order, err := c.CreateOrder(t.Context(), contract.Order{}); err != nil || order.ID != "ord_a" {
			t.Errorf("after 40 refusals: %v", err)
		}
		c = connectInMemory(overloaded(t, 1000, answer(200, `{}`)))
		if _, err := c.Me(t.Context()); !contract.HasCode(err, contract.CodeRateLimited) || !client.IsTemporary(err) {
			t.Errorf("after 1,000 refusals: %v", err)
		}
	})
}

func TestAnOutageAfterALongOverloadIsStillRetried(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		outage := 3
		c := connectInMemory(overloaded(t, 40, func(w http.ResponseWriter, r *http.Request) {
			outage--
			if outage > 0 {
				refuse(contract.CodeUnavailable)(w, r)
				return
			}
			answer(200, `{}`)(w, r)
		}))
		must(c.Me(t.Context()))
	})
}

func TestAFollowerWaitsOutAnOverloadedStream(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		event := `{"type":"order.created","subject":"ord_a","cursor":"c2"}` + "\n"
		stream := overloaded(t, 40, answer(200, event, "Content-Type", contract.MediaNDJSON))
		c := connectInMemory(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Accept") == contract.MediaNDJSON {
				stream(w, r)
				return
			}
			page("", "c1", false)(w, r)
		})
		for event, err := range c.Follow(t.Context(), client.FeedQuery{}) {
			if err != nil || event.Subject != "ord_a" {
				t.Errorf("got %+v, %v", event, err)
			}
			break
		}
	})
}

func TestAWatchOfAnExportObeysTheRetryAfterOfItsStream(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		completed := `{"id":"exp_a","status":"COMPLETED"}` + "\n"
		stream := overloaded(t, 3, answer(200, completed, "Content-Type", contract.MediaNDJSON))
		c := connectInMemory(func(w http.ResponseWriter, r *http.Request) {
			if strings.HasSuffix(r.URL.Path, "/events") {
				stream(w, r)
				return
			}
			answer(200, `{"id":"exp_a","status":"RUNNING","pollAfterSeconds":1}`)(w, r)
		})
		must(c.WaitExport(t.Context(), "exp_a"))
	})
}

func TestACallThatMeetsOnlySilenceEndsAndSaysSo(t *testing.T) {
	for name, begin := range map[string]func(http.ResponseWriter){
		"before the answer": func(http.ResponseWriter) {},
		"inside the answer": func(w http.ResponseWriter) { _ = http.NewResponseController(w).Flush() },
	} {
		server := serve(t, func(w http.ResponseWriter, r *http.Request) {
			begin(w)
			<-r.Context().Done()
		})
		policy := client.RetryPolicy{Patience: time.Millisecond, MinDelay: time.Millisecond, Silence: 50 * time.Millisecond}
		_, err := connect(server, client.WithRetryPolicy(policy)).Me(t.Context())
		if !client.IsTemporary(err) || !strings.Contains(fmt.Sprint(err), "silent") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestARetryAfterSilenceTakesANewConnection(t *testing.T) {
	const connections = 6
	var silent atomic.Bool
	var old sync.Map
	var opened sync.WaitGroup
	var swallowed atomic.Int64
	opened.Add(connections)
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if !silent.Load() {
			old.Store(r.RemoteAddr, true)
			opened.Done()
			opened.Wait()
		} else if _, isOld := old.Load(r.RemoteAddr); isOld {
			swallowed.Add(1)
			<-r.Context().Done()
		}
		answer(200, `{}`)(w, r)
	})
	c := connect(server)
	errs := make([]error, connections)
	var calls sync.WaitGroup
	for i := range errs {
		calls.Go(func() { _, errs[i] = c.Me(t.Context()) })
	}
	calls.Wait()

	silent.Store(true)
	policy := quick
	policy.Silence = 200 * time.Millisecond
	_, err := c.With(client.WithRetryPolicy(policy)).Me(t.Context())
	if err := errors.Join(err, errors.Join(errs...)); err != nil || swallowed.Load() > 1 {
		t.Errorf("%d attempts went to dead connections: %v", swallowed.Load(), err)
	}
}
