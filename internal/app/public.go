package app

import (
	"context"
	"net/http"
	"time"

	"github.com/orderfeed/orderfeed/internal/httpapi"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// checkTimeout is shorter than a probe's, so that a hanging store is named rather than timed out on.
const checkTimeout = 2 * time.Second

type health struct {
	Status string `json:"status"`
}

// publicRoutes are served by every service, without a key.
func (s *Server) publicRoutes() []httpapi.Route {
	get := func(path string, handle httpapi.Handler) httpapi.Route {
		return httpapi.Route{Method: http.MethodGet, Path: path, Public: true, Handle: handle}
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

func (s *Server) ready(w http.ResponseWriter, r *httpapi.Request) error {
	ctx, cancel := context.WithTimeout(r.Context(), checkTimeout)
	defer cancel()
	for store, check := range s.checks {
		if err := check(ctx); err != nil {
			s.log.Warn("not ready", "store", store, "error", err)
			return contract.Errorf(contract.CodeUnavailable, "%s does not answer.", store)
		}
	}
	return httpapi.JSON(w, http.StatusOK, health{"ok"})
}
