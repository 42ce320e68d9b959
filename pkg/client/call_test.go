package client_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

var quick = client.RetryPolicy{Patience: time.Minute, MinDelay: time.Millisecond, MaxDelay: 5 * time.Millisecond}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func serve(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

func connect(server *httptest.Server, opts ...client.Option) *client.Client {
	return must(client.New(server.URL, "key", append([]client.Option{client.WithRetryPolicy(quick)}, opts...)...))
}

// script answers the nth request with the nth handler, and fails the test unless each is used once.
func script(t *testing.T, steps ...http.HandlerFunc) *httptest.Server {
	var calls atomic.Int64
	t.Cleanup(func() {
		if int(calls.Load()) != len(steps) {
			t.Errorf("%d requests, want %d", calls.Load(), len(steps))
		}
	})
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		if n := int(calls.Add(1)); n <= len(steps) {
			steps[n-1](w, r)
		} else {
			http.NotFound(w, r)
		}
	})
}

func answer(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		for pair := range slices.Chunk(header, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func refuse(code contract.Code, header ...string) http.HandlerFunc {
	return answer(code.HTTPStatus(), fmt.Sprintf(`{"code":%q,"message":"no","details":[],"traceId":"t1"}`, code), header...)
}

func expectQuery(t *testing.T, want string, next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.URL.RawQuery != want {
			t.Errorf("query = %q, want %q", r.URL.RawQuery, want)
		}
		next(w, r)
	}
}

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func page(items, next string, more bool) http.HandlerFunc {
	return answer(200, fmt.Sprintf(`{"items":[%s],"page":{"hasMore":%t,"nextCursor":%q}}`, items, more, next))
}

func collect[T any](values iter.Seq2[T, error]) (all []T, err error) {
	for value, err := range values {
		if err != nil {
			return all, err
		}
		all = append(all, value)
	}
	return all, nil
}

func TestAWriteKeepsOneKeyAndBodyThroughEveryPassingFault(t *testing.T) {
	steps := []http.HandlerFunc{
		hangUp, refuse(contract.CodeUnavailable), answer(502, "<html>"), refuse(contract.CodeIdempotencyKeyInUse),
		answer(201, `{"id":`, "Content-Length", "99"), refuse(contract.CodeRateLimited, "Retry-After", "1"),
		answer(201, `{"id":"ord_a"}`, contract.HeaderIdempotentReplayed, "true"),
	}
	sent := make(chan string, len(steps))
	for i, step := range steps {
		steps[i] = func(w http.ResponseWriter, r *http.Request) {
			sent <- r.Header.Get(contract.HeaderIdempotencyKey) + string(must(io.ReadAll(r.Body)))
			step(w, r)
		}
	}
	var retries []client.Retry
	var replayed bool
	c := connect(script(t, steps...), client.WithRetryObserver(func(r client.Retry) { retries = append(retries, r) }))
	order := must(c.CreateOrder(t.Context(), contract.Order{Currency: "GBP"}, client.Replayed(&replayed)))
	if order.ID != "ord_a" || !replayed || len(retries) != 6 || retries[5].Delay < time.Second {
		t.Errorf("order %q, replayed %t, retries %v", order.ID, replayed, retries)
	}
	first := <-sent
	for range len(sent) {
		if next := <-sent; next != first || first[0] == '{' || !strings.HasSuffix(first, `{"currency":"GBP"}`) {
			t.Errorf("sent %q, then %q", first, next)
		}
	}
}

func TestARefusalIsTypedAndNotRetried(t *testing.T) {
	_, err := connect(script(t, refuse(contract.CodeUnauthenticated))).Me(t.Context())
	refusal, ok := errors.AsType[*client.Error](err)
	if !ok || refusal.Status != 401 || refusal.TraceID != "t1" ||
		!contract.HasCode(err, contract.CodeUnauthenticated) || client.IsTemporary(err) {
		t.Errorf("err = %v", err)
	}
}

func TestRetriesEnd(t *testing.T) {
	internal := refuse(contract.CodeInternal)
	if _, err := connect(script(t, internal, internal, internal)).Me(t.Context()); !contract.HasCode(err, contract.CodeInternal) {
		t.Errorf("after three internal errors: %v", err)
	}
	away := serve(t, refuse(contract.CodeUnavailable))
	for _, limit := range []time.Duration{0, 20 * time.Millisecond} {
		policy := client.WithRetryPolicy(client.RetryPolicy{Patience: limit, MinDelay: time.Millisecond})
		_, err := connect(away, policy).Me(t.Context())
		if !contract.HasCode(err, contract.CodeUnavailable) || !client.IsTemporary(err) {
			t.Errorf("with limit %s: %v", limit, err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	limited := connect(script(t, refuse(contract.CodeRateLimited, "Retry-After", "590")),
		client.WithRetryObserver(func(client.Retry) { cancel() }))
	if _, err := limited.Me(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled while waiting: %v", err)
	}
}

func TestOnlyTheFirstRefusedConnectionFailsAtOnce(t *testing.T) {
	server := serve(t, answer(200, `{}`))
	ctx, cancel := context.WithCancel(t.Context())
	cancelOnRetry := client.WithRetryObserver(func(client.Retry) { cancel() })
	known, fresh := connect(server, cancelOnRetry), connect(server, cancelOnRetry)
	must(known.Me(ctx))
	server.Close()
	if _, err := fresh.Me(ctx); !strings.Contains(fmt.Sprint(err), "is the server running") {
		t.Errorf("first connection: %v", err)
	}
	if _, err := known.Me(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("a later connection was not retried: %v", err)
	}
}

func TestARedirectDoesNotCarryTheKeyAway(t *testing.T) {
	elsewhere := script(t)
	_, err := connect(script(t, answer(307, "", "Location", elsewhere.URL))).Me(t.Context())
	if !strings.Contains(fmt.Sprint(err), "was not followed") {
		t.Errorf("err = %v", err)
	}
}

func TestNewNamesABadURLOrKey(t *testing.T) {
	for _, c := range [][3]string{
		{"localhost:8080", "k", "URL"}, {"", "k", "URL"},
		{"http://localhost", " ", "key"}, {"http://localhost", "a\nb", "key"},
	} {
		if _, err := client.New(c[0], c[1]); !strings.Contains(fmt.Sprint(err), c[2]) {
			t.Errorf("New(%q, %q): %v", c[0], c[1], err)
		}
	}
}

func TestAWalkCrossesEmptyPagesAndKeepsBytes(t *testing.T) {
	const order = `{"id":"ord_a", "note":"<\u2028é"}`
	c := connect(script(t,
		expectQuery(t, "count=true&limit=1000&status=PAID%2CSHIPPED", page(order, "c1", true)),
		expectQuery(t, "cursor=c1&limit=1000&status=PAID%2CSHIPPED", page("", "c2", true)),
		page(`{"id":"ord_b","note":"overwrites the first page's buffer"}`, "", false)))
	q := client.OrderQuery{Paging: client.Paging{Count: true}, Statuses: []contract.Status{contract.StatusPaid, contract.StatusShipped}}
	if all := must(collect(c.OrderPagesRaw(t.Context(), q))); len(all) != 3 || string(all[0].Items[0]) != order {
		t.Errorf("pages = %v", all)
	}
}

func TestAWalkReadsNoPageAheadAndFailsWhenStuck(t *testing.T) {
	same := page(`{"id":"ord_a"}`, "c1", true)
	orders := connect(script(t, same, same, same)).Orders(t.Context(), client.OrderQuery{})
	for range orders {
		break
	}
	if _, err := collect(orders); !strings.Contains(fmt.Sprint(err), "stuck") {
		t.Errorf("err = %v", err)
	}
}

func TestAMalformedLineSpoilsOnlyItsOwnResult(t *testing.T) {
	c := connect(script(t, func(w http.ResponseWriter, r *http.Request) {
		if body := string(must(io.ReadAll(r.Body))); body != `{"orders":[{"a": 1.10},{"b":2}]}` ||
			r.Header.Get(contract.HeaderIdempotencyKey) != "mine" {
			t.Errorf("sent %s with %v", body, r.Header)
		}
		answer(200, `{"results":[{"status":201,"id":"a"},{"status":201,"id":"b"}]}`, contract.HeaderIdempotentReplayed, "true")(w, r)
	}))
	lines := [][]byte{[]byte(`{},{}`), []byte(`{"a": 1.10}`), nil, []byte(`{"b":2}`)}
	batch := must(c.CreateOrdersRaw(t.Context(), lines, client.IdempotencyKey("mine")))
	if r := batch.Results; !batch.Replayed || r[0].Status != 400 || r[1].ID != "a" || r[2].Status != 400 || r[3].ID != "b" {
		t.Errorf("batch = %+v", batch)
	}
}

func TestAPatchNamesOnlyWhatChanges(t *testing.T) {
	got := must(json.Marshal(client.OrderPatch{
		Note:            client.Unset[string](),
		ShippingAddress: client.Set(client.AddressPatch{City: client.Set("Leeds")}),
		Metadata:        client.Set(client.MetadataPatch{"a": client.Set("1"), "b": client.Unset[string](), "c": {}}),
	}))
	if want := `{"shippingAddress":{"city":"Leeds"},"note":null,"metadata":{"a":"1","b":null}}`; string(got) != want {
		t.Errorf("patch = %s", got)
	}
}

func TestKeysStayWithTheirLinesWhenOneIsHeldBack(t *testing.T) {
	c := connect(script(t, func(w http.ResponseWriter, r *http.Request) {
		if body := string(must(io.ReadAll(r.Body))); body != `{"orders":[{"b":2}],"keys":["second"]}` {
			t.Errorf("sent %s", body)
		}
		answer(200, `{"results":[{"status":200,"id":"b"}]}`)(w, r)
	}))
	lines := [][]byte{[]byte(`{`), []byte(`{"b":2}`)}
	if _, err := c.CreateOrdersKeyed(t.Context(), lines, nil); err == nil {
		t.Error("lines without keys were accepted")
	}
	if r := must(c.CreateOrdersKeyed(t.Context(), lines, []string{"first", "second"})).Results; r[0].Status != 400 || r[1].ID != "b" {
		t.Errorf("results = %+v", r)
	}
}
