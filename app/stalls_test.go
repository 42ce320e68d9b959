package app_test

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/app"
	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func awaitRelayed(t *testing.T, natsURL string, events uint64) {
	t.Helper()
	streams := teststack.JetStream(t, natsURL)
	teststack.Eventually(t, "the relay", func() bool {
		stream, err := streams.Stream(t.Context(), contract.StreamName)
		return err == nil && stream.CachedInfo().State.Msgs == events
	})
}

func TestAllBackgroundWorkMovesAgainAfterMongoDBsConnectionsGoSilent(t *testing.T) {
	t.Parallel()
	webhooks := &apptest.Journal{}
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(webhooks, r.Body) }))
	defer receiver.Close()
	deployment := apptest.NewDeployment(t)
	deployment.DB() // The test's own connection goes around the proxy.
	proxy := teststack.NewProxy(t, deployment.Config.MongoURI)
	deployment.Config.MongoURI = proxy.URL
	api := deployment.Serve(app.All).Caller("shop")
	api.Seed(3)
	awaitRelayed(t, deployment.NATS.URL, 3)

	proxy.Silence()
	teststack.Eventually(t, "a call to be lost", func() bool { return proxy.Dropped() > 0 })
	teststack.Eventually(t, "readiness", func() bool { return api.Get("/readyz").Status == http.StatusOK })

	// The SDK repeats a request that gets 503.
	export, err := api.SDK.CreateExport(t.Context(), contract.ExportRequest{CallbackURL: receiver.URL})
	apptest.Must(t, err)
	webhooks.Await(t, `export\.completed`)
	api.Create()
	awaitRelayed(t, deployment.NATS.URL, 4)

	// An export that is past its deadline, and that no worker has a task of, can be ended only by the deadline's job.
	overdue := bson.M{"$set": bson.M{"status": contract.ExportRunning, "deadline": time.Now()}}
	updated, err := deployment.DB().Collection("exports").UpdateByID(t.Context(), export.ID, overdue)
	if err != nil || updated.MatchedCount != 1 {
		t.Fatalf("the export was not found: %v", err)
	}
	teststack.Eventually(t, "the export's deadline", func() bool {
		return apptest.Decode[contract.Export](api.Get("/v1/exports/"+export.ID)).Status == contract.ExportFailed
	})
}

func TestAnOverloadedMongoDBGives503WithRetryAfter(t *testing.T) {
	t.Parallel()
	deployment := apptest.NewDeployment(t)
	deployment.Config.MongoURI = teststack.OwnMongo(t).URI
	api := deployment.Serve("orders").Caller("shop")
	api.Create()
	const unknownCode = 987654
	for _, refusal := range []bson.M{
		{"errorCode": 365}, {"errorCode": 462}, {"errorCode": 433},
		{"errorCode": unknownCode, "errorLabels": bson.A{"SystemOverloadedError"}},
	} {
		refusal["failCommands"] = bson.A{"find", "bulkWrite"}
		overload := teststack.FailCommand(t, deployment.DB(), teststack.Always, refusal)
		for _, reply := range []*apptest.Reply{api.Get("/v1/orders"), api.Do(http.MethodPost, "/v1/orders", apptest.OrderJSON())} {
			if reply.Status != http.StatusServiceUnavailable || reply.Header.Get("Retry-After") == "" {
				t.Errorf("%v gave %d %s", refusal, reply.Status, reply.Body)
			}
		}
		overload.Off()
	}
	api.Create()
}

// It runs alone, as health belongs to the process.
func TestAStuckJobFailsLivenessAndLeavesReadiness(t *testing.T) {
	server := apptest.NewDeployment(t).Serve("orders")
	stuck, checked, ended := make(chan struct{}), make(chan struct{}), make(chan struct{})
	go func() {
		defer close(ended)
		<-stuck
		defer close(checked)
		if status, body := fetch(t, http.MethodGet, server.URL+"/healthz"); status != 503 || !strings.Contains(body, "deadlocked") {
			t.Errorf("/healthz gave %d %s", status, body)
		}
		if status, body := fetch(t, http.MethodGet, server.URL+"/readyz"); status != 200 {
			t.Errorf("/readyz gave %d %s", status, body)
		}
	}()
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		go background.Loop(ctx, slog.New(slog.DiscardHandler), "deadlocked", time.Second, nil, func(context.Context) error {
			<-ctx.Done()
			return nil
		})
		time.Sleep(2 * background.StallLimit)
		close(stuck)
		<-checked
	})
	<-ended
	server.Caller("shop").Get("/healthz").Want(200)
}

func TestAFailingRelayIsNamedInHealthWhichStaysWell(t *testing.T) {
	t.Parallel()
	deployment := apptest.NewDeployment(t)
	apptest.Must(t, deployment.NATS.Stop())
	api := deployment.Spawn("orders").Caller("shop")
	relayFails := func() bool { return strings.Contains(string(api.Get("/healthz").Want(200).Body), `"relay"`) }
	teststack.Eventually(t, "the relay to be named", relayFails)
	apptest.Must(t, deployment.NATS.Start(t.Context()))
	teststack.Eventually(t, "the relay to recover", func() bool { return !relayFails() })
}
