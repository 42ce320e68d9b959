package app

import (
	"context"

	"github.com/orderfeed/orderfeed/internal/api/apikeys"
	"github.com/orderfeed/orderfeed/internal/api/httpapi"
	"github.com/orderfeed/orderfeed/internal/storage/objectstore"
	"github.com/orderfeed/orderfeed/internal/webhook/addressguard"
	"github.com/orderfeed/orderfeed/services/console"
	"github.com/orderfeed/orderfeed/services/export"
	"github.com/orderfeed/orderfeed/services/notify"
	"github.com/orderfeed/orderfeed/services/orders"
)

// All names the three services together.
const All = "all"

// service is a set of routes and the background work behind them.
type service interface {
	Routes() []httpapi.Route
	Run(ctx context.Context) error
}

// builders has orders last, so that no later failure leaves its NATS connection open.
var builders = []struct {
	name  string
	build func(context.Context, *Server) (service, error)
}{{"export", buildExport}, {"notify", buildNotify}, {"orders", buildOrders}}

func buildExport(ctx context.Context, s *Server) (service, error) {
	bucket, err := objectstore.Open(ctx, s.config.S3)
	if err != nil {
		return nil, err
	}
	s.checks = append(s.checks, storeCheck{s3Store, bucket.Ping})
	return export.New(ctx, s.config.Export, export.Dependencies{
		Log: s.log, DB: s.db, Orders: s.orders, Ledger: s.ledger, Keys: s.keys, Bucket: bucket,
		Callbacks: addressguard.New(s.config.WebhookAllowCIDRs), Foreground: s.foreground, PublicURL: s.config.PublicURL,
		Erasures: s.erasures, ErasureGrace: s.config.ErasureGrace,
	})
}

func buildNotify(ctx context.Context, s *Server) (service, error) {
	return notify.New(ctx, s.config.Notify, notify.Dependencies{
		Log: s.log, DB: s.db, Orders: s.orders, Keys: s.keys, Ledger: s.ledger,
		Guard: addressguard.New(s.config.WebhookAllowCIDRs), PublicURL: s.config.PublicURL,
	})
}

func buildOrders(_ context.Context, s *Server) (service, error) {
	s.routes = append(s.routes, console.Routes()...)
	return orders.New(s.config.Orders, orders.Dependencies{
		Log: s.log, NATSURL: s.config.NATSURL, Store: s.orders, Ledger: s.ledger, Keys: s.keys, Foreground: s.foreground,
		APIKeys: apikeys.New(s.db), Erasures: s.erasures,
	})
}
