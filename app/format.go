package app

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"go.mongodb.org/mongo-driver/v2/mongo"
	"golang.org/x/sync/errgroup"

	"github.com/orderfeed/orderfeed/internal/api/httpapi"
	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/orderstore/integrity"
	"github.com/orderfeed/orderfeed/internal/storage/dbformat"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// formatPause is how late a running server notices a change of the database's format.
const formatPause = time.Second

// OpenOrders prepares the orders' collections, and migrates a database of an earlier format. A tenant that cannot be
// migrated is logged and stays locked.
func OpenOrders(ctx context.Context, db *mongo.Database, log *slog.Logger) (*orderstore.Store, error) {
	if _, err := dbformat.Read(ctx, db); err != nil {
		return nil, err
	}
	if err := dbformat.Raise(ctx, db); err != nil {
		return nil, err
	}
	store, err := orderstore.Open(ctx, db)
	if err != nil {
		return nil, err
	}
	err = integrity.Migrate(ctx, store, log)
	if mongodb.Unavailable(err) || ctx.Err() != nil {
		return nil, cmp.Or(err, ctx.Err())
	} else if err != nil {
		log.Error("some tenants could not be migrated", "error", err)
	}
	return store, nil
}

// runServices does the services' background work until ctx ends, or until a later release upgrades the database. From
// then on this server writes nothing more.
func (s *Server) runServices(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	group, ctx := errgroup.WithContext(ctx)
	for _, service := range s.services {
		group.Go(func() error { return service.Run(ctx) })
	}
	background.Loop(ctx, s.log, "watch the database's format", formatPause, nil, func(ctx context.Context) error {
		_, err := dbformat.Read(ctx, s.db)
		if errors.Is(err, dbformat.ErrLater) {
			s.log.Error("this server has stopped working", "error", err)
			s.outdated.Store(true)
			stop()
		}
		return err
	})
	return group.Wait()
}

// whileCurrent makes the routes refuse every request once the database's format has moved past this release.
func (s *Server) whileCurrent(routes []httpapi.Route) []httpapi.Route {
	for i, route := range routes {
		routes[i].Handle = func(w http.ResponseWriter, r *httpapi.Request) error {
			if s.outdated.Load() {
				return errOutdated()
			}
			return route.Handle(w, r)
		}
	}
	return routes
}

func errOutdated() error {
	return contract.Errorf(contract.CodeUnavailable, "A later release has upgraded the database, so this server must be upgraded too.")
}
