package client_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

const expired = `{"type":"error","code":"CURSOR_EXPIRED","message":"reload"}` + "\n"

func event(n int) string {
	return fmt.Sprintf(`{"type":"order.created","sequence":"%020d","cursor":"%d","data":{"id":"ord_%d"}}`+"\n", n, n, n)
}

func ndjson(text string, then http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", contract.MediaNDJSON)
		_, _ = io.WriteString(w, text)
		w.(http.Flusher).Flush()
		then(w, r)
	}
}

func finish(http.ResponseWriter, *http.Request)         {}
func staySilent(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func TestFollowGivesEachEventOnceWhereverTheStreamIsCut(t *testing.T) {
	const total = 300
	var mu sync.Mutex
	random := rand.New(rand.NewPCG(1, 2))
	c := connect(serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Accept") != contract.MediaNDJSON {
			page(event(1), "1", false)(w, r)
			return
		}
		var rest strings.Builder
		for n := must(strconv.Atoi(r.FormValue("cursor"))); n < total; n++ {
			rest.WriteString(event(n+1) + "\n")
		}
		rest.WriteString(expired)
		mu.Lock()
		cut, ending := min(random.IntN(900), rest.Len()), []http.HandlerFunc{hangUp, finish}[random.IntN(2)]
		mu.Unlock()
		ndjson(rest.String()[:cut], ending)(w, r)
	}))
	events, err := collect(c.Follow(t.Context(), client.FeedQuery{}))
	if len(events) != total || !contract.HasCode(err, contract.CodeCursorExpired) {
		t.Fatalf("%d events, then %v", len(events), err)
	}
	for i, event := range events {
		if want := fmt.Sprintf(`{"id":"ord_%d"}`, i+1); string(event.Data) != want || int(event.Sequence) != i+1 {
			t.Fatalf("event %d = %+v", i+1, event)
		}
	}
}

func TestFollowLeavesASilentStreamAndResumesFromItsHeartbeat(t *testing.T) {
	policy := quick
	policy.Silence = 300 * time.Millisecond
	c := connect(serve(t, func(w http.ResponseWriter, r *http.Request) {
		map[string]http.HandlerFunc{
			"limit=1000&start=now": page("", "5", false),
			"cursor=5":             ndjson(`{"type":"heartbeat","cursor":"6"}`+"\n", staySilent),
			"cursor=6":             ndjson(event(7), staySilent),
		}[r.URL.RawQuery](w, r)
	}), client.WithRetryPolicy(policy))
	for event, err := range c.Follow(t.Context(), client.FeedQuery{Start: client.StartNow}) {
		if err != nil || event.Cursor != "7" {
			t.Errorf("got %+v, %v", event, err)
		}
		break
	}
}

func TestFollowEndsAtUntil(t *testing.T) {
	c := connect(script(t,
		expectQuery(t, "limit=1000&start=oldest&until=2", page(event(1), "1", true)),
		expectQuery(t, "cursor=1&limit=1000&until=2", page(event(2), "2", false))))
	batches := must(collect(c.FollowBatches(t.Context(), client.FeedQuery{Start: client.StartOldest, Until: "2"})))
	if len(batches) != 2 || !batches[0].HasMore || batches[1].HasMore || batches[1].Cursor != "2" {
		t.Errorf("batches = %+v", batches)
	}
}

func exportState(status contract.ExportStatus, done int) string {
	return fmt.Sprintf(`{"id":"exp_a","status":%q,"progress":{"partsDone":%d},"error":{"code":"EXPORT_TIMED_OUT"}}`+"\n", status, done)
}

func TestWatchStreamsThenPollsAndNeverGoesBack(t *testing.T) {
	c := connect(script(t,
		answer(200, exportState(contract.ExportPartial, 1)),
		ndjson(exportState(contract.ExportQueued, 0)+`{"type":"heartbeat"}`+"\n"+exportState(contract.ExportPartial, 2), finish),
		answer(200, exportState(contract.ExportPartial, 2)),
		answer(502, ""),
		answer(200, exportState(contract.ExportFailed, 3))))
	states, err := collect(c.WatchExport(t.Context(), "exp_a"))
	if len(states) != 3 || states[1].Progress.PartsDone != 2 || !contract.HasCode(err, contract.CodeExportTimedOut) {
		t.Errorf("states %+v, then %v", states, err)
	}
}

func TestWaitEndsOnTheStreamsLastEvent(t *testing.T) {
	c := connect(script(t, answer(200, exportState(contract.ExportQueued, 0)),
		ndjson(exportState(contract.ExportCompleted, 1), staySilent)))
	if export := must(c.WaitExport(t.Context(), "exp_a")); export.Status != contract.ExportCompleted {
		t.Errorf("export = %+v", export)
	}
}
