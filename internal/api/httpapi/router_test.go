package httpapi

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/orderfeed/orderfeed/internal/api/admission"
	"github.com/orderfeed/orderfeed/internal/api/apikeys"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func TestMain(m *testing.M) { teststack.Main(m) }

// testServer serves some routes. It has a key with the scope orders:read for each of the tenants "shop" and "other".
type testServer struct {
	*httptest.Server
	t    *testing.T
	keys map[string]string
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func serve(t *testing.T, routes ...Route) *testServer {
	t.Parallel()
	db, err := mongodb.Connect(t.Context(), teststack.MongoURI(t))
	must(t, err)
	t.Cleanup(func() { _ = db.Client().Disconnect(context.Background()) })
	store := apikeys.New(db)
	router, err := NewRouter(Config{Keys: store, Log: slog.New(slog.DiscardHandler)}, routes)
	must(t, err)
	s := &testServer{Server: httptest.NewServer(router), t: t, keys: map[string]string{}}
	t.Cleanup(s.Close)
	for _, tenant := range []string{"shop", "other"} {
		s.keys[tenant], err = store.Create(t.Context(), tenant, contract.ScopeOrdersRead)
		must(t, err)
	}
	return s
}

// reply is a response that stays open until the test ends.
type reply struct{ *http.Response }

// call sends a request, with headers as name, value.
func (s *testServer) call(tenant, method, path string, body io.Reader, headers ...string) reply {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.URL+path, body)
	must(s.t, err)
	request.Header.Set("Authorization", "Bearer "+s.keys[tenant])
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := s.Client().Do(request)
	must(s.t, err)
	s.t.Cleanup(func() { response.Body.Close() })
	return reply{response}
}

// startUpload sends the headers and the start of a POST, and no more.
func (s *testServer) startUpload(tenant, path, header, start string) net.Conn {
	connection, err := net.Dial("tcp", s.Listener.Addr().String())
	must(s.t, err)
	s.t.Cleanup(func() { connection.Close() })
	_, err = fmt.Fprintf(connection, "POST %s HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer %s\r\n%s\r\n\r\n%s",
		path, s.keys[tenant], header, start)
	must(s.t, err)
	return connection
}

func echo(w http.ResponseWriter, r *Request) error { return JSON(w, http.StatusOK, string(r.JSON)) }

func wantRefusal(t *testing.T, response reply) {
	t.Helper()
	if response.StatusCode != http.StatusTooManyRequests || response.Header.Get("Retry-After") != "1" {
		t.Fatalf("got %s with the headers %v", response.Status, response.Header)
	}
}

// chunked hides a body's length from the client.
func chunked(body string) io.Reader { return io.MultiReader(strings.NewReader(body)) }

func TestEveryFailureHasTheErrorFormatAndHidesInternalCauses(t *testing.T) {
	s := serve(t,
		Route{Method: "POST", Path: "/echo", Handle: echo},
		Route{Method: "GET", Path: "/scoped", Scopes: []contract.Scope{contract.ScopeOrdersWrite}, Handle: echo},
		Route{Method: "GET", Path: "/fails", Handle: func(http.ResponseWriter, *Request) error { return errors.New("HIDDEN") }},
		Route{Method: "GET", Path: "/panics", Handle: func(http.ResponseWriter, *Request) error { panic("HIDDEN") }},
	)
	tooLong := strings.Repeat(" ", DefaultMaxBody+1)
	for i, c := range []struct {
		response reply
		want     contract.Code
	}{
		{s.call("shop", "GET", "/none", nil), contract.CodeNotFound},
		{s.call("shop", "PUT", "/echo", nil), contract.CodeMethodNotAllowed},
		{s.call("nobody", "POST", "/echo", nil), contract.CodeUnauthenticated},
		{s.call("shop", "GET", "/scoped", nil), contract.CodeForbidden},
		{s.call("shop", "POST", "/echo?x=1", nil), contract.CodeInvalidParameter},
		{s.call("shop", "POST", "/echo", nil, "Idempotency-Key", strings.Repeat("k", 256)), contract.CodeInvalidParameter},
		{s.call("shop", "POST", "/echo", strings.NewReader(tooLong)), contract.CodePayloadTooLarge},
		{s.call("shop", "POST", "/echo", chunked(tooLong)), contract.CodePayloadTooLarge},
		{s.call("shop", "POST", "/echo", chunked("{}"), "Content-Type", "text/plain"), contract.CodeUnsupportedMediaType},
		{s.call("shop", "GET", "/fails", nil), contract.CodeInternal},
		{s.call("shop", "GET", "/panics", nil), contract.CodeInternal},
	} {
		var got contract.Error
		must(t, json.NewDecoder(c.response.Body).Decode(&got))
		if got.Code != c.want || c.response.StatusCode != c.want.HTTPStatus() ||
			got.TraceID == "" || strings.Contains(got.Message, "HIDDEN") {
			t.Errorf("case %d: got %s and %+v, want %s", i, c.response.Status, got, c.want)
		}
	}
}

