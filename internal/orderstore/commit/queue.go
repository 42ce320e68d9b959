package commit

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"
)

const (
	// A group is bounded so that its transaction stays small beside MongoDB's cache and short for those who wait.
	maxGroupWrites = 256
	maxGroupBytes  = 4 << 20
	// largeWriteBytes takes milliseconds to commit, which other tenants should not have to wait for.
	largeWriteBytes = 256 << 10
	// slowGroup is how long others wait for a group before they start one of their own.
	slowGroup = 20 * time.Millisecond
)

// queue holds the writes that wait while a group commits. A tenant is in one group at a time.
type queue struct {
	mutex   sync.Mutex
	waiting []*pending
	busy    map[string]bool
	// madeLarge has the tenants whose last group made large versions, which a small request can do.
	madeLarge map[string]bool
	// gathering is true while a group is committing that new writes should wait for.
	gathering bool
}

// startGroups commits the writes that can go now, if any. The queue is locked.
func (c *Committer) startGroups() {
	q := &c.queue
	for tenant, found := q.nextLarge(); found; tenant, found = q.nextLarge() {
		c.start(q.take(func(p *pending) bool { return p.Tenant == tenant }), false)
	}
	if !q.gathering {
		c.start(q.take(func(p *pending) bool { return !q.busy[p.Tenant] }), true)
	}
}

// nextLarge finds a tenant that can start a group, and should do so alone.
func (q *queue) nextLarge() (tenant string, found bool) {
	for _, p := range q.waiting {
		if (p.Bytes >= largeWriteBytes || q.madeLarge[p.Tenant]) && !q.busy[p.Tenant] {
			return p.Tenant, true
		}
	}
	return "", false
}

// start commits a group in the background. If others are to wait for it, they gather for the next group meanwhile.
func (c *Committer) start(group []*pending, waitedFor bool) {
	if len(group) == 0 {
		return
	}
	q := &c.queue
	q.gathering = q.gathering || waitedFor
	// advance lets the next group start, when this one is slow and when one of its tenants is done.
	advance := func(finished []*pending) {
		q.mutex.Lock()
		defer q.mutex.Unlock()
		q.release(finished)
		if waitedFor {
			waitedFor, q.gathering = false, false
		}
		c.startGroups()
	}
	go func() {
		defer time.AfterFunc(slowGroup, func() { advance(nil) }).Stop()
		ctx, cancel := context.WithTimeout(context.Background(), groupTimeout)
		defer cancel()
		c.commitOrDivide(ctx, group, advance)
	}()
}

// release answers a group's writes and frees their tenants. The queue is locked.
func (q *queue) release(finished []*pending) {
	for _, p := range finished {
		delete(q.busy, p.Tenant)
		delete(q.madeLarge, p.Tenant)
	}
	for _, p := range finished {
		if p.made >= largeWriteBytes {
			q.madeLarge[p.Tenant] = true
		}
		if errors.Is(p.err, errPostponed) {
			// It goes last, so that one tenant's large orders do not hold up the others.
			q.waiting = append(q.waiting, p)
		} else {
			close(p.done)
		}
	}
}

// take removes the next group from the queue, which is locked.
func (q *queue) take(wanted func(*pending) bool) []*pending {
	group := q.move(nil, wanted)
	for _, p := range group {
		q.busy[p.Tenant] = true
	}
	return group
}

// fill adds to a group of one tenant those of its writes that are waiting.
func (q *queue) fill(group []*pending) []*pending {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	return q.move(group, func(p *pending) bool { return p.Tenant == group[0].Tenant })
}

// move takes wanted writes into a group while it has room, and drops those whose callers have left.
func (q *queue) move(group []*pending, wanted func(*pending) bool) []*pending {
	bytes := 0
	for _, p := range group {
		bytes += p.Bytes
	}
	q.waiting = slices.DeleteFunc(q.waiting, func(p *pending) bool {
		if p.caller.Err() != nil {
			return true
		}
		if !wanted(p) || len(group) == maxGroupWrites || bytes >= maxGroupBytes {
			return false
		}
		group = append(group, p)
		bytes += p.Bytes
		return true
	})
	return group
}
