// Package changes reads the feed: each tenant's versions in commit order, as events. A reader gets every event after its
// position, or is told that it cannot.
//
// Reader asks MongoDB, for one tenant or for many at once. Hubs and Tail share that work among all who wait for new events.
package changes

import (
	"context"
	"log/slog"
	"time"

	"github.com/orderfeed/orderfeed/internal/orderstore"
)

// ReadTimeout bounds one read of the store, as the feed's readers have no deadline of their own.
const ReadTimeout = 15 * time.Second

// Reader reads a store's changes. It is safe for concurrent use.
type Reader struct {
	store    *orderstore.Store
	failures *failureLog
}

// NewReader makes a Reader.
func NewReader(store *orderstore.Store, log *slog.Logger) *Reader {
	return &Reader{store: store, failures: &failureLog{log: log, logged: map[string]time.Time{}}}
}

// Read returns the events after a position: at most limit, and no more than fit a page. They live in memory, until that
// is used again. If the position is gone, it fails with CURSOR_EXPIRED.
func (r *Reader) Read(ctx context.Context, memory *Memory, tenant string, after orderstore.Position, limit int) (Batch, error) {
	backlog, err := r.Backlog(ctx, tenant, after, limit)
	if err != nil {
		return Batch{}, err
	}
	return memory.Render(backlog)
}

// Backlog returns at most limit versions after a position, and at least one if there is any.
func (r *Reader) Backlog(ctx context.Context, tenant string, after orderstore.Position, limit int) (Backlog, error) {
	ctx, cancel := context.WithTimeout(ctx, ReadTimeout)
	defer cancel()
	return r.backlog(ctx, tenant, after, limit)
}
