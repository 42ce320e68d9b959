package app

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/orderfeed/orderfeed/internal/api/apikeys"
	"github.com/orderfeed/orderfeed/internal/api/httpapi"
	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
)

// drainTimeout is how long requests under way get to finish. It is longer than any one may take.
const drainTimeout = 20 * time.Second

// Run serves until ctx ends. It then turns unready, goes on serving for the drain delay, lets requests under way
// finish, and disconnects.
func (s *Server) Run(ctx context.Context, listener net.Listener) error {
	defer s.disconnect()
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	group, working := errgroup.WithContext(serving)
	server, err := s.apiServer(working.Done())
	if err != nil {
		return err
	}
	if address := s.config.Operations.MetricsListen; address != "" {
		metrics, err := s.serveMetrics(address)
		if err != nil {
			return fmt.Errorf("ORDERFEED_METRICS_LISTEN: %w", err)
		}
		defer metrics.Close()
	}
	group.Go(func() error { return s.runServices(working) })
	group.Go(func() error {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	group.Go(func() error {
		select {
		case <-working.Done():
		case <-ctx.Done():
			s.draining.Store(true)
			s.log.Info("draining")
			background.Sleep(working, s.config.Operations.DrainDelay)
			stop()
		}
		drain, cancel := context.WithTimeout(context.Background(), drainTimeout)
		defer cancel()
		_ = server.Shutdown(drain) // Whoever is still connected after it is cut off.
		return server.Close()
	})
	return group.Wait()
}

// apiServer ends its streams when stopping is closed.
func (s *Server) apiServer(stopping <-chan struct{}) (*http.Server, error) {
	config := httpapi.Config{
		Keys: apikeys.New(s.db), Log: s.log, RateLimit: s.config.RateLimit, Draining: stopping,
	}
	if s.tracing != nil {
		config.Tracing = s.tracing
	}
	router, err := httpapi.NewRouter(config, s.routes)
	if err != nil {
		return nil, err
	}
	return httpapi.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Busy connections move to other instances now, instead of being closed later under their next request.
		if s.draining.Load() {
			w.Header().Set("Connection", "close")
		}
		router.ServeHTTP(w, r)
	}), s.log), nil
}

func (s *Server) disconnect() {
	mongodb.Disconnect(context.Background(), s.db)
	if s.tracing != nil {
		flush, cancel := context.WithTimeout(context.Background(), 3*time.Second)
		defer cancel()
		_ = s.tracing.Shutdown(flush) // Spans are not worth a failed exit.
	}
}
