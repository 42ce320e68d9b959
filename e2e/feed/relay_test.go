package feed_test

import (
	"fmt"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/prometheus/client_golang/prometheus"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/app"
	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// serveCutOff runs an instance that takes writes but has no NATS to relay to.
func serveCutOff(t *testing.T, d *apptest.Deployment) *apptest.Server {
	t.Helper()
	down := teststack.NATS(t)
	apptest.Must(t, down.Stop())
	d.Config.NATSURL = down.URL
	defer func() { d.Config.NATSURL = d.NATS.URL }()
	return d.Serve("orders")
}

// endLease spares a test the wait for a dead or frozen relay's lease.
func endLease(t *testing.T, d *apptest.Deployment) {
	t.Helper()
	_, err := d.DB().Collection("leaders").UpdateByID(t.Context(), "relay", bson.M{"$unset": bson.M{"lease": ""}})
	apptest.Must(t, err)
}

func TestARelayKilledAfterEachKindOfEventLeavesNoGapAndNoRepeat(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	c, view := serveCutOff(t, d).Caller("shop"), viewNATS(t, d.NATS.URL)
	var id string
	for i, change := range []func(){func() { id = c.Create().ID }, func() { patch(c, id, `{"note":"x"}`) }, func() { remove(c, id) }} {
		relay := d.Spawn("orders")
		change()
		window := view.awaitCount(2*i + 1).CachedInfo().Config.Duplicates
		relay.Kill()
		c.Create()
		time.Sleep(window + 200*time.Millisecond)
		endLease(t, d)
	}
	d.Serve("orders")
	view.wantFeeds(0, c)
}

func TestAnotherInstanceTakesOverAndAPausedLeaderRepeatsNothing(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	leader, view := d.Spawn("orders"), viewNATS(t, d.NATS.URL)
	view.awaitCount(0)
	c := d.Serve("orders").Caller("shop")
	c.Seed(1000)
	leader.Pause()
	c.Seed(100)
	view.awaitCount(1100)
	leader.Resume()
	c.At(leader.Server).Create()
	c.Stop()
	last := c.At(leader.Server)
	last.Create()
	view.wantFeeds(0, last)
}

func TestWritesGoOnWithoutNATSAndTheLagIsShown(t *testing.T) {
	d := apptest.NewDeployment(t) // It runs alone, as the metrics belong to the process.
	apptest.Must(t, d.NATS.Stop())
	c := d.Serve("orders").Caller("shop")
	c.Seed(30)
	// An instance measures as it starts.
	c = c.At(d.Serve("orders"))
	openStream(t, c, contract.MediaNDJSON, "").want(1, 30)
	teststack.Eventually(t, "the lag", func() bool {
		return metric(t, "relay_lag_events") == 30 && metric(t, "relay_lag_seconds") > 0 && metric(t, "open_streams") == 1
	})
	before := metric(t, "events_published_total")
	apptest.Must(t, d.NATS.Start(t.Context()))
	viewNATS(t, d.NATS.URL).wantFeeds(0, c)
	teststack.Eventually(t, "no lag", func() bool {
		return metric(t, "relay_lag_events") == 0 && metric(t, "relay_lag_seconds") == 0 && metric(t, "events_published_total") == before+30
	})
}

func metric(t *testing.T, name string) float64 {
	t.Helper()
	families, err := prometheus.DefaultGatherer.Gather()
	apptest.Must(t, err)
	for _, family := range families {
		if family.GetName() == "orderfeed_feed_"+name {
			return family.GetMetric()[0].GetGauge().GetValue() + family.GetMetric()[0].GetCounter().GetValue()
		}
	}
	return math.NaN() // It has not been measured yet.
}

func TestTheFeedNeedsNoChangeStreamHistory(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	c, view := d.Serve("orders").Caller("shop"), viewNATS(t, d.NATS.URL)
	c.Create()
	view.awaitCount(1)
	c.Stop()

	// From here on every change stream fails as it does once the oplog has rolled over.
	const changeStreamHistoryLost = 286
	teststack.FailCommand(t, d.DB(), teststack.Always, bson.M{
		"failCommands": bson.A{"aggregate"}, "namespace": d.DB().Name() + ".order_heads", "errorCode": changeStreamHistoryLost,
	})
	if _, err := d.DB().Collection("order_heads").Watch(t.Context(), bson.A{}); err == nil {
		t.Fatal("change streams still work")
	}
	writer := c.At(serveCutOff(t, d))
	writer.Seed(20)
	d.Serve("orders")
	view.awaitCount(21)
	stream := openStream(t, writer, contract.MediaEventStream, "start=now")
	writer.Create()
	stream.want(22, 22)
	view.wantFeeds(0, writer)
}

func TestAStreamThatLostMessagesIsHealedWhileIdle(t *testing.T) {
	t.Parallel()
	for name, lose := range map[string]func(t *testing.T, c *apptest.Caller, view natsView, earlier string){
		"whole store": func(t *testing.T, c *apptest.Caller, _ natsView, _ string) {
			apptest.Must(t, c.NATS.Wipe())
			apptest.Must(t, c.NATS.Start(t.Context()))
		},
		"unsynced tail": func(t *testing.T, c *apptest.Caller, _ natsView, earlier string) {
			apptest.Must(t, c.NATS.Wipe())
			apptest.Must(t, os.CopyFS(natsData(c), os.DirFS(earlier)))
			apptest.Must(t, c.NATS.Start(t.Context()))
		},
		"deleted stream": func(t *testing.T, _ *apptest.Caller, view natsView, _ string) {
			apptest.Must(t, view.DeleteStream(t.Context(), contract.StreamName))
		},
		"deleted last message": func(t *testing.T, _ *apptest.Caller, view natsView, _ string) {
			apptest.Must(t, view.awaitCount(60).DeleteMsg(t.Context(), 60))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c, earlier := start(t), t.TempDir()
			late, view := c.Caller("late"), viewNATS(t, c.NATS.URL)
			c.Seed(20)
			view.awaitCount(20)
			apptest.Must(t, c.NATS.Stop())
			apptest.Must(t, os.CopyFS(earlier, os.DirFS(natsData(c))))
			apptest.Must(t, c.NATS.Start(t.Context()))
			c.Seed(20)
			late.Seed(20)
			view.awaitCount(60)
			awaitNote(t, late, 20)

			lose(t, c, view, earlier)
			view.wantFeeds(0, c, late)
		})
	}
}

