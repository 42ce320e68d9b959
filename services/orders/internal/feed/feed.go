// Package feed hands out each tenant's changes in commit order, over HTTP and NATS.
package feed

import (
	"context"
	"log/slog"

	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/orderfeed/orderfeed/internal/httpapi"
	"github.com/orderfeed/orderfeed/internal/orderstore"
)

// Config holds the feed's settings.
type Config struct{}

// Feed is the change feed.
type Feed struct{}

// New makes the Feed.
func New(Config, string, *slog.Logger, *mongo.Database, *orderstore.Store) (*Feed, error) {
	return &Feed{}, nil
}

// Routes lists the feed's routes.
func (*Feed) Routes() []httpapi.Route { return nil }

// Run works until ctx ends.
func (*Feed) Run(ctx context.Context) error {
	<-ctx.Done()
	return nil
}
