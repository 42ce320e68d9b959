package feed

import (
	"context"
	"errors"
	"log/slog"
	"maps"

	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
)

// A round is one read of the store. Its tenants share its events, so no backlog holds up another tenant for long.
const (
	roundTenants = 128
	roundEvents  = 2048
)

// readRound gives use what follows each tenant's position. A Listing with More set has at least one version. Only an
// outage fails the round: a tenant whose history is damaged is logged, and must not stop the others.
func readRound(ctx context.Context, log *slog.Logger, store *orderstore.Store, after map[string]orderstore.Position, use func(orderstore.Listing) error) error {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	listings, err := store.Backlogs(ctx, after, roundEvents)
	if err != nil {
		return err
	}
	headless := maps.Clone(after)
	for _, listing := range listings {
		var err error
		tenant := listing.Head.Tenant
		delete(headless, tenant)
		if listing.More && len(listing.Versions) == 0 {
			listing, err = store.Changes(ctx, tenant, after[tenant], 1)
		}
		if err == nil {
			err = use(listing)
		}
		if mongodb.Unavailable(err) || errors.Is(err, context.Canceled) {
			return err
		} else if err != nil {
			log.Error("a tenant's events cannot be read", "tenant", tenant, "error", err)
		}
	}
	// A restore has removed these. Reading a head makes a new one, which wakes those who must be told.
	for tenant := range headless {
		if _, err := store.Head(ctx, tenant); err != nil {
			return err
		}
	}
	return nil
}
