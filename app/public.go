package app

import (
	"net/http"

	"github.com/orderfeed/orderfeed/internal/api/httpapi"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// publicRoutes are served by every service, without a key.
func (s *Server) publicRoutes() []httpapi.Route {
	get := func(path string, handle httpapi.Handler) httpapi.Route {
		return httpapi.Route{Method: http.MethodGet, Path: path, Public: true, Untraced: true, Handle: handle}
	}
	return []httpapi.Route{
		get("/healthz", alive),
		get("/readyz", s.ready),
		get("/openapi.yaml", func(w http.ResponseWriter, _ *httpapi.Request) error {
			w.Header().Set("Content-Type", "application/yaml")
			_, _ = w.Write(contract.OpenAPI)
			return nil
		}),
	}
}
