package changes

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
)

// A round is one read of the store for many tenants. They share its events, so no backlog holds up another for long.
const (
	// RoundTenants is the most tenants to ask for in one round.
	RoundTenants = 128
	roundEvents  = 2048
)

// ReadRound gives use each tenant's Backlog after its position, with at least one version if there is any. Only an
// outage fails the round. If use fails for one tenant, that is logged and counted, and the others go on.
func (r *Reader) ReadRound(ctx context.Context, after map[string]orderstore.Position, use func(Backlog) error) error {
	ctx, cancel := context.WithTimeout(ctx, ReadTimeout)
	defer cancel()
	backlogs, err := r.backlogs(ctx, after, roundEvents)
	if err != nil {
		return fmt.Errorf("read the tenants' changes: %w", err)
	}
	headless := maps.Clone(after)
	for _, backlog := range backlogs {
		tenant := backlog.Head.Tenant
		delete(headless, tenant)
		err := r.handOver(ctx, *backlog, use)
		if mongodb.Unavailable(err) || errors.Is(err, context.Canceled) {
			return err
		} else if err != nil {
			r.failures.add(tenant, err)
		}
	}
	// A restore has removed these. Reading a head makes a new one, which wakes those who must be told.
	for tenant := range headless {
		if _, err := r.store.Head(ctx, tenant); err != nil {
			return err
		}
	}
	return nil
}

func (r *Reader) handOver(ctx context.Context, backlog Backlog, use func(Backlog) error) (err error) {
	defer background.Recover(&err)
	if backlog.length() > 0 && len(backlog.Versions) == 0 {
		backlog, err = r.backlog(ctx, backlog.Head.Tenant, backlog.After, 1)
		if err != nil {
			return err
		}
	}
	return use(backlog)
}

// AgeOfOldest is the age of the oldest event after any of the positions.
func (r *Reader) AgeOfOldest(ctx context.Context, positions map[string]orderstore.Position) (age time.Duration, err error) {
	for tenants := range slices.Chunk(slices.Collect(maps.Keys(positions)), RoundTenants) {
		after := make(map[string]orderstore.Position, len(tenants))
		for _, tenant := range tenants {
			after[tenant] = positions[tenant]
		}
		backlogs, err := r.backlogs(ctx, after, len(after))
		if err != nil {
			return 0, fmt.Errorf("read the tenants' next changes: %w", err)
		}
		for _, backlog := range backlogs {
			// If the next event cannot be read, it is at least as old as the last one.
			oldest := backlog.Head.Time
			if len(backlog.Versions) > 0 {
				oldest = backlog.Versions[0].UpdatedAt()
			}
			if !oldest.IsZero() {
				age = max(age, time.Since(oldest))
			}
		}
	}
	return age, nil
}
