// Package export is the service that copies a tenant's orders to S3, as they stood at one sequence. It only reads the
// order store. Its instances share all state through MongoDB, so any of them can answer for any export and finish it.
package export

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/orderfeed/orderfeed/internal/api/httpapi"
	"github.com/orderfeed/orderfeed/internal/api/idempotency"
	"github.com/orderfeed/orderfeed/internal/api/paging"
	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/internal/erasure"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/orderstore/search"
	"github.com/orderfeed/orderfeed/internal/storage/keyring"
	"github.com/orderfeed/orderfeed/internal/storage/objectstore"
	"github.com/orderfeed/orderfeed/internal/webhook/addressguard"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/services/export/internal/jobs"
	"github.com/orderfeed/orderfeed/services/export/internal/worker"
)

const (
	exportsPath = "/v1/exports"
	// upkeepPause is how late a deadline or an expiry may be acted on.
	upkeepPause = time.Second
)

// Dependencies is what the Service works with.
type Dependencies struct {
	Log    *slog.Logger
	DB     *mongo.Database
	Orders *orderstore.Store
	Ledger *idempotency.Ledger
	Keys   *keyring.Keyring
	Bucket objectstore.Store
	// PublicURL is where callers reach the API, without a final slash.
	PublicURL string
	// Callbacks judges callback URLs.
	Callbacks *addressguard.Guard
	// Foreground has the requests to which exports give way.
	Foreground *background.Foreground
	Erasures   *erasure.Store
	// ErasureGrace lets a download finish before an export with erased data expires.
	ErasureGrace time.Duration
}

// Service serves exports and works on them.
type Service struct {
	Dependencies
	config Config
	jobs   *jobs.Store
}

// New checks the settings and prepares the service's collections.
func New(ctx context.Context, config Config, with Dependencies) (*Service, error) {
	if err := config.check(); err != nil {
		return nil, err
	}
	if err := with.Bucket.Check(ctx, jobs.RootFolder); errors.Is(err, objectstore.ErrUnchecked) {
		with.Log.Warn("starting without S3", "error", err)
	} else if err != nil {
		return nil, err
	}
	writer, err := worker.Fingerprint(config.Release)
	if err != nil {
		return nil, err
	}
	limits := jobs.Limits{
		Running: config.RunningLimit, Queued: config.QueueLimit, Retention: config.Retention,
		PartOrders: config.PartOrders, PartBytes: config.PartBytes,
	}
	store, err := jobs.Open(ctx, limits, jobs.Dependencies{
		DB: with.DB, Orders: with.Orders, Ledger: with.Ledger, Keys: with.Keys, PublicURL: with.PublicURL,
		Writer: writer,
	})
	if err != nil {
		return nil, err
	}
	return &Service{Dependencies: with, config: config, jobs: store}, nil
}

// Run works on exports, enforces their deadlines and removes their files, until ctx ends.
func (s *Service) Run(ctx context.Context) error {
	var group sync.WaitGroup
	for job, step := range map[string]func(context.Context) error{
		"export deadlines":   s.jobs.FailOverdue,
		"export queue gauge": s.jobs.MeasureQueue,
		"export sweep":       func(ctx context.Context) error { return s.jobs.Sweep(ctx, s.Bucket) },
	} {
		group.Go(func() { background.Loop(ctx, s.Log, job, upkeepPause, nil, step) })
	}
	group.Go(func() { s.jobs.Watch(ctx, s.Log) })
	group.Go(func() {
		s.Erasures.Clean(ctx, s.Log, contract.PlaceExports, func(ctx context.Context, batch *erasure.Batch) error {
			return s.jobs.Erase(ctx, batch, s.Bucket, s.ErasureGrace)
		})
	})
	pool := worker.Pool{
		Workers: s.config.workers(), PartBytes: s.config.PartBytes, PartOrders: s.config.PartOrders,
		RecheckOrders: s.config.RecheckOrders, UploadRetryTime: s.config.S3RetryTime,
		Log: s.Log, Jobs: s.jobs, Orders: s.Orders, Search: search.New(s.Orders),
		Bucket: s.Bucket, Foreground: s.Foreground,
	}
	pool.Run(ctx)
	group.Wait()
	return nil
}

// Routes lists the service's routes.
func (s *Service) Routes() []httpapi.Route {
	const one = exportsPath + "/{id}"
	routes := []httpapi.Route{
		{Method: http.MethodPost, Path: exportsPath, Handle: s.create},
		{Method: http.MethodGet, Path: exportsPath, Params: paging.Params("status"), Handle: s.list},
		{Method: http.MethodGet, Path: one, Handle: s.get},
		{Method: http.MethodDelete, Path: one, Handle: s.delete},
		{Method: http.MethodPost, Path: one + "/cancellation", Handle: s.cancel},
		{
			Method: http.MethodGet, Path: one + "/events", Params: []string{tokenParam},
			KeyHash: s.keyHashInToken, Origins: s.config.CORSOrigins, LongLived: true, Handle: s.events,
		},
	}
	for i := range routes {
		routes[i].Scopes = []contract.Scope{contract.ScopeOrdersRead, contract.ScopeExports}
	}
	return routes
}
