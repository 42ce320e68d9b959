package changes

import (
	"context"

	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
)

// Tail shares reads among readers that are near their tenants' heads. Unlike a hub it keeps nothing between reads, and
// gives versions, from which each reader selects its own events.
type Tail struct {
	reader *Reader
	rounds *background.Gatherer[*tailRead]
}

type tailRead struct {
	tenant string
	after  orderstore.Position
	found  *Backlog
}

// NewTail makes a Tail whose reads end with ctx.
func NewTail(ctx context.Context, reader *Reader) *Tail {
	tail := &Tail{reader: reader}
	tail.rounds = background.NewGatherer(RoundTenants, func(reads []*tailRead) error { return tail.round(ctx, reads) })
	return tail
}

// Read returns the first versions after a position. It returns nil if the shared read did not cover the position, and
// then Reader.Backlog has the versions or the cause.
func (t *Tail) Read(tenant string, after orderstore.Position) (*Backlog, error) {
	read := &tailRead{tenant: tenant, after: after}
	err := t.rounds.Do(mongodb.ReadGroup(t.reader.store.DB, tenant), read)
	return read.found, err
}

// round reads each tenant once, from the earliest of its readers' positions.
func (t *Tail) round(ctx context.Context, reads []*tailRead) error {
	earliest := make(map[string]orderstore.Position, len(reads))
	for _, read := range reads {
		if known, exists := earliest[read.tenant]; !exists || read.after.Sequence < known.Sequence {
			earliest[read.tenant] = read.after
		}
	}
	return t.reader.ReadRound(ctx, earliest, func(backlog Backlog) error {
		for _, read := range reads {
			if read.tenant == backlog.Head.Tenant {
				read.found = backlog.from(read.after)
			}
		}
		return nil
	})
}

// from is the rest of the backlog after a position, or nil if the backlog does not show what follows that position.
func (b Backlog) from(position orderstore.Position) *Backlog {
	skip := position.Sequence - b.After.Sequence
	if b.Err != nil || skip < 0 || skip > int64(len(b.Versions)) {
		return nil
	}
	if skip > 0 {
		b.After.Sequence, b.After.Tag = position.Sequence, b.Versions[skip-1].Tag()
	}
	b.Versions = b.Versions[skip:]
	if b.After != position || len(b.Versions) == 0 && b.length() > 0 {
		return nil
	}
	return &b
}
