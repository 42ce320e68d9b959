package faults

import (
	"fmt"
	"maps"
	"slices"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// checks are the promises, by name. Each reports every way in which the evidence breaks it.
var checks = map[string]func(*checker){
	"calls":      (*checker).noCallFailed,
	"progress":   (*checker).everyClientCaughtUp,
	"content":    (*checker).contentDigestsAreTheFeeds,
	"writes":     (*checker).everyWriteIsThereOnce,
	"reads":      (*checker).readsReflectEarlierWrites,
	"feed":       (*checker).feedHasEachVersionInOrder,
	"orders":     (*checker).ordersAreTheFeedReplayed,
	"follower":   (*checker).followerHasSnapshotAndFeed,
	"stream":     func(c *checker) { c.messagesAreTheFeed(c.stream) },
	"subscriber": func(c *checker) { c.messagesAreTheFeed(c.delivered) },
	"exports":    (*checker).exportsAreTheFeedReplayed,
	"webhooks":   (*checker).everyExportHadItsWebhook,
	"receiver":   (*checker).receiverIsTheServer,
	"replica":    (*checker).replicaIsTheServer,
	"erasures":   (*checker).nothingErasedIsLeft,
}

// check returns what each broken check found.
func check(e evidence) map[string][]string {
	broken := map[string][]string{}
	for name, run := range checks {
		c := &checker{evidence: e}
		run(c)
		if len(c.findings) > 0 {
			broken[name] = c.findings
		}
	}
	return broken
}

type checker struct {
	evidence
	findings []string
}

func (c *checker) report(format string, args ...any) {
	c.findings = append(c.findings, fmt.Sprintf(format, args...))
}

func (c *checker) noCallFailed() { c.findings = c.failures }

func (c *checker) everyClientCaughtUp() {
	for _, client := range c.late {
		c.report("the %s did not catch up in time", client)
	}
}

// everyWriteIsThereOnce pairs writes with events. Clients retry until they have an answer, so an event without a write
// is a write that was applied twice.
func (c *checker) everyWriteIsThereOnce() {
	unpaired := map[version]record{}
	for _, write := range c.writes {
		if _, taken := unpaired[write.version]; taken {
			c.report("two writes were acknowledged as %s", write.version)
		}
		unpaired[write.version] = write
	}
	for _, event := range c.feed {
		write, acknowledged := unpaired[event.version]
		delete(unpaired, event.version)
		if write.content == 0 {
			write.content = event.content
		}
		if !acknowledged {
			c.report("%s (%q) is in the feed, but is no acknowledged write", event.version, event.Note)
		} else if write != event.record {
			c.report("%s differs from the answer to its write", event.version)
		}
	}
	for lost := range unpaired {
		c.report("%s was acknowledged and is not in the feed", lost)
	}
}

func (c *checker) readsReflectEarlierWrites() {
	sequenceOf := map[version]int64{}
	for _, event := range c.feed {
		sequenceOf[event.version] = event.sequence
	}
	for _, r := range c.reads {
		if r.version < r.after.Number && r.sequence < sequenceOf[r.after] {
			c.report("%s missed %s, which had been acknowledged with sequence %d", r.what, r.after, sequenceOf[r.after])
		}
	}
}

func (c *checker) feedHasEachVersionInOrder() {
	latest := c.replay(0, c.start.sequence)
	digest := stateOf(slices.Collect(maps.Values(latest))).Digest
	for i, event := range c.feed {
		previous, kind := latest[event.ID], contract.EventOrderCreated
		if previous.Number > 0 {
			digest, kind = digest-contract.OrderDigest(previous.ID, previous.Number), contract.EventOrderUpdated
		}
		if event.Deleted {
			kind = contract.EventOrderDeleted
		} else {
			digest += contract.OrderDigest(event.ID, event.Number)
		}
		latest[event.ID] = event.record
		switch {
		case event.sequence != c.start.sequence+int64(i+1):
			c.report("event %d has sequence %d", i+1, event.sequence)
		case event.Number != previous.Number+1 || previous.Deleted || event.kind != kind:
			c.report("%s (%s) follows version %d", event.version, event.kind, previous.Number)
		case event.digest != digest:
			c.report("event %d has digest %s, and the events up to it give %s", i+1, event.digest, digest)
		}
	}
	if c.head.Sequence != c.start.sequence+int64(len(c.feed)) {
		c.report("the feed has %d events after %d, and the head is at %d", len(c.feed), c.start.sequence, c.head.Sequence)
	}
}

// contentDigestsAreTheFeeds checks each contentDigest that the server gave against the bytes of the feed up to there.
func (c *checker) contentDigestsAreTheFeeds() {
	live := c.replay(0, c.start.sequence)
	var sum contract.Digest
	for _, order := range live {
		sum += order.content
	}
	sumAt := map[int64]contract.Digest{c.start.sequence: sum}
	for _, event := range c.feed {
		sum -= live[event.ID].content
		if !event.Deleted {
			sum += event.content
		}
		live[event.ID], sumAt[event.sequence] = event.record, sum
	}

	for _, head := range append(slices.Clip(c.heads), c.head) {
		if want := sumAt[head.Sequence]; head.ContentDigest != want {
			c.report("the content digest at sequence %d was %s, and the feed gives %s", head.Sequence, head.ContentDigest, want)
		}
	}
	for _, e := range c.exports {
		if got, want := e.State.ContentDigest, sumAt[e.Sequence]; got == nil || *got != want {
			c.report("%s has the content digest %v, and the feed gives %s", e.ID, got, want)
		}
	}
}

// sameOrders compares bytes too, and uses up want.
func (c *checker) sameOrders(what string, got []record, want map[string]record) {
	for _, r := range got {
		if r != want[r.ID] {
			c.report("%s has %s, which is doubled or is not the feed's", what, r.version)
		}
		delete(want, r.ID)
	}
	for _, r := range want {
		c.report("%s lacks %s", what, r.version)
	}
}

func stateOf(records []record) (state contract.State) {
	for _, r := range records {
		if !r.Deleted {
			state.Count, state.Digest = state.Count+1, state.Digest+contract.OrderDigest(r.ID, r.Number)
		}
	}
	return state
}

func (c *checker) isTheHead(what string, records []record) {
	c.sameOrders(what, records, c.replay(0, c.head.Sequence))
	if state := stateOf(records); state != c.head.State {
		c.report("%s has count and digest %v, and the server %v", what, state, c.head.State)
	}
}

func (c *checker) ordersAreTheFeedReplayed() { c.isTheHead("the list", c.listed) }

func (c *checker) replicaIsTheServer() { c.isTheHead("the replica", c.replica) }

func (c *checker) sameAsFeed(events []event) {
	for i := range min(len(events), len(c.feed)) {
		if events[i] != c.feed[i] {
			c.report("event %d is %s with sequence %d, and differs from the feed's %s",
				i+1, events[i].version, events[i].sequence, c.feed[i].version)
			return
		}
	}
	if len(events) != len(c.feed) {
		c.report("there are %d events, and the feed has %d", len(events), len(c.feed))
	}
}

func (c *checker) followerHasSnapshotAndFeed() {
	c.sameOrders("the follower's snapshot", c.reloaded, c.replay(0, c.start.sequence))
	c.sameAsFeed(c.followed)
}

// messagesAreTheFeed wants a feed.reset with the restored state first, if the history began with a restore.
func (c *checker) messagesAreTheFeed(messages []event) {
	events, reset := c.start.eventsAfter(messages)
	restored := stateOf(slices.Collect(maps.Values(c.start.orders)))
	if c.start.cursor != "" && (reset == nil || reset.sequence != c.start.sequence || reset.digest != restored.Digest) {
		c.report("there is no feed.reset with sequence %d and digest %s", c.start.sequence, restored.Digest)
	}
	c.sameAsFeed(events)
}

func (c *checker) exportsAreTheFeedReplayed() {
	for _, e := range c.exports {
		if e.lost {
			continue
		}
		if e.Status != contract.ExportCompleted {
			if e.Status != contract.ExportCancelled || !e.cancelled {
				c.report("%s is %s: %v", e.ID, e.Status, e.Error)
			}
			continue
		}
		c.sameOrders(e.ID, e.records, c.replay(e.since, e.Sequence))
		state := stateOf(slices.Collect(maps.Values(c.replay(0, e.Sequence))))
		if e.FeedCursor != c.cursorAt(e.Sequence) || e.State.State != state {
			c.report("the cursor or state of %s is not the feed's at sequence %d", e.ID, e.Sequence)
		}
		if files, told := stateOf(e.records), (contract.State{Count: *e.RecordCount, Digest: *e.Digest}); files != told {
			c.report("%s tells of %v, and its files hold %v", e.ID, told, files)
		}
	}
}

func (c *checker) cursorAt(sequence int64) string {
	if i := slices.IndexFunc(c.feed, func(e event) bool { return e.sequence == sequence }); i >= 0 {
		return c.feed[i].cursor
	}
	return c.start.cursor
}

// everyExportHadItsWebhook allows repeats, as long as they have one id.
func (c *checker) everyExportHadItsWebhook() {
	told, ids := map[string]contract.ExportStatus{}, map[string]string{}
	for _, webhook := range c.webhooks {
		about := webhook.Data.ID
		if id, repeat := ids[about]; repeat && id != webhook.ID {
			c.report("%s had two webhooks, %s and %s", about, id, webhook.ID)
		}
		told[about], ids[about] = webhook.Data.Status, webhook.ID
	}
	for _, e := range c.exports {
		if told[e.ID] != e.Status {
			c.report("%s ended as %s, and its webhook said %q", e.ID, e.Status, told[e.ID])
		}
		delete(told, e.ID)
	}
	for id := range told {
		c.report("a webhook told of %s, which no client was given", id)
	}
}
