package app

import (
	"context"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/orderfeed/orderfeed/internal/api/httpapi"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// checkTimeout is shorter than a probe's, so that a hanging store is named rather than timed out on.
const checkTimeout = 2 * time.Second

var storeUp = promauto.NewGaugeVec(prometheus.GaugeOpts{
	Name: "orderfeed_store_up", Help: "Whether the store answered when /readyz last asked it.",
}, []string{"store"})

type health struct {
	Status string `json:"status"`
}

// publicRoutes are served by every service, without a key.
func (s *Server) publicRoutes() []httpapi.Route {
	get := func(path string, handle httpapi.Handler) httpapi.Route {
		return httpapi.Route{Method: http.MethodGet, Path: path, Public: true, Untraced: true, Handle: handle}
	}
	return []httpapi.Route{
		get("/healthz", func(w http.ResponseWriter, _ *httpapi.Request) error {
			return httpapi.JSON(w, http.StatusOK, health{"ok"})
		}),
		get("/readyz", s.ready),
		get("/openapi.yaml", func(w http.ResponseWriter, _ *httpapi.Request) error {
			w.Header().Set("Content-Type", "application/yaml")
			_, _ = w.Write(contract.OpenAPI)
			return nil
		}),
	}
}

// ready leaves NATS out: no request needs it, and the relay catches up when it returns.
func (s *Server) ready(w http.ResponseWriter, r *httpapi.Request) error {
	if s.outdated.Load() {
		return errOutdated()
	}
	if s.draining.Load() {
		return contract.Errorf(contract.CodeUnavailable, "The server is shutting down.")
	}
	// A caller that leaves must not make a store look down.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), checkTimeout)
	defer cancel()
	for store, check := range s.checks {
		if err := check(ctx); err != nil {
			storeUp.WithLabelValues(store).Set(0)
			s.log.Warn("not ready", "store", store, "error", err)
			return contract.Errorf(contract.CodeUnavailable, "%s does not answer.", store)
		}
		storeUp.WithLabelValues(store).Set(1)
	}
	return httpapi.JSON(w, http.StatusOK, health{"ok"})
}
