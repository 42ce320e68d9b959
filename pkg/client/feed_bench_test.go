package client_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/orderfeed/orderfeed/internal/order/sample"
	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// BenchmarkFollow reads a thousand events of sample orders from a stream that costs the server nothing.
func BenchmarkFollow(b *testing.B) {
	var lines strings.Builder
	for orders := range sample.Batches(1, 1000) {
		for _, order := range orders {
			lines.Write(must(json.Marshal(contract.Event{Type: contract.EventOrderCreated, Cursor: "1", Data: must(json.Marshal(order))})))
			lines.WriteByte('\n')
		}
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Accept") == contract.MediaNDJSON {
			ndjson(lines.String()+expired, finish)(w, r)
		} else {
			page("", "0", false)(w, r)
		}
	}))
	defer server.Close()
	c := must(client.New(server.URL, "key"))
	for name, use := range map[string]func(contract.Event){
		"events": func(contract.Event) {},
		"orders": func(event contract.Event) { must(event.Order()) },
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(lines.Len()))
			for b.Loop() {
				for event, err := range c.Follow(b.Context(), client.FeedQuery{}) {
					if err == nil {
						use(event)
					} else if !contract.HasCode(err, contract.CodeCursorExpired) {
						b.Fatal(err)
					}
				}
			}
		})
	}
}
