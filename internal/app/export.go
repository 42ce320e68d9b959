package app

import (
	"context"

	"github.com/orderfeed/orderfeed/internal/addressguard"
	"github.com/orderfeed/orderfeed/internal/objectstore"
	"github.com/orderfeed/orderfeed/services/export"
)

// ExportConfig holds the export service's settings.
type ExportConfig = export.Config

func buildExport(ctx context.Context, s *Server) (service, error) {
	bucket, err := objectstore.Open(ctx, s.config.S3)
	if err != nil {
		return nil, err
	}
	s.checks["S3"] = bucket.Ping
	return export.New(ctx, s.config.Export, export.Dependencies{
		Log: s.log, DB: s.db, Orders: s.orders, Ledger: s.ledger, Keys: s.keys, Bucket: bucket,
		Callbacks: addressguard.New(s.config.WebhookAllowCIDRs),
	})
}
