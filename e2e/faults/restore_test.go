package faults

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/localstack"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// afterRestore says what happens between a restore and the readers' reload.
type afterRestore int

const (
	// resetFeed is the documented way: `orderfeed feed reset` runs before the services start.
	resetFeed afterRestore = iota
	// doNothing leaves it to the services to notice.
	doNothing
	// reuseSequences hides the restore: before the relay reaches NATS, new writes take the numbers of all undone ones.
	reuseSequences
)

func restoreFaults(set *localstack.ReplicaSet, l *load) []fault {
	kind := func(name string, after afterRestore) fault {
		return fault{name, loss, nil, func(context.Context, *rand.Rand, func()) error {
			l.restore(set, after)
			return nil
		}}
	}
	return []fault{
		kind("restore with feed reset", resetFeed),
		kind("restore without feed reset", doNothing),
		kind("restore without feed reset, then many writes", reuseSequences),
	}
}

// restore takes a backup under load, lets more writes follow, and goes back to the backup. The readers run throughout.
// The producers wait, because only then is it known which acknowledged writes were undone.
func (l *load) restore(set *localstack.ReplicaSet, after afterRestore) {
	t, f := l.t, l.fleet
	backedUp := map[*tenant]int64{}
	for _, n := range l.tenants {
		backedUp[n] = n.start.sequence + int64(len(n.writes.all()))
	}
	archive := filepath.Join(t.TempDir(), "backup")
	defer os.Remove(archive)
	l.runMongoTool("mongodump", set, "--oplog", "--archive="+archive)
	l.awaitRecovery(recoveryBound) // Every tenant makes a write that the backup lacks, and every reader gets it.
	before := l.pauseAndCheck()

	f.restoring.Store(true)
	defer f.restoring.Store(false)
	for _, s := range f.slots {
		s.kill()
	}
	l.replaceDatabase(set, archive)
	relayLink := f.link("orders", "NATS")
	switch after {
	case resetFeed:
		store, err := orderstore.Open(t.Context(), f.DB())
		apptest.Must(t, err)
		_, err = store.ResetFeed(t.Context())
		apptest.Must(t, err)
	case reuseSequences:
		relayLink.each((*teststack.Proxy).Partition)
	case doNothing:
	}
	apptest.Must(t, f.startAll(t.Context()))

	for _, n := range l.tenants {
		old := before[n]
		head, err := n.api.OrderDigest(t.Context())
		apptest.Must(t, err)
		if head.Sequence < backedUp[n] || head.Sequence >= old.head.Sequence {
			t.Fatalf("%s was restored to sequence %d; the backup began at %d, and the last write was %d",
				n.name, head.Sequence, backedUp[n], old.head.Sequence)
		}
		l.totals.undone += int(old.head.Sequence - head.Sequence)
		n.start = snapshot{sequence: head.Sequence, orders: old.replay(0, head.Sequence)}
		if after == reuseSequences {
			apptest.Must(t, n.writePast(t.Context(), head.FeedCursor, old.head.Sequence))
		}
		_, err = n.api.ListChanges(t.Context(), client.FeedQuery{Cursor: old.head.FeedCursor})
		if !contract.HasCode(err, contract.CodeCursorExpired) {
			t.Errorf("a cursor of %s from the undone history got no 410, but: %v", n.name, err)
		}
	}
	if after == reuseSequences {
		relayLink.each((*teststack.Proxy).Heal)
	}

	reload := startRecovery(recoveryBound)
	for _, n := range l.tenants {
		reload.await(n.reloadGoals(before[n].start.cursor))
	}
	l.logf("the reload after the restore took %s", reload)
	for _, n := range l.tenants {
		l.totals.add(before[n])
		n.beginHistory()
	}
	l.startProducers()
}

// replaceDatabase follows the steps in docs/operating.md.
func (l *load) replaceDatabase(set *localstack.ReplicaSet, archive string) {
	ctx, db := l.t.Context(), l.fleet.DB()
	// The drop would wait a minute for any transaction that a killed process left open. The command may kill itself too.
	_ = db.Client().Database("admin").RunCommand(ctx, bson.D{{Key: "killAllSessions", Value: bson.A{}}}).Err()
	apptest.Must(l.t, db.Drop(ctx))
	l.runMongoTool("mongorestore", set, "--drop", "--oplogReplay", "--archive="+archive)
}

func (l *load) runMongoTool(tool string, set *localstack.ReplicaSet, args ...string) {
	l.t.Helper()
	program, err := localstack.FindProgram(l.t.Context(), tool, l.t.Output())
	apptest.Must(l.t, err)
	ctx, cancel := context.WithTimeout(l.t.Context(), giveUpAfter)
	defer cancel()
	allDatabases := strings.Replace(set.URI, "/"+l.fleet.DB().Name()+"?", "/?", 1)
	if output, err := exec.CommandContext(ctx, program, append(args, "--uri="+allDatabases)...).CombinedOutput(); err != nil {
		l.t.Fatalf("%s: %v\n%s", tool, err, output)
	}
}

// writePast creates orders until the tenant has passed a sequence, and adds them to the start of the next history.
func (n *tenant) writePast(ctx context.Context, cursor string, sequence int64) error {
	for i := 0; n.start.sequence+int64(i*batchOrders) <= sequence; i++ {
		if err := n.writers[i%len(n.writers)].createBatch(ctx); err != nil {
			return err
		}
	}
	created, err := gather(n.api.Changes(ctx, client.FeedQuery{Cursor: cursor}), eventOf)
	if err != nil {
		return fmt.Errorf("read the feed after the restore: %w", err)
	}
	for _, e := range created {
		n.start.orders[e.ID], n.start.sequence = e.record, e.sequence
	}
	return nil
}

// reloadGoals hold once the subscriber has had a new feed.reset, and the other readers have reloaded at its cursor.
func (n *tenant) reloadGoals(oldStart string) []goal {
	return []goal{
		{n, "subscriber", func() bool {
			for _, e := range slices.Backward(n.deliveredEvents()) {
				if e.kind == contract.EventFeedReset {
					n.start.cursor = e.cursor
					return e.cursor != oldStart
				}
			}
			return false
		}},
		{n, "follower", func() bool { return n.follower.Load().cursor == n.start.cursor }},
		{n, "replica", func() bool { return n.replicated.Load().LastCursor == n.start.cursor }},
	}
}

// beginHistory drops the record of the history that a restore ended. It has been checked.
func (n *tenant) beginHistory() {
	for _, e := range n.exports.all() {
		n.earlierExports[e.ID] = true
	}
	n.writes.clear()
	n.erased.clear()
	n.reads.clear()
	n.heads.clear()
	n.exports.clear()
	n.webhooks.clear()
	for _, w := range n.writers {
		w.restartAt(n.start)
	}
}
