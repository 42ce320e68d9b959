package faults

import (
	"cmp"
	"fmt"
	"time"
)

// recoveryBound is how long after the end of a fault every reader must have caught up.
const recoveryBound = time.Minute

// goal is what one of a tenant's clients must reach to have caught up.
type goal struct {
	tenant  *tenant
	client  string
	reached func() bool
}

// recovery is one wait for clients to catch up.
type recovery struct {
	started time.Time
	bound   time.Duration
	took    time.Duration
	// slowest is the client that was waited for the longest.
	slowest     string
	longestWait time.Duration
}

func startRecovery(bound time.Duration) *recovery {
	return &recovery{started: time.Now(), bound: bound}
}

func (r recovery) String() string {
	return fmt.Sprintf("%.1f s (slowest: %s)", r.took.Seconds(), cmp.Or(r.slowest, "none"))
}

// await waits for each goal. A client that misses the bound fails the progress check.
func (r *recovery) await(goals []goal) {
	for _, g := range goals {
		asked := time.Now()
		if !await(r.started.Add(r.bound), g.reached) {
			g.tenant.late.add(g.client)
		}
		if waited := time.Since(asked); waited > r.longestWait {
			r.slowest, r.longestWait = g.client, waited
		}
	}
	r.took = time.Since(r.started)
}

// awaitRecovery waits until each writer has done a whole new step and the feed's readers have its result. It then does
// the same for exports and their webhooks.
func (l *load) awaitRecovery(bound time.Duration) recovery {
	r := startRecovery(bound)
	writers, exports := l.stepGoals("writers"), l.stepGoals("exports")
	r.await(writers)
	r.await(l.feedGoals())
	r.await(exports)
	r.await(l.webhookGoals())
	return *r
}

// stepGoals hold once each of a client's producers has succeeded in a step that it has not yet begun.
func (l *load) stepGoals(client string) (goals []goal) {
	for _, p := range l.producers {
		if begun := p.begun.Load(); p.client == client {
			goals = append(goals, goal{p.tenant, client, func() bool { return p.succeeded.Load() > begun }})
		}
	}
	return goals
}

// feedGoals hold once the feed's readers have every write that has been acknowledged so far.
func (l *load) feedGoals() (goals []goal) {
	for _, n := range l.tenants {
		writes := len(n.writes.all())
		sequence := n.start.sequence + int64(writes)
		goals = append(goals,
			goal{n, "follower", func() bool { return len(n.follower.Load().events.all()) >= writes }},
			goal{n, "replica", func() bool { return n.replicated.Load().Sequence >= sequence }},
			goal{n, "receiver", func() bool { return n.hasBeenPushed(writes) }},
			goal{n, "subscriber", func() bool { return n.deliveredUpTo() >= sequence }},
		)
	}
	return goals
}

// webhookGoals hold once every export that has ended so far has had its webhook.
func (l *load) webhookGoals() (goals []goal) {
	for _, n := range l.tenants {
		exports := n.exports.all()
		goals = append(goals, goal{n, "webhooks", func() bool { return n.hasWebhooksFor(exports) }})
	}
	return goals
}

func (n *tenant) hasWebhooksFor(exports []export) bool {
	told := map[string]bool{}
	for _, webhook := range n.webhooks.all() {
		told[webhook.Data.ID] = true
	}
	for _, e := range exports {
		if !told[e.ID] {
			return false
		}
	}
	return true
}
