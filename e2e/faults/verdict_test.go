package faults

import (
	"database/sql"
	"errors"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// shownFindings is enough of each check's findings to start from.
const shownFindings = 5

// totals count what has been checked.
type totals struct{ writes, undone, reads, exports, repeats, cancelled, lost, erasures, webhooks int }

func (t *totals) add(e evidence) {
	t.writes += len(e.writes)
	t.reads += len(e.reads)
	t.erasures += len(e.erasures.completed)
	t.exports += len(e.exports)
	t.webhooks += len(e.webhooks)
	for _, export := range e.exports {
		if export.cancelled {
			t.cancelled++
		} else if export.lost {
			t.lost++
		} else if export.Progress.PartsReused > 0 {
			t.repeats++
		}
	}
}

// finish ends the load, checks it and reports the totals.
func (l *load) finish() map[*tenant]evidence {
	l.t.Helper()
	all := l.pauseAndCheck()
	l.following.stop()
	l.subscriber.stop()
	sum := &l.totals
	for _, e := range all {
		sum.add(e)
	}
	l.t.Logf("checked %d writes (%d undone by restores), %d reads, %d exports (%d cancelled, %d lost with S3) and %d webhooks",
		sum.writes, sum.undone, sum.reads, sum.exports, sum.cancelled, sum.lost, sum.webhooks)
	l.t.Logf("checked %d erasures", sum.erasures)
	l.t.Logf("the SDK retried %d times", l.retries.Load())
	return all
}

// pauseAndCheck stops the producers and lets the readers catch up. It ends the test unless every check then holds.
func (l *load) pauseAndCheck() map[*tenant]evidence {
	l.t.Helper()
	l.producing.stop()
	if !l.failed() {
		startRecovery(recoveryBound).await(slices.Concat(l.feedGoals(), l.webhookGoals()))
	}
	all := l.collect()
	for n, e := range all {
		for check, findings := range check(e) {
			l.t.Errorf("tenant %s fails the %s check in %d ways:\n%s", n.name, check, len(findings),
				strings.Join(findings[:min(len(findings), shownFindings)], "\n"))
		}
	}
	if l.t.Failed() {
		l.t.FailNow()
	}
	return all
}

// collect adds what the deployment now holds to the clients' record.
func (l *load) collect() map[*tenant]evidence {
	l.t.Helper()
	ctx, streams, all := l.t.Context(), l.readStream(), map[*tenant]evidence{}
	for _, n := range l.tenants {
		e := n.clientRecord()
		e.stream, e.replica = streams[n], l.readReplica(n)
		var err error
		e.head, err = n.api.OrderDigest(ctx)
		apptest.Must(l.t, err)
		e.feed, err = gather(n.api.Changes(ctx, client.FeedQuery{Cursor: n.start.cursor, Limit: contract.MaxPageLimit}), eventOf)
		apptest.Must(l.t, err)
		e.listed, _, err = n.listOrders(ctx, client.OrderQuery{Paging: client.Paging{Limit: contract.MaxPageLimit}})
		apptest.Must(l.t, err)
		if n == l.tenants[0] {
			e.erasures = l.collectErasures(streams[l.erasing])
		}
		all[n] = e
	}
	return all
}

func (n *tenant) clientRecord() evidence {
	follower := n.follower.Load()
	isEarlier := func(webhook client.ReceivedWebhook) bool { return n.earlierExports[webhook.Data.ID] }
	return evidence{
		start:     n.start,
		failures:  slices.Concat(n.failures.all(), n.fleet.wrongAnswers.all()),
		late:      n.late.all(),
		writes:    n.writes.all(),
		reads:     n.reads.all(),
		heads:     n.heads.all(),
		exports:   n.exports.all(),
		webhooks:  slices.DeleteFunc(slices.Clone(n.webhooks.all()), isEarlier),
		reloaded:  follower.loaded,
		followed:  follower.events.all(),
		delivered: n.deliveredEvents(),
		pushed:    n.pushed.all(),
	}
}

// readStream reads each tenant's stored messages, in the stream's order.
func (l *load) readStream() (streams map[*tenant][]event) {
	l.t.Helper()
	var err error
	// NATS may still be electing after the last fault.
	await(time.Now().Add(recoveryBound), func() bool {
		streams, err = l.tryReadStream()
		return err == nil
	})
	if err != nil {
		l.t.Fatal("read the stream:", err)
	}
	return streams
}

func (l *load) tryReadStream() (map[*tenant][]event, error) {
	consumer, err := l.nats.CreateConsumer(l.t.Context(), contract.StreamName,
		jetstream.ConsumerConfig{AckPolicy: jetstream.AckNonePolicy, InactiveThreshold: time.Minute})
	if err != nil {
		return nil, err
	}
	streams := map[*tenant][]event{}
	for left := int(consumer.CachedInfo().NumPending); left > 0; {
		wanted := min(left, 1000)
		batch, err := consumer.Fetch(wanted)
		if err != nil {
			return nil, err
		}
		for message := range batch.Messages() {
			stored, err := eventIn(message.Data())
			if err != nil {
				return nil, err
			}
			n := l.tenantOf(message)
			streams[n] = append(streams[n], stored)
			wanted, left = wanted-1, left-1
		}
		if wanted > 0 {
			return nil, errors.Join(jetstream.ErrNoMessages, batch.Error())
		}
	}
	return streams, nil
}

func (l *load) openReplica(n *tenant) *sql.DB {
	l.t.Helper()
	db, err := sql.Open("sqlite", n.replicaPath)
	apptest.Must(l.t, err)
	return db
}

func (l *load) readReplica(n *tenant) (records []record) {
	l.t.Helper()
	db := l.openReplica(n)
	defer db.Close()
	rows, err := db.QueryContext(l.t.Context(), "SELECT data FROM orders")
	apptest.Must(l.t, err)
	defer rows.Close()
	for rows.Next() {
		var data []byte
		apptest.Must(l.t, rows.Scan(&data))
		r, err := recordOf(data)
		apptest.Must(l.t, err)
		records = append(records, r)
	}
	apptest.Must(l.t, rows.Err())
	return records
}

func gather[From, To any](items iter.Seq2[From, error], convert func(From) (To, error)) (all []To, _ error) {
	for item, err := range items {
		var converted To
		if err == nil {
			converted, err = convert(item)
		}
		if err != nil {
			return nil, err
		}
		all = append(all, converted)
	}
	return all, nil
}
