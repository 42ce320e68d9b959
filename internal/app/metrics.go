package app

import (
	"net/http"
	"net/http/pprof"

	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// metricsHandler serves the metrics port. It takes no key, which is why it has a port of its own.
func metricsHandler(profiling bool) http.Handler {
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", promhttp.Handler())
	if profiling {
		// No cmdline: flags may hold secrets.
		routes.HandleFunc("GET /debug/pprof/", pprof.Index)
		routes.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
		routes.HandleFunc("GET /debug/pprof/trace", pprof.Trace)
	}
	return routes
}
