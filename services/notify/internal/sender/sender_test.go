package sender_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/orderfeed/orderfeed/internal/webhook/addressguard"
	"github.com/orderfeed/orderfeed/services/notify/internal/sender"
)

var (
	loopback = addressguard.New([]netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")})
	keys     = [][]byte{[]byte("the current key"), []byte("the key before it")}
)

const body = `{"type":"ping"}`

func receiver(t *testing.T, respond http.HandlerFunc) string {
	server := httptest.NewServer(respond)
	t.Cleanup(server.Close)
	return server.URL
}

func send(t *testing.T, guard *addressguard.Guard, timeout time.Duration, url string) sender.Answer {
	s := sender.New(guard, timeout)
	defer s.Close()
	answer := s.Send(t.Context(), sender.Message{ID: "msg_1", URL: url, Body: []byte(body), Keys: keys})
	answer.Took = 0
	return answer
}

// hang waits until the sender has left. The server notices that only after the body has been read.
func hang(_ http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	<-r.Context().Done()
}

func TestAWebhookIsSignedByEveryKeyAndCarriesItsURLsCredentials(t *testing.T) {
	url := receiver(t, func(w http.ResponseWriter, r *http.Request) {
		got, _ := io.ReadAll(r.Body)
		for _, key := range keys {
			verifier, err := standardwebhooks.NewWebhookRaw(key)
			if err != nil || verifier.Verify(got, r.Header) != nil {
				t.Errorf("%q did not sign: %v", key, r.Header)
			}
		}
		user, password, _ := r.BasicAuth()
		if user != "shop" || password != "p@ss" || r.RequestURI != "/hook?a=1" {
			t.Errorf("got %s:%s at %s", user, password, r.RequestURI)
		}
		if r.Method != http.MethodPost || string(got) != body || r.Header.Get("Webhook-Id") != "msg_1" {
			t.Errorf("got %s %s with %v", r.Method, got, r.Header)
		}
		w.WriteHeader(http.StatusNoContent)
	})
	url = strings.Replace(url, "//", "//shop:p%40ss@", 1) + "/hook?a=1"
	if got := send(t, loopback, time.Minute, url); got != (sender.Answer{Status: http.StatusNoContent}) {
		t.Errorf("got %+v", got)
	}
}

func TestOnlyA2xxStatusIsASuccessAndNoRedirectIsFollowed(t *testing.T) {
	for _, want := range []sender.Answer{
		{Status: 200},
		{Status: 299},
		{Status: 307, Failure: "the receiver answered 307; redirects are not followed", RetryAfter: 2 * time.Minute},
		{Status: 410, Failure: "the receiver answered 410", RetryAfter: 2 * time.Minute},
		{Status: 503, Failure: "the receiver answered 503", RetryAfter: 2 * time.Minute},
	} {
		var requests atomic.Int64
		url := receiver(t, func(w http.ResponseWriter, _ *http.Request) {
			requests.Add(1)
			w.Header().Set("Location", "/elsewhere")
			w.Header().Set("Retry-After", "120")
			w.WriteHeader(want.Status)
		})
		if got := send(t, loopback, time.Minute, url); got != want || requests.Load() != 1 {
			t.Errorf("got %+v after %d requests, want %+v", got, requests.Load(), want)
		}
	}
}

func TestASilentReceiverTimesOut(t *testing.T) {
	if got := send(t, loopback, 50*time.Millisecond, receiver(t, hang)); !got.TimedOut || got.Status != 0 || got.Failure == "" {
		t.Errorf("got %+v", got)
	}
}

func TestAResponseBodyThatNeverEndsIsNotWaitedFor(t *testing.T) {
	url := receiver(t, func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).Flush()
		hang(w, r)
	})
	if got := send(t, loopback, time.Hour, url); got != (sender.Answer{Status: http.StatusOK}) {
		t.Errorf("got %+v", got)
	}
}

func TestAnAddressThatTheGuardRefusesGetsNoRequest(t *testing.T) {
	url := receiver(t, func(http.ResponseWriter, *http.Request) { t.Error("the request arrived") })
	if got := send(t, addressguard.New(nil), time.Minute, url); !got.Refused || !strings.HasPrefix(got.Failure, "not sent") {
		t.Errorf("got %+v", got)
	}
}

func TestAFailureIsExplainedWithoutAnyPartOfTheURL(t *testing.T) {
	untrusted := httptest.NewTLSServer(http.NotFoundHandler())
	defer untrusted.Close()
	plain := receiver(t, http.NotFound)
	aborting := receiver(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	hugeHeader := receiver(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Padding", strings.Repeat("x", 1<<20))
	})
	for _, test := range []struct{ url, want string }{
		{untrusted.URL, "the TLS certificate is expired, not trusted or for another name"},
		{strings.Replace(plain, "http:", "https:", 1), "the receiver does not speak TLS"},
		{aborting, "the connection failed before a valid HTTP response"},
		{hugeHeader, "the connection failed before a valid HTTP response"},
		{plain + "/%zz", "not sent: the URL is not valid"},
	} {
		if got := send(t, loopback, time.Minute, test.url+"/token"); got != (sender.Answer{Failure: test.want}) {
			t.Errorf("got %+v, want %q", got, test.want)
		}
	}
}
