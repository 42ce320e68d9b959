package main

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/pkg/replica"
)

func TestImportAndSyncWaitOutOverloadOnEveryRoute(t *testing.T) {
	sh, api := connected(t)
	server, err := url.Parse(api.URL)
	apptest.Must(t, err)
	forward := httputil.NewSingleHostReverseProxy(server)
	var mu sync.Mutex
	requests := map[string]int{}
	// The proxy admits only every third request of each kind.
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		kind := r.Method + r.URL.Path + r.Header.Get("Accept")
		mu.Lock()
		requests[kind]++
		admitted := requests[kind]%3 == 0
		mu.Unlock()
		if admitted {
			forward.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Retry-After", "0")
		w.WriteHeader(http.StatusTooManyRequests)
	}))
	t.Cleanup(proxy.Close)
	sh = sh.with("ORDERFEED_URL=" + proxy.URL)

	sh.write("orders.jsonl", strings.Repeat(apptest.OrderJSON()+"\n", 1500))
	imported(sh.start("import", "orders.jsonl", "--label", "a").exits(0, "429"), 1500, 0, 0)
	run := parseLines[replica.Run](t, sh.run("sync", "sqlite:orders.db", "--verify"))[0]
	equal(t, "the content digest", *run.ContentDigest, api.Head().ContentDigest)
	equal(t, "detours", strings.Join(run.Notes, "\n"), "")
}
