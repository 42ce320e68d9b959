package faults

import (
	"maps"
	"slices"
	"testing"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// without and with leave the list alone, as the sound evidence shares it.
func without[Item any](list []Item, i int) []Item { return slices.Concat(list[:i], list[i+1:]) }

func with[Item any](list []Item, i int, change func(*Item)) []Item {
	list = slices.Clone(list)
	change(&list[i])
	return list
}

func damageExport(change func(*export)) func(*evidence) {
	return func(e *evidence) { e.exports = with(e.exports, slices.IndexFunc(e.exports, isFullExport), change) }
}

var plantedInResults = []struct {
	check, fault string
	plant        func(*evidence)
}{
	{"writes", "an acknowledged write is lost", func(e *evidence) { e.feed = e.feed[:len(e.feed)-1] }},
	{"writes", "a write is applied without an answer", func(e *evidence) { e.writes = e.writes[1:] }},
	{"writes", "two writes get one version", func(e *evidence) { e.writes = append(e.writes, e.writes[0]) }},
	{"writes", "a write gets another's answer", func(e *evidence) {
		e.writes = with(e.writes, 0, func(r *record) { r.Note += "x" })
	}},
	{"reads", "a read is stale", func(e *evidence) { e.reads = with(e.reads, 0, func(r *read) { r.version, r.sequence = 0, 0 }) }},
	{"feed", "the feed has a gap", func(e *evidence) { e.feed = without(e.feed, 5) }},
	{"feed", "the feed repeats an event", func(e *evidence) { e.feed = slices.Concat(e.feed[:6], e.feed[5:]) }},
	{"feed", "the feed skips a version", func(e *evidence) { e.feed = with(e.feed, len(e.feed)-1, func(v *event) { v.Number++ }) }},
	{"feed", "an event's digest is wrong", func(e *evidence) { e.feed = with(e.feed, 5, func(v *event) { v.digest++ }) }},
	{"orders", "the server's digest is wrong", func(e *evidence) { e.head.Digest++ }},
	{"content", "the server's content digest is wrong", func(e *evidence) { e.head.ContentDigest++ }},
	{"content", "an event has other bytes", func(e *evidence) {
		last := slices.IndexFunc(e.feed, func(v event) bool { return v.record == e.listed[0] })
		e.feed = with(e.feed, last, func(v *event) { v.content++ })
	}},
	{"content", "an export's content digest is wrong", damageExport(func(x *export) {
		x.State.ContentDigest = new(*x.State.ContentDigest + 1)
	})},
	{"follower", "the follower keeps an order that a restore undid", func(e *evidence) { e.reloaded = e.writes[:1] }},
	{"stream", "no feed.reset follows a restore", func(e *evidence) { e.start.cursor, e.feed = e.head.FeedCursor, nil }},
	{"follower", "the HTTP stream skips an event", func(e *evidence) { e.followed = without(e.followed, 5) }},
	{"stream", "two stored events change places", func(e *evidence) {
		e.stream = slices.Concat(e.stream[1:2], without(e.stream, 1))
	}},
	{"stream", "an event is stored twice", func(e *evidence) { e.stream = append(e.stream, e.stream[0]) }},
	{"subscriber", "an event is never delivered", func(e *evidence) {
		e.delivered = slices.DeleteFunc(slices.Clone(e.delivered), func(v event) bool { return v.sequence == 5 })
	}},
	{"exports", "an export lacks an order", damageExport(func(x *export) { x.records = x.records[1:] })},
	{"exports", "an export has an order twice", damageExport(func(x *export) { x.records = slices.Concat(x.records, x.records[:1]) })},
	{"exports", "an export has other bytes", damageExport(func(x *export) {
		x.records = with(x.records, 0, func(r *record) { r.content++ })
	})},
	{"exports", "an export's position is off by one", damageExport(func(x *export) { x.Sequence-- })},
	{"exports", "an export fails", damageExport(func(x *export) { x.Status = contract.ExportFailed })},
	{"erasures", "a message outlives its erasure", func(e *evidence) {
		e.erasures.held = slices.Concat(e.erasures.held, []record{{Note: e.erasures.completed[0]}})
	}},
	{"receiver", "an order webhook skips an event", func(e *evidence) { e.pushed = without(e.pushed, 5) }},
	{"receiver", "an order webhook has other bytes", func(e *evidence) { e.pushed = with(e.pushed, 5, func(v *event) { v.content++ }) }},
	{"webhooks", "no webhook arrives", func(e *evidence) { e.webhooks = nil }},
	{"webhooks", "a webhook comes again under a new id", func(e *evidence) {
		e.webhooks = append(e.webhooks, e.webhooks[0])
		e.webhooks[len(e.webhooks)-1].ID += "x"
	}},
}

func TestTheCheckerFindsEachPlantedFault(t *testing.T) {
	f := startFleet(t, apptest.NewDeployment(t))
	l := startLoad(t, f, f.NATS.SubscriberURL)
	n, ctx := l.tenants[0], t.Context()
	await(time.Now().Add(giveUpAfter), func() bool { return slices.ContainsFunc(n.exports.all(), isFullExport) })
	await(time.Now().Add(giveUpAfter), func() bool { return len(n.erased.all()) > 0 })
	sound := l.finish()[n]

	untried := maps.Clone(checks)
	expect := func(name, fault string, damaged evidence) {
		t.Helper()
		delete(untried, name)
		if len(check(damaged)[name]) == 0 {
			t.Errorf("the %s check holds although %s", name, fault)
		}
	}
	for _, planted := range plantedInResults {
		damaged := sound
		damaged.stream = slices.Clip(damaged.stream)
		planted.plant(&damaged)
		expect(planted.check, planted.fault, damaged)
	}

	stream, err := dialNATS(t, f.NATS.URL).Stream(ctx, contract.StreamName)
	apptest.Must(t, err)
	message, err := stream.GetLastMsgForSubject(ctx, contract.Subject(n.name, contract.EventOrderCreated))
	apptest.Must(t, err)
	apptest.Must(t, stream.DeleteMsg(ctx, message.Sequence))
	replica := l.openReplica(n)
	defer replica.Close()
	_, err = replica.ExecContext(ctx, `UPDATE orders SET data = replace(data, '"total":"', '"total":"1') WHERE id = ?`, n.shared)
	apptest.Must(t, err)
	_, err = (&writer{tenant: n}).patch(ctx, "ord_missing")
	n.noteFailure(ctx, err)

	damaged := l.collect()[n]
	expect("stream", "NATS lost a message", damaged)
	expect("replica", "a row of the replica has another total", damaged)
	expect("calls", "a call was refused", damaged)

	// An order that is edited in MongoDB never reaches the checker, because the server refuses to send it.
	other := l.tenants[1]
	_, err = f.DB().Collection("orders").UpdateByID(ctx, other.name+"/"+other.shared, bson.M{"$set": bson.M{"note": "edited"}})
	apptest.Must(t, err)
	_, err = gather(other.api.Changes(ctx, client.FeedQuery{}), eventOf)
	if !contract.HasCode(err, contract.CodeDigestMismatch) {
		t.Errorf("the feed of an order that was edited in MongoDB ended with %v", err)
	}

	// The follower, the replica and the subscriber were stopped by finish.
	stallEveryClient(l)
	expect("progress", "every client is stuck", n.clientRecord())
	for _, name := range []string{"writers", "exports", "follower", "replica", "subscriber", "receiver", "webhooks"} {
		if !slices.Contains(n.late.all(), name) {
			t.Errorf("the progress check missed that the %s did not catch up", name)
		}
	}
	for name := range untried {
		t.Errorf("no fault is planted for the %s check", name)
	}
}

// stallEveryClient lets some writes and exports happen that no reader gets, and then takes the services away.
func stallEveryClient(l *load) {
	for _, s := range l.fleet.slotsOf("notify") {
		s.kill()
	}
	n := l.tenants[0]
	writes, exports := len(n.writes.all()), len(n.exports.all())
	l.startProducers()
	teststack.Eventually(l.t, "a further write and export", func() bool {
		return len(n.writes.all()) > writes && len(n.exports.all()) > exports
	})
	for _, s := range l.fleet.slots {
		s.kill()
	}
	l.awaitRecovery(time.Second)
}
