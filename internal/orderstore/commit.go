package orderstore

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/orderfeed/orderfeed/internal/mongodb"
)

// sharedConflictTimeout is how long several tenants retry together. After it, one of them is probably held up by a
// stalled replica, and each goes on alone.
const sharedConflictTimeout = 250 * time.Millisecond

var errContended = errors.New("a tenant of the group stays locked")

// commitOrDivide commits a group and reports each tenant's writes as finished. If the group fails for a cause that may
// lie in one tenant or one write, it is divided so that the others succeed.
func (s *Store) commitOrDivide(ctx context.Context, group []*pending, finished func([]*pending)) {
	byTenant := map[string][]*pending{}
	for _, p := range group {
		byTenant[p.Tenant] = append(byTenant[p.Tenant], p)
	}
	group, err := s.commit(ctx, group, slices.Collect(maps.Keys(byTenant)), s.queue.fill)
	switch divisible := err != nil && !mongodb.Unavailable(err); {
	case divisible && len(byTenant) > 1:
		var tenants sync.WaitGroup
		for _, writes := range byTenant {
			tenants.Go(func() { s.commitOrDivide(ctx, writes, finished) })
		}
		tenants.Wait()
		return
	case divisible && len(group) > 1:
		for _, p := range group {
			alone := func(group []*pending) []*pending { return group }
			if _, err := s.commit(ctx, []*pending{p}, []string{p.Tenant}, alone); err != nil {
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

// commit runs a group's transaction and leaves each write's outcome in it. It returns the group, which fill may have
// added to after a wait for another replica.
//
// The first try guesses, to save reads: that every idempotency key is new, and that a head which only this process has
// moved lately is where it was left. A wrong guess makes a write fail, and the group is then decided again from reads.
func (s *Store) commit(ctx context.Context, group []*pending, tenants []string, fill func([]*pending) []*pending) (filled []*pending, err error) {
	defer func() {
		filled = group
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	var decided decision
	started, attempts, readRecords := time.Now(), 0, false
	attempt := func(ctx context.Context) error {
		if attempts++; attempts > 1 {
			commitConflicts.Inc()
		}
		if len(tenants) > 1 && time.Since(started) > sharedConflictTimeout {
			return errContended
		}
		var heads []Head
		unread, guessed := tenants, false
		if len(tenants) == 1 && (attempts > 1 || s.queue.left.contended(tenants[0])) {
			// Taking the head first makes losing it cheap, and lets in the writes that came meanwhile.
			locked, err := s.lockHead(ctx, tenants[0])
			if err != nil {
				return err
			}
			heads, unread, group = locked, nil, fill(group)
		} else if head, likely := s.queue.left.guess(tenants[0]); likely && len(tenants) == 1 {
			heads, unread, guessed = []Head{head}, nil, true
		}
		found, err := s.read(ctx, group, heads, unread)
		if err != nil {
			return err
		}
		if !readRecords {
			decided = s.decide(group, found)
			// A repeat must be replayed even though, as a new write, it would fail.
			readRecords = slices.ContainsFunc(group, func(p *pending) bool { return p.Key != nil && p.err != nil })
		}
		if readRecords {
			if found.records, err = s.ledger.Find(ctx, keyIDs(group)); err != nil {
				return err
			}
			decided = s.decide(group, found)
		}
		return s.batch(decided, guessed).Run(ctx)
	}
	if err = mongodb.Transact(ctx, s.db, attempt); mongodb.DuplicateKey(err) || errors.Is(err, mongodb.ErrUnmatched) {
		readRecords = true
		err = mongodb.Transact(ctx, s.db, attempt)
	}
	if err == nil {
		commits.Inc()
		s.queue.left.note(decided.tenants)
	}
	return group, err
}

func keyIDs(group []*pending) (keys []string) {
	for _, p := range group {
		if p.Key != nil {
			keys = append(keys, p.Key.ID)
		}
	}
	return keys
}
