package orderstore

import (
	"context"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
)

// ResetFeed starts a new history for every tenant, as is needed after restoring a backup: each old cursor and each
// earlier updatedSince then gets CURSOR_EXPIRED. Orders and sequences stay as they are. It is safe to run again.
func (s *Store) ResetFeed(ctx context.Context) (tenants int, err error) {
	heads, err := s.Heads(ctx)
	if err != nil {
		return 0, err
	}
	for _, head := range heads {
		if err := mongodb.Transact(ctx, s.db, func(ctx context.Context) error { return s.reset(ctx, head.Tenant) }); err != nil {
			return tenants, err
		}
		tenants++
	}
	return tenants, nil
}

func (s *Store) reset(ctx context.Context, tenant string) error {
	old, err := s.readHead(ctx, tenant)
	if err != nil {
		return err
	}
	head := newHead(tenant)
	head.Mark = old.Mark
	// The clock moves too, so that every updatedAt of the new history is later than those of the old one.
	if head.Time = time.Now().Truncate(time.Millisecond); !head.Time.After(old.Time) {
		head.Time = old.Time.Add(time.Millisecond)
	}
	head.Floor, head.TombstonesSince = head.Mark, head.Time
	_, err = s.heads.ReplaceOne(ctx, bson.M{"_id": tenant}, head)
	return err
}
