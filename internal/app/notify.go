package app

import (
	"context"

	"github.com/orderfeed/orderfeed/internal/addressguard"
	"github.com/orderfeed/orderfeed/services/notify"
)

// NotifyConfig holds the notify service's settings.
type NotifyConfig = notify.Config

func buildNotify(ctx context.Context, s *Server) (service, error) {
	return notify.New(ctx, s.config.Notify, addressguard.New(s.config.WebhookAllowCIDRs), s.log, s.db, s.keys, s.ledger)
}
