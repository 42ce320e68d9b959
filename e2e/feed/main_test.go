// These tests follow the feed through the orders service, MongoDB and NATS.
package feed_test

import (
	"bufio"
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func TestMain(m *testing.M) { apptest.Main(m) }

type eventPage = contract.Page[contract.Event]

func start(t *testing.T) *apptest.Caller {
	t.Helper()
	return apptest.NewDeployment(t).Serve("orders").Caller("shop")
}

func patch(c *apptest.Caller, id, body string) *apptest.Reply {
	return c.Do(http.MethodPatch, "/v1/orders/"+id, body).Want(http.StatusOK)
}

func remove(c *apptest.Caller, id string) {
	c.Do(http.MethodDelete, "/v1/orders/"+id, "").Want(http.StatusNoContent)
}

// openStore is the order store as the operator's commands and the export service use it.
func openStore(t *testing.T, d *apptest.Deployment) *orderstore.Store {
	t.Helper()
	store, err := orderstore.Open(t.Context(), d.DB())
	apptest.Must(t, err)
	return store
}

func page(c *apptest.Caller, query string) eventPage {
	return apptest.Decode[eventPage](c.Get("/v1/changes?" + query).Want(http.StatusOK))
}

// liveStream is an open response of /v1/changes.
type liveStream struct {
	t     *testing.T
	lines *bufio.Scanner
}

func openStream(t *testing.T, c *apptest.Caller, media, query string, headers ...string) *liveStream {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, c.URL+"/v1/changes?"+query, nil)
	apptest.Must(t, err)
	request.Header.Set("Authorization", "Bearer "+c.Key)
	request.Header.Set("Accept", media)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := (&http.Client{Timeout: 2 * time.Minute}).Do(request)
	apptest.Must(t, err)
	t.Cleanup(func() { response.Body.Close() })
	if response.StatusCode != http.StatusOK || response.Header.Get("Content-Type") != media {
		t.Fatalf("got %s in %s", response.Status, response.Header.Get("Content-Type"))
	}
	lines := bufio.NewScanner(response.Body)
	lines.Buffer(nil, 1<<20)
	return &liveStream{t: t, lines: lines}
}

// message is any message of a stream, with its SSE id.
type message struct {
	contract.Event
	Code  contract.Code `json:"code"`
	sseID string
}

// next reads a message, or reports that the stream has ended.
func (s *liveStream) next() (m message, ok bool) {
	s.t.Helper()
	for s.lines.Scan() {
		line := strings.TrimPrefix(s.lines.Text(), "data: ")
		if id, isID := strings.CutPrefix(line, "id: "); isID {
			m.sseID = id
		} else if strings.HasPrefix(line, "{") {
			apptest.Must(s.t, json.Unmarshal([]byte(line), &m))
			return m, true
		}
	}
	apptest.Must(s.t, s.lines.Err())
	return m, false
}

// skipHeartbeats reads the next event or error.
func (s *liveStream) skipHeartbeats() message {
	s.t.Helper()
	for {
		m, ok := s.next()
		if !ok {
			s.t.Fatal("the stream ended")
		}
		if m.Type != contract.MessageHeartbeat {
			return m
		}
	}
}

// want reads the events with the sequences from first to last.
func (s *liveStream) want(first, last int) {
	s.t.Helper()
	for sequence := first; sequence <= last; sequence++ {
		if m := s.skipHeartbeats(); int(m.Sequence) != sequence {
			s.t.Fatalf("got %s %s with sequence %d, want %d", m.Type, m.Code, m.Sequence, sequence)
		}
	}
}