func natsData(c *apptest.Caller) string { return filepath.Join(filepath.Dir(c.NATS.LogPath()), "data") }

func awaitNote(t *testing.T, c *apptest.Caller, sequence int) {
	t.Helper()
	teststack.Eventually(t, "the relay's note", func() bool {
		return c.DB().Collection("relay_progress").FindOne(t.Context(), bson.M{"_id": c.Tenant, "seq": sequence}).Err() == nil
	})
}

func TestEventsThatLeftTheStreamAreNotSentAgain(t *testing.T) {
	t.Parallel()
	c := start(t)
	view := viewNATS(t, c.NATS.URL)
	c.Seed(5)
	config := view.awaitCount(5).CachedInfo().Config
	awaitNote(t, c, 5)
	c.Stop()
	config.MaxAge, config.Duplicates = 100*time.Millisecond, 100*time.Millisecond
	_, err := view.UpdateStream(t.Context(), config)
	apptest.Must(t, err)
	view.await("an empty stream", func(state jetstream.StreamState) bool { return state.Msgs == 0 })
	apptest.Must(t, c.NATS.Stop())
	apptest.Must(t, c.NATS.Start(t.Context()))

	c.At(c.Serve("orders")).Create()
	view.wantOutline("order.created 6")
}

func TestForeignMessagesCauseNoGapAndNoRepeat(t *testing.T) {
	t.Parallel()
	c := start(t)
	view := viewNATS(t, c.NATS.URL)
	for i := range 3 {
		c.Seed(10)
		view.awaitCount(11*i + 10)
		_, err := view.Publish(t.Context(), contract.Subject(c.Tenant, contract.EventOrderCreated), []byte("{}"))
		apptest.Must(t, err)
	}
	c.Seed(10)
	view.wantFeeds(3, c)
}

