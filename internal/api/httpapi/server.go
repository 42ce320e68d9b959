package httpapi

import (
	"log/slog"
	"net/http"
	"time"
)

// NewServer makes an HTTP server that no slow or silent caller can hold for ever.
func NewServer(handler http.Handler, log *slog.Logger) *http.Server {
	return &http.Server{
		Handler:           handler,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
		MaxHeaderBytes:    64 << 10,
		ReadHeaderTimeout: 10 * time.Second,
		// The largest batch arrives within it at 1.2 Mbit/s.
		ReadTimeout: 2 * time.Minute,
		// Streams renew it as they write.
		WriteTimeout: 3 * time.Minute,
		// Longer than a load balancer's, so that the balancer is the one to close.
		IdleTimeout: 2 * time.Minute,
	}
}
