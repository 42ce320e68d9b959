package commit

import (
	"context"

	"github.com/orderfeed/orderfeed/internal/api/idempotency"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
)

// try decides a write as it would be committed now, and stores nothing.
func (c *Committer) try(ctx context.Context, write Write) (idempotency.Response, error) {
	write.Key = nil
	p := &pending{Write: write}
	alone := &groupCommit{Committer: c, group: []*pending{p}, tenants: []string{p.Tenant}}
	// The transaction gives the reads one snapshot.
	err := mongodb.Transact(ctx, c.store.DB, func(ctx context.Context) error {
		heads, err := alone.findHeads(ctx)
		if err != nil {
			return err
		}
		return alone.decideFrom(ctx, heads)
	})
	if err != nil {
		return idempotency.Response{}, err
	}
	return p.response, p.err
}