func TestManyTenantsAreAllServedDuringABacklog(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	writer := serveCutOff(t, d)
	callers := []*apptest.Caller{writer.Caller("big")}
	callers[0].Seed(6000)
	// They are more than the relay reads at once.
	for i := range 130 {
		callers = append(callers, writer.Caller(fmt.Sprint("small-", i)))
		if id := callers[i+1].Create().ID; i%20 == 0 {
			patch(callers[i+1], id, `{"note":"x"}`)
		}
	}
	d.Serve("orders")
	view := viewNATS(t, d.NATS.URL)
	view.wantFeeds(0, callers...)
	for _, message := range view.messages(0)[5000:] {
		if !strings.Contains(message.Subject(), ".big.") {
			t.Fatalf("%s waited for most of another tenant's backlog", message.Subject())
		}
	}
}

func TestOneTenantsDamagedHistoryStopsNoOther(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	writer := serveCutOff(t, d)
	damaged, sound := writer.Caller("damaged"), writer.Caller("sound")
	damaged.Seed(3)
	sound.Seed(3)
	_, err := d.DB().Collection("orders").DeleteOne(t.Context(), bson.M{"tenant": "damaged", "seq": 1})
	apptest.Must(t, err)
	edited := writer.Caller("edited")
	edited.Seed(3)
	_, err = d.DB().Collection("orders").UpdateOne(t.Context(), bson.M{"tenant": "edited", "seq": 1}, bson.M{"$set": bson.M{"total": 1.5}})
	apptest.Must(t, err)
	d.Serve("orders")
	edited.Get("/v1/changes").WantError(contract.CodeDigestMismatch)
	damaged.Get("/v1/changes").WantError(contract.CodeInternal)
	viewNATS(t, d.NATS.URL).wantFeeds(0, sound)
}

func TestTheOperatorsOwnStreamSettingsStay(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	view := viewNATS(t, d.NATS.URL)
	_, err := view.CreateStream(t.Context(), jetstream.StreamConfig{
		Name: contract.StreamName, Subjects: []string{contract.SubjectPrefix + "*.order.*"}, Description: "ours", MaxBytes: 1 << 30,
		Compression: jetstream.S2Compression, AllowDirect: true, Metadata: map[string]string{"team": "data"},
	})
	apptest.Must(t, err)
	d.Config.Orders.Retention = time.Minute
	d.Serve("orders").Caller("shop").Create()
	got := view.awaitCount(1).CachedInfo().Config
	if got.Description != "ours" || got.MaxBytes != 1<<30 || got.Compression != jetstream.S2Compression || !got.AllowDirect ||
		got.Metadata["team"] != "data" || got.MaxAge != time.Minute || got.Subjects[0] != contract.SubjectPrefix+">" {
		t.Fatalf("the stream is now %+v", got)
	}
}

func TestBadSettingsAreNamedWithoutTheirCredentials(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	missing := filepath.Join(t.TempDir(), "missing")
	for want, spoil := range map[string]func(*app.Config){
		"ORDERFEED_NATS_URL is not set":    func(c *app.Config) { c.NATSURL = "" },
		"ORDERFEED_NATS_URL is not a list": func(c *app.Config) { c.NATSURL = strings.Replace(c.NATSURL, "@", "hunter2%zz@", 1) },
		"ORDERFEED_FEED_RETENTION":         func(c *app.Config) { c.Orders.Retention = 0 },
		"ORDERFEED_NATS_KEY":               func(c *app.Config) { c.Orders.NATSCert = missing },
		"rootCA file":                      func(c *app.Config) { c.Orders.NATSCA = missing },
		missing:                            func(c *app.Config) { c.Orders.NATSCredentials = missing },
	} {
		config := d.Config
		spoil(&config)
		_, err := app.New(t.Context(), config, slog.New(slog.DiscardHandler), "orders")
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("want an error with %q, got %v", want, err)
		}
	}
}