func TestABodyArrivesWholeWithOrWithoutALength(t *testing.T) {
	s := serve(t, Route{Method: "POST", Path: "/echo", Handle: echo})
	for _, size := range []int{0, 1, smallBody - 1, smallBody, smallBody + 1, DefaultMaxBody} {
		sent := strings.Repeat("0123456789", size)[:size]
		for _, body := range []io.Reader{strings.NewReader(sent), chunked(sent)} {
			var got string
			response := s.call("shop", "POST", "/echo", body)
			must(t, json.NewDecoder(response.Body).Decode(&got))
			if got != sent || response.Uncompressed != (size > 1024) {
				t.Errorf("sent %d bytes and got %d back; compressed: %t", size, len(got), response.Uncompressed)
			}
		}
	}
}

func TestSlowUploadsUseUpOnlyTheirOwnTenantsShare(t *testing.T) {
	s := serve(t, Route{Method: "POST", Path: "/echo", MaxBody: contract.MaxBatchBytes, Handle: echo})
	announced := fmt.Sprint("Content-Length: ", contract.MaxBatchBytes)
	stalled := []net.Conn{
		s.startUpload("shop", "/echo", announced, ""),
		s.startUpload("shop", "/echo", "Transfer-Encoding: chunked", "fffff\r\n"+strings.Repeat(" ", 2*smallBody)),
	}
	status := func(tenant string, size int) int {
		response := s.call(tenant, "POST", "/echo", strings.NewReader(strings.Repeat(" ", size)))
		defer response.Body.Close()
		return response.StatusCode
	}
	teststack.Eventually(t, "a refusal", func() bool { return status("shop", 2*smallBody) == http.StatusTooManyRequests })

	// One caller reads the answer before it sends its body, and one only after.
	for _, body := range []string{"", strings.Repeat(" ", contract.MaxBatchBytes)} {
		response, err := http.ReadResponse(bufio.NewReader(s.startUpload("shop", "/echo", announced, body)), nil)
		must(t, err)
		wantRefusal(t, reply{response})
		response.Body.Close()
	}
	if small, other := status("shop", 10), status("other", 2*smallBody); small != 200 || other != 200 {
		t.Errorf("a small body got %d, and another tenant %d", small, other)
	}
	stalled[0].Close()
	teststack.Eventually(t, "room again", func() bool { return status("shop", 2*smallBody) == http.StatusOK })
}

func TestATenantOutOfStreamsAndCompressorsStillGetsPlainAnswers(t *testing.T) {
	s := serve(t,
		Route{Method: "POST", Path: "/echo", Handle: echo},
		Route{Method: "GET", Path: "/stream", LongLived: true, Handle: func(w http.ResponseWriter, r *Request) error {
			r.Stream(w, contract.MediaNDJSON, func(stream *Stream) error {
				// This stream stands for many requests.
				r.Ticket.Set(admission.Streams, 1500)
				r.Ticket.Set(admission.Compressors, 16)
				err := stream.Heartbeat("")
				<-r.Context().Done()
				return err
			})
			return nil
		}},
	)
	_, err := bufio.NewReader(s.call("shop", "GET", "/stream", nil).Body).ReadString('\n')
	must(t, err)
	wantRefusal(t, s.call("shop", "GET", "/stream", nil))
	if answer := s.call("shop", "POST", "/echo", chunked(strings.Repeat(" ", 2000))); answer.StatusCode != 200 || answer.Uncompressed {
		t.Errorf("got %s; compressed: %t", answer.Status, answer.Uncompressed)
	}
	if other := s.call("other", "GET", "/stream", nil); other.StatusCode != http.StatusOK {
		t.Errorf("another tenant got %s", other.Status)
	}
}

func TestAStreamFramesItsMessagesAndEndsWithItsError(t *testing.T) {
	long := `"` + strings.Repeat("x", 2*StreamBufferBytes) + `"`
	s := serve(t, Route{Method: "GET", Path: "/stream", LongLived: true, Handle: func(w http.ResponseWriter, r *Request) error {
		r.Stream(w, r.StreamType(), func(stream *Stream) error {
			return errors.Join(stream.Event("a", []byte("1")), stream.Event("b", []byte(long)),
				contract.Errorf(contract.CodeCursorExpired, "Gone."))
		})
		return nil
	}})
	for media, want := range map[string]string{
		contract.MediaNDJSON:      "1\n" + long + "\n{",
		contract.MediaEventStream: "id: a\ndata: 1\n\nid: b\ndata: " + long + "\n\nevent: error\ndata: {",
	} {
		got, err := io.ReadAll(s.call("shop", "GET", "/stream", nil, "Accept", media).Body)
		must(t, err)
		if rest, ok := strings.CutPrefix(string(got), want); !ok || !strings.Contains(rest, "CURSOR_EXPIRED") {
			t.Errorf("%s: got %.100q", media, got)
		}
	}
}
