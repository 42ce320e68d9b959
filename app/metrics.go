package app

import (
	"net"
	"net/http"
	"net/http/pprof"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/orderfeed/orderfeed/internal/api/httpapi"
)

// serveMetrics serves until the result is closed. It takes no key, which is why it has a port of its own.
func (s *Server) serveMetrics(address string) (*http.Server, error) {
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", promhttp.Handler())
	if s.config.Operations.Profiling {
		// No cmdline: flags may hold secrets.
		routes.HandleFunc("GET /debug/pprof/", pprof.Index)
		routes.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
		routes.HandleFunc("GET /debug/pprof/trace", pprof.Trace)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	s.log.Info("serving metrics", "address", listener.Addr().String())
	server := httpapi.NewServer(routes, s.log)
	go func() { _ = server.Serve(listener) }()
	return server, nil
}
