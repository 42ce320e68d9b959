// Package app wires stores and services into a server. The binary, the tests and the benchmarks all start it, so they
// all run the same thing.
package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"go.mongodb.org/mongo-driver/v2/mongo"
	"golang.org/x/sync/errgroup"

	"github.com/orderfeed/orderfeed/internal/apikeys"
	"github.com/orderfeed/orderfeed/internal/httpapi"
	"github.com/orderfeed/orderfeed/internal/idempotency"
	"github.com/orderfeed/orderfeed/internal/keyring"
	"github.com/orderfeed/orderfeed/internal/orderstore"
)

// drainTimeout is how long requests under way get to finish. It is longer than any one may take.
const drainTimeout = 20 * time.Second

// All names the three services together.
const All = "all"

// service is a set of routes and the background work behind them.
type service interface {
	Routes() []httpapi.Route
	Run(ctx context.Context) error
}

// builders make the services by name.
var builders = map[string]func(context.Context, *Server) (service, error){
	"orders": buildOrders,
	"export": buildExport,
	"notify": buildNotify,
}

// Server is one or all of the services, connected to their stores.
type Server struct {
	config Config
	log    *slog.Logger
	db     *mongo.Database
	keys   *keyring.Keyring
	ledger *idempotency.Ledger
	orders *orderstore.Store

	services []service
	routes   []httpapi.Route
	// checks tell whether the stores answer, by name.
	checks map[string]func(context.Context) error
}

// New connects to the stores and prepares them for the named service, or for All.
func New(ctx context.Context, config Config, log *slog.Logger, name string) (*Server, error) {
	if err := config.check(); err != nil {
		return nil, err
	}
	db, err := config.Connect(ctx)
	if err != nil {
		return nil, err
	}
	s := &Server{config: config, log: log, db: db, checks: map[string]func(context.Context) error{
		"MongoDB": func(ctx context.Context) error { return db.Client().Ping(ctx, nil) },
	}}
	if err := s.build(ctx, name); err != nil {
		s.disconnect()
		return nil, err
	}
	return s, nil
}

func (s *Server) build(ctx context.Context, name string) (err error) {
	if s.keys, err = keyring.Open(ctx, s.db, s.config.Secret, s.config.PreviousSecret); err != nil {
		return err
	}
	if s.ledger, err = idempotency.Open(ctx, s.db, s.keys); err != nil {
		return err
	}
	if s.orders, err = orderstore.Open(ctx, s.db, s.ledger); err != nil {
		return err
	}
	s.routes = s.publicRoutes()
	for candidate, build := range builders {
		if name != candidate && name != All {
			continue
		}
		built, err := build(ctx, s)
		if err != nil {
			return fmt.Errorf("%s service: %w", candidate, err)
		}
		s.services, s.routes = append(s.services, built), append(s.routes, built.Routes()...)
	}
	return nil
}

// Routes lists what the server serves.
func (s *Server) Routes() []httpapi.Route { return s.routes }

// Run serves until ctx ends, then lets requests under way finish and disconnects.
func (s *Server) Run(ctx context.Context, listener net.Listener) error {
	defer s.disconnect()
	group, ctx := errgroup.WithContext(ctx)
	handler, err := httpapi.NewRouter(httpapi.Config{
		Keys: apikeys.New(s.db), Log: s.log, RateLimit: s.config.RateLimit, PublicURL: s.config.PublicURL, Draining: ctx.Done(),
	}, s.routes)
	if err != nil {
		return err
	}
	server := httpapi.NewServer(handler, s.log)
	if address := s.config.Operations.MetricsListen; address != "" {
		metricsListener, err := net.Listen("tcp", address)
		if err != nil {
			return fmt.Errorf("ORDERFEED_METRICS_LISTEN: %w", err)
		}
		s.log.Info("serving metrics", "address", metricsListener.Addr().String())
		metrics := httpapi.NewServer(metricsHandler(s.config.Operations.Profiling), s.log)
		defer metrics.Close()
		go func() { _ = metrics.Serve(metricsListener) }()
	}
	for _, service := range s.services {
		group.Go(func() error { return service.Run(ctx) })
	}
	group.Go(func() error {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	group.Go(func() error {
		<-ctx.Done()
		drain, cancel := context.WithTimeout(context.Background(), drainTimeout)
		defer cancel()
		_ = server.Shutdown(drain) // Whoever is still connected after it is cut off.
		return server.Close()
	})
	return group.Wait()
}

func (s *Server) disconnect() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = s.db.Client().Disconnect(ctx)
}
