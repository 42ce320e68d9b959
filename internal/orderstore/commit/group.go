package commit

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
)

// sharedConflictTimeout is how long several tenants retry together. After it, one of them is probably held up by a
// stalled instance, and each goes on alone.
const sharedConflictTimeout = 250 * time.Millisecond

var errContended = errors.New("a tenant of the group stays locked")

// commitOrDivide commits a group and reports each tenant's writes as finished. If the group fails for a cause that may
// lie in one tenant or one write, it is divided so that the others succeed.
func (c *Committer) commitOrDivide(ctx context.Context, group []*pending, finished func([]*pending)) {
	byTenant := map[string][]*pending{}
	for _, p := range group {
		byTenant[p.Tenant] = append(byTenant[p.Tenant], p)
	}
	whole := &groupCommit{Committer: c, group: group, tenants: slices.Collect(maps.Keys(byTenant)), mayGrow: true}
	err := whole.commit(ctx)
	group = whole.group
	switch divisible := err != nil && !mongodb.Unavailable(err); {
	case divisible && len(byTenant) > 1:
		var tenants sync.WaitGroup
		for _, writes := range byTenant {
			tenants.Go(func() { c.commitOrDivide(ctx, writes, finished) })
		}
		tenants.Wait()
		return
	case divisible && len(group) > 1:
		for _, p := range group {
			alone := &groupCommit{Committer: c, group: []*pending{p}, tenants: []string{p.Tenant}}
			if err := alone.commit(ctx); err != nil {
				p.err = err
			}
		}
	case err != nil:
		for _, p := range group {
			p.err = err
		}
	}
	finished(group)
}

// groupCommit is a group on its way into MongoDB.
//
// To save a read, the first try assumes that every idempotency key is new. If one is not, storing its record fails, and
// the group is decided again with the records.
type groupCommit struct {
	*Committer
	group   []*pending
	tenants []string
	// mayGrow lets in the writes that came while the group waited for another instance.
	mayGrow bool

	started     time.Time
	attempts    int
	readRecords bool
	decided     decision
}

// commit leaves each write's outcome in it.
func (g *groupCommit) commit(ctx context.Context) (err error) {
	defer background.Recover(&err)
	g.started = time.Now()
	err = mongodb.Transact(ctx, g.store.DB, g.attempt)
	if mongodb.DuplicateKey(err) {
		g.readRecords = true
		err = mongodb.Transact(ctx, g.store.DB, g.attempt)
	}
	if err == nil {
		commits.Inc()
		g.rivals.note(g.decided.tenants)
	}
	return err
}

func (g *groupCommit) attempt(ctx context.Context) error {
	g.attempts++
	if g.attempts > 1 {
		commitConflicts.Inc()
	}
	if len(g.tenants) > 1 && time.Since(g.started) > sharedConflictTimeout {
		return errContended
	}
	heads, err := g.startingHeads(ctx)
	if err != nil {
		return err
	}
	if err := g.decideFrom(ctx, heads); err != nil {
		return err
	}
	return g.batch(g.decided).Run(ctx)
}

// decideFrom reads what the group depends on besides the heads, and decides it.
func (g *groupCommit) decideFrom(ctx context.Context, heads []orderstore.Head) error {
	found, err := g.read(ctx, g.group, heads)
	if err != nil {
		return err
	}
	if len(heads) < len(g.tenants) {
		found.blank, err = g.store.BlankHead(ctx)
		if err != nil {
			return err
		}
	}
	if !g.readRecords {
		g.decided = g.decide(g.group, found)
		// A repeat must be replayed even though, as a new write, it would fail.
		g.readRecords = slices.ContainsFunc(g.group, func(p *pending) bool { return p.Key != nil && p.err != nil })
	}
	if g.readRecords {
		found.records, err = g.ledger.Find(ctx, keyIDs(g.group))
		if err != nil {
			return err
		}
		g.decided = g.decide(g.group, found)
	}
	return nil
}

// startingHeads locks or reads the heads of those tenants that have one.
func (g *groupCommit) startingHeads(ctx context.Context) ([]orderstore.Head, error) {
	// Where a conflict is likely, taking the head first makes losing it cheap.
	if len(g.tenants) == 1 && (g.attempts > 1 || g.rivals.likely(g.tenants[0])) {
		head, err := g.store.LockHead(ctx, g.tenants[0])
		if errors.Is(err, mongo.ErrNoDocuments) {
			return nil, nil
		}
		if err == nil && g.mayGrow {
			g.group = g.queue.fill(g.group)
		}
		return []orderstore.Head{head}, err
	}
	return g.findHeads(ctx)
}

func (g *groupCommit) findHeads(ctx context.Context) ([]orderstore.Head, error) {
	heads, err := g.store.FindHeads(ctx, g.tenants)
	for _, head := range heads {
		err = cmp.Or(err, head.Err)
	}
	return heads, err
}

func keyIDs(group []*pending) (keys []string) {
	for _, p := range group {
		if p.Key != nil {
			keys = append(keys, p.Key.ID)
		}
	}
	return keys
}
