package faults

import (
	"database/sql"
	"encoding/json"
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

// finish ends the load, and fails the test unless every check holds for every tenant.
func (l *load) finish() map[string]evidence {
	l.t.Helper()
	l.settle()
	all := l.collect()
	var writes, reads, exports, cancelled, webhooks int
	for name, e := range all {
		for check, findings := range check(e) {
			l.t.Errorf("tenant %s fails the %s check in %d ways:\n%s", name, check, len(findings),
				strings.Join(findings[:min(len(findings), shownFindings)], "\n"))
		}
		writes, reads, exports, webhooks = writes+len(e.writes), reads+len(e.reads), exports+len(e.exports), webhooks+len(e.webhooks)
		for _, export := range e.exports {
			if export.cancelled {
				cancelled++
			}
		}
	}
	l.t.Logf("checked %d writes, %d reads, %d exports (%d cancelled) and %d webhooks; the SDK retried %d times",
		writes, reads, exports, cancelled, webhooks, l.retries.Load())
	l.t.Logf("the slowest write took %.1f s, and the slowest export %.1f s", slowest(&l.writeTimes), slowest(&l.exportTimes))
	return all
}

func slowest(times *notebook[time.Duration]) (seconds float64) {
	for _, taken := range times.all() {
		seconds = max(seconds, taken.Seconds())
	}
	return seconds
}

// settle stops the producers and gives the consumers time to catch up. What is still missing then, the checker reports.
func (l *load) settle() {
	l.stopProducers()
	l.producers.Wait()
	await(func() bool {
		for _, n := range l.tenants {
			if !n.caughtUp() {
				return false
			}
		}
		return true
	})
	l.stopConsumers()
	l.consumers.Wait()
}

func (n *tenant) caughtUp() bool {
	writes := len(n.writes.all())
	delivered, told := map[int64]bool{}, map[string]bool{}
	for _, event := range n.delivered.all() {
		delivered[event.sequence] = true
	}
	for _, webhook := range n.webhooks.all() {
		told[webhook.Data.ID] = true
	}
	return min(len(n.followed.all()), len(delivered), int(n.replicated.Load())) >= writes && len(told) >= len(n.exports.all())
}

// collect adds what the deployment now holds to the clients' record.
func (l *load) collect() map[string]evidence {
	l.t.Helper()
	ctx, streams, all := l.t.Context(), l.readStream(), map[string]evidence{}
	for name, n := range l.tenants {
		e := evidence{
			failures: slices.Concat(n.failures.all(), l.fleet.wrongAnswers.all()),
			writes:   n.writes.all(), reads: n.reads.all(), exports: n.exports.all(), webhooks: n.webhooks.all(),
			followed: n.followed.all(), delivered: n.delivered.all(), stream: streams[name], replica: l.readReplica(n),
		}
		var err error
		e.head, err = n.api.OrderDigest(ctx)
		apptest.Must(l.t, err)
		paging := client.Paging{Limit: contract.MaxPageLimit}
		e.feed, err = gather(n.api.Changes(ctx, client.FeedQuery{Limit: paging.Limit}), eventOf)
		apptest.Must(l.t, err)
		pages, err := gather(n.api.OrderPagesRaw(ctx, client.OrderQuery{Paging: paging}), pageRecords)
		apptest.Must(l.t, err)
		e.listed = slices.Concat(pages...)
		all[name] = e
	}
	return all
}

// readStream reads each tenant's stored messages, in the stream's order.
func (l *load) readStream() map[string][]event {
	l.t.Helper()
	var streams map[string][]event
	var err error
	// NATS may still be electing after the last fault.
	if !await(func() bool { streams, err = l.tryReadStream(); return err == nil }) {
		l.t.Fatal("read the stream:", err)
	}
	return streams
}

func (l *load) tryReadStream() (map[string][]event, error) {
	consumer, err := l.subscriber.CreateConsumer(l.t.Context(), contract.StreamName,
		jetstream.ConsumerConfig{AckPolicy: jetstream.AckNonePolicy, InactiveThreshold: time.Minute})
	if err != nil {
		return nil, err
	}
	streams := map[string][]event{}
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
			streams[tenantOf(message)] = append(streams[tenantOf(message)], stored)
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

func pageRecords(page contract.Page[json.RawMessage]) (records []record, err error) {
	records = make([]record, len(page.Items))
	for i := 0; i < len(records) && err == nil; i++ {
		records[i], err = recordOf(page.Items[i])
	}
	return records, err
}
