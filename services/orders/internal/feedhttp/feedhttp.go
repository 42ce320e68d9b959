// Package feedhttp serves GET /v1/changes: as pages, long polls and streams. A reader catches up from MongoDB, and then
// follows a hub that it shares with the others.
package feedhttp

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/orderfeed/orderfeed/internal/api/httpapi"
	"github.com/orderfeed/orderfeed/internal/api/paging"
	"github.com/orderfeed/orderfeed/internal/changes"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

var openStreams = promauto.NewGauge(prometheus.GaugeOpts{
	Name: "orderfeed_feed_open_streams", Help: "SSE and NDJSON streams of the feed that are open.",
})

// Feed is the change feed over HTTP.
type Feed struct {
	store  *orderstore.Store
	reader *changes.Reader
	hubs   *changes.Hubs
}

// New makes the Feed.
func New(store *orderstore.Store, reader *changes.Reader, hubs *changes.Hubs) *Feed {
	return &Feed{store: store, reader: reader, hubs: hubs}
}

// Routes lists the feed's routes.
func (f *Feed) Routes() []httpapi.Route {
	return []httpapi.Route{{
		Method: http.MethodGet, Path: "/v1/changes", Scopes: []contract.Scope{contract.ScopeOrdersRead},
		Params: paging.Params("until", "start", "wait"), LongLived: true, Handle: f.list,
	}}
}
