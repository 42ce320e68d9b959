package feed

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

var openStreams = promauto.NewGauge(prometheus.GaugeOpts{
	Name: "orderfeed_feed_open_streams", Help: "SSE and NDJSON streams of the feed that are open.",
})
