package notify_test

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/services/notify"
)

func TestEveryDeliveryArrivesUnderOneIDThoughNotifyIsKilledRepeatedly(t *testing.T) {
	const total, kills = 1000, 5
	deployment := deploy(t)
	receiver := listen(t, func(http.ResponseWriter, *http.Request) { time.Sleep(20 * time.Millisecond) })
	for range kills {
		process, before := deployment.Spawn("notify"), len(receiver.got())
		complete(t, process.Caller("shop"), slices.Repeat([]string{receiver.URL}, total/kills)...)
		receiver.await(before + 50)
		process.Kill()
	}

	c := deployment.Serve("notify").Caller("shop")
	awaitCount(t, c, "status=DELIVERED", total)
	secret, idOfExport := callbackSecret(c), map[string]string{}
	for _, got := range receiver.got() {
		if first, seen := idOfExport[got.Data.ID]; seen && first != got.id || !got.signedWith(secret) {
			t.Fatalf("%s came as %q and then as %+v", got.Data.ID, first, got)
		}
		idOfExport[got.Data.ID] = got.id
	}
	if len(idOfExport) != total {
		t.Errorf("%d of %d arrived", len(idOfExport), total)
	}
}

func TestAWebhookArrivesThoughTheExportServiceDiesRightAfterCompletingTheJob(t *testing.T) {
	deployment := deploy(t)
	receiver, exporter := listen(t, status(http.StatusOK)), deployment.Spawn("export")
	c := exporter.Caller("shop")
	job := apptest.Decode[contract.Export](
		c.Do(http.MethodPost, "/v1/exports", `{"callbackUrl":"`+receiver.URL+`"}`).Want(http.StatusAccepted))
	eventually(t, "the export completes", func() bool {
		return apptest.Decode[contract.Export](c.Get("/v1/exports/"+job.ID)).Status == contract.ExportCompleted
	})
	exporter.Kill()

	c = c.At(deployment.Serve("notify"))
	got := receiver.await(1)[0]
	if got.Type != contract.WebhookExportCompleted || got.Data.ID != job.ID || !got.signedWith(callbackSecret(c)) {
		t.Errorf("got %s", got.body)
	}
}

func TestInstancesSendEachDeliveryOnce(t *testing.T) {
	const total = 1000
	deployment := deploy(t, timeout(time.Hour))
	c := deployment.Serve("notify").Caller("shop")
	deployment.Serve("notify")
	proceed := make(chan struct{})
	receiver := listen(t, func(_ http.ResponseWriter, r *http.Request) {
		select {
		case <-proceed:
		case <-r.Context().Done():
		}
	})
	complete(t, c, slices.Repeat([]string{receiver.URL}, total)...)
	receiver.await(5) // One instance opens only four requests to a receiver that has not answered.
	close(proceed)

	awaitCount(t, c, "status=DELIVERED", total)
	if got := len(receiver.got()); got != total {
		t.Errorf("%d requests for %d deliveries", got, total)
	}
}

func TestAStoppingServerReleasesItsClaimsWithoutCountingAnAttempt(t *testing.T) {
	deployment := deploy(t, timeout(time.Hour), retries())
	receiver, first := listen(t, hang), deployment.Serve("notify")
	complete(t, first.Caller("shop"), receiver.URL)
	receiver.await(1)
	claimed := func() int64 {
		count, err := deployment.DB().Collection("webhook_deliveries").CountDocuments(t.Context(),
			bson.M{"lease": bson.M{"$exists": true}})
		apptest.Must(t, err)
		return count
	}
	before := claimed()
	first.Stop()
	if before != 1 || claimed() != 0 {
		t.Errorf("%d claims before the stop, %d after it", before, claimed())
	}

	receiver.switchTo(status(http.StatusOK))
	awaitDelivery(t, deployment.Serve("notify").Caller("shop"), "", contract.DeliveryDelivered, 1)
}

func TestAFrozenInstanceCannotUndoADeliveryThatAnotherMade(t *testing.T) {
	deployment := deploy(t, timeout(time.Hour))
	proceed, frozen := make(chan struct{}), deployment.Spawn("notify")
	receiver := listen(t, func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-proceed:
		case <-r.Context().Done():
		}
		w.WriteHeader(http.StatusInternalServerError)
	})
	complete(t, frozen.Caller("shop"), receiver.URL)
	receiver.await(1)
	frozen.Pause()

	receiver.switchTo(status(http.StatusOK))
	c := deployment.Serve("notify").Caller("shop")
	awaitDelivery(t, c, "", contract.DeliveryDelivered, 1)
	close(proceed)
	frozen.Resume()
	logged := awaitDelivery(t, c, "", contract.DeliveryDelivered, 2)
	if logged.Attempts[0].Status != 500 || logged.Attempts[1].Status != 200 {
		t.Errorf("got %+v", logged.Attempts)
	}
}

func TestTheLogDropsFinishedDeliveriesAfterItsRetentionAndKeepsPendingOnes(t *testing.T) {
	c := start(t, retries(time.Hour), func(config *notify.Config) { config.Retention = time.Second })
	failing, working := listen(t, status(http.StatusBadGateway)), listen(t, status(http.StatusOK))
	complete(t, c, failing.URL, working.URL)
	working.await(1)
	awaitCount(t, c, "", 1)
	awaitDelivery(t, c, "", contract.DeliveryPending, 1)
}

func TestADeliveryKeepsOnlyItsLatestAttempts(t *testing.T) {
	c := start(t)
	ping(c, register(c, listen(t, status(http.StatusOK)).URL))
	first := awaitDelivery(t, c, "", contract.DeliveryDelivered, 1)
	var latest contract.WebhookDelivery
	for attempts := 2; attempts <= 52; attempts++ {
		c.Do(http.MethodPost, "/v1/webhook-deliveries/"+first.ID+"/redeliveries", "").Want(http.StatusAccepted)
		latest = awaitDelivery(t, c, "", contract.DeliveryDelivered, min(attempts, 50))
	}
	if !latest.Attempts[0].Time.After(first.Attempts[0].Time.Time) {
		t.Error("the oldest attempt was kept")
	}
}
