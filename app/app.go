// Package app wires stores and services into a server. The binary, the tests and the benchmarks all start it, so they
// all run the same thing.
package app

import (
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"go.mongodb.org/mongo-driver/v2/mongo"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"github.com/orderfeed/orderfeed/internal/api/httpapi"
	"github.com/orderfeed/orderfeed/internal/api/idempotency"
	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/internal/base/telemetry"
	"github.com/orderfeed/orderfeed/internal/erasure"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/storage/keyring"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
)

// Server is one or all of the services, connected to their stores.
type Server struct {
	config   Config
	log      *slog.Logger
	db       *mongo.Database
	keys     *keyring.Keyring
	ledger   *idempotency.Ledger
	orders   *orderstore.Store
	erasures *erasure.Store

	// foreground has the orders API's requests, to which exports give way.
	foreground *background.Foreground

	services []service
	routes   []httpapi.Route
	checks   []storeCheck
	draining atomic.Bool
	// outdated is set once a later release has upgraded the database.
	outdated atomic.Bool
	// tracing is nil without a collector.
	tracing *sdktrace.TracerProvider
}

// New connects to the stores and prepares them for the named service, or for All. It waits a while for a MongoDB that
// is not up yet. Any number of instances may do so at once.
func New(ctx context.Context, config Config, log *slog.Logger, name string) (*Server, error) {
	if err := config.check(); err != nil {
		return nil, err
	}
	level, err := config.Operations.level()
	if err != nil {
		return nil, err
	}
	log = telemetry.NewLog(log, level)
	deadline := time.Now().Add(config.Operations.StartupWait)
	for {
		s, err := open(ctx, config, log, name)
		if err == nil || !mongodb.Unavailable(err) || time.Now().After(deadline) {
			return s, err
		}
		log.Warn("waiting for MongoDB", "error", err)
		if !background.Sleep(ctx, 250*time.Millisecond) {
			return nil, ctx.Err()
		}
	}
}

func open(ctx context.Context, config Config, log *slog.Logger, name string) (*Server, error) {
	db, err := config.Connect(ctx)
	if err != nil {
		return nil, err
	}
	mongodb.SetLog(db, log)
	s := &Server{config: config, log: log, db: db, foreground: background.NewForeground()}
	s.checks = []storeCheck{{mongoDBStore, func(ctx context.Context) error { return db.Client().Ping(ctx, nil) }}}
	if err := s.build(ctx, name); err != nil {
		s.disconnect()
		return nil, err
	}
	return s, nil
}

func (s *Server) build(ctx context.Context, name string) (err error) {
	if err := mongodb.CheckNeeds(ctx, s.db); err != nil {
		return err
	}
	s.tracing, err = telemetry.NewTracing(ctx, s.log, name)
	if err != nil {
		return err
	}
	s.keys, err = keyring.Open(ctx, s.db, s.config.Secret, s.config.PreviousSecret)
	if err != nil {
		return err
	}
	s.ledger, err = idempotency.Open(ctx, s.db, s.keys)
	if err != nil {
		return err
	}
	s.orders, err = OpenOrders(ctx, s.db, s.log)
	if err != nil {
		return err
	}
	s.erasures, err = erasure.Open(ctx, s.orders, s.keys)
	if err != nil {
		return err
	}
	s.routes = s.publicRoutes()
	for _, builder := range builders {
		if name != builder.name && name != All {
			continue
		}
		built, err := builder.build(ctx, s)
		if err != nil {
			return fmt.Errorf("%s service: %w", builder.name, err)
		}
		s.services = append(s.services, built)
		s.routes = append(s.routes, s.whileCurrent(built.Routes())...)
	}
	return nil
}

// Routes lists what the server serves.
func (s *Server) Routes() []httpapi.Route { return s.routes }
