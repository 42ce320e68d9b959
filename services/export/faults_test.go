package export_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/app"
	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// The short snapshot window has passed many times over when the dead worker's lease runs out.
func TestAKilledWorkersJobEndsExactPastMongoDBsSnapshotWindow(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	d.Config.MongoURI = teststack.OwnMongo(t, "minSnapshotHistoryWindowInSeconds=2").DatabaseURI("orderfeed")
	d.Config.Export.PartOrders, d.Config.Export.Workers = 100, 1
	slowStore := newGate(t, d)
	shop := d.Serve("orders").Caller("shop")
	ids := shop.Seed(600)
	want := listed(t, shop, "")

	doomed := d.Spawn("export")
	id := start(shop.At(doomed.Server), "").ID
	slowStore.allow(2)
	before := awaitParts(t, shop.At(doomed.Server), id, 2)
	if before.Status != contract.ExportPartial || before.Parts[2].Status != contract.PartPending || before.RecordCount != nil {
		t.Fatalf("got %+v", before)
	}
	download(t, before, before.Parts[0])
	slowStore.awaitUploads(1)
	for i := 0; i < len(ids); i += 40 {
		annotate(shop, ids[i], "changed")
		annotate(shop, ids[i], "changed again")
		remove(shop, ids[i+1])
		shop.Create(`"createdAt":"2024-01-01T00:45:00Z"`)
	}
	doomed.Kill()
	slowStore.open()

	after := await(t, shop.At(d.Serve("export")), id, contract.ExportCompleted)
	wantOrders(t, after, want)
	for i, part := range before.Parts[:2] {
		if after.Parts[i].SHA256 != part.SHA256 || objectOf(after.Parts[i]) != objectOf(part) {
			t.Errorf("part %d was made again", i)
		}
	}
}

func objectOf(part contract.ExportPart) string {
	object, _, _ := strings.Cut(part.URL, "?")
	return object
}

func TestAWorkerThatWakesAfterItsLeaseChangesNothing(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	shop := d.Serve("orders").Caller("shop")
	shop.Seed(50)
	lateGate := newGate(t, d)
	late := d.Spawn("export")
	id := start(shop.At(late.Server), "").ID
	lateGate.awaitUploads(1)
	late.Pause()

	// The winner's manifest is held, so the job still runs when the late worker's upload lands and it wakes.
	winnerGate := newGate(t, d)
	winnerGate.allow(1)
	c := shop.At(d.Serve("export"))
	published := awaitParts(t, c, id, 1).Parts[0]
	winnerGate.awaitUploads(1)
	lateGate.open()
	awaitObjects(t, d, 2)
	late.Resume()
	get(shop.At(late.Server), id)
	late.Stop()
	winnerGate.open()

	export := await(t, c, id, contract.ExportCompleted)
	wantOrders(t, export, listed(t, shop, ""))
	if len(export.Parts) != 1 || objectOf(export.Parts[0]) != objectOf(published) || export.Parts[0].SHA256 != published.SHA256 {
		t.Errorf("published %+v, and then %+v", published, export.Parts)
	}
	awaitObjects(t, d, 2)
}

func TestADrainingServerFreesItsTasks(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	store := newGate(t, d)
	server := d.Serve(app.All)
	c := server.Caller("shop")
	c.Seed(10)
	id := start(c, "").ID
	store.awaitUploads(1)
	server.Stop()
	if free := count(t, d, "export_tasks", bson.M{"lease": bson.M{"$exists": false}}); free != 1 {
		t.Errorf("%d tasks are free", free)
	}
	store.open()
	await(t, c.At(d.Serve("export")), id, contract.ExportCompleted)
	if left := count(t, d, "export_tasks", bson.M{}) + count(t, d, "order_pins", bson.M{"tenant": "shop"}); left != 0 {
		t.Errorf("%d tasks and pins outlive the job", left)
	}
}

func count(t *testing.T, d *apptest.Deployment, collection string, filter bson.M) int64 {
	t.Helper()
	found, err := d.DB().Collection(collection).CountDocuments(t.Context(), filter)
	apptest.Must(t, err)
	return found
}

func TestAShortS3OutageIsOutlastedAndALastingOneFailsTheJob(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	s3, bucket := teststack.OwnS3(t)
	d.Config.S3, d.Config.Export.S3RetryTime = bucket, time.Second
	quickToFail := d.Serve(app.All)
	c := quickToFail.Caller("shop")
	c.Seed(10)
	completed := run(t, c, "")
	s3.Kill()
	c.Get("/readyz").WantError(contract.CodeUnavailable)
	failed := await(t, c, start(c, "").ID, contract.ExportFailed)
	if failed.Error.Code != contract.CodeStorageUnavailable || strings.Contains(failed.Error.Message, "127.0.0.1") ||
		failed.Parts[0].Status != contract.PartFailed {
		t.Errorf("got %+v with %+v", failed, failed.Error)
	}
	c.Do(http.MethodDelete, "/v1/exports/"+completed.ID, "").Want(http.StatusNoContent)
	quickToFail.Stop()

	d.Config.Export.S3RetryTime = time.Hour
	log := &apptest.Journal{}
	d.Log = log
	c = c.At(d.Serve(app.All))
	id := start(c, "").ID
	log.Await(t, `background job failed.* job="export worker"`)
	apptest.Must(t, s3.Start(t.Context()))
	wantOrders(t, await(t, c, id, contract.ExportCompleted), listed(t, c, ""))
	awaitObjects(t, d, 2)
}

func TestTheWebhookArrivesThoughTheServiceDiesRightAfterCompleting(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	shop := d.Serve("orders").Caller("shop")
	shop.Seed(3)
	receiver := httptest.NewUnstartedServer(nil)
	doomed := d.Spawn("export")
	export := run(t, shop.At(doomed.Server), `{"callbackUrl":"http://`+receiver.Listener.Addr().String()+`"}`)
	doomed.Kill()
	if notices := count(t, d, "outbox", bson.M{"_id": export.ID}); notices != 1 {
		t.Fatalf("the outbox has %d notices", notices)
	}

	// The listener holds the delivery's connection until the handler knows the secret.
	secret := apptest.Decode[contract.CallbackSecret](
		shop.At(d.Serve("notify")).Get("/v1/callback-secret").Want(http.StatusOK)).Secret
	received := make(chan client.ReceivedWebhook, 10)
	var err error
	receiver.Config.Handler, err = client.NewWebhookHandler(func(_ context.Context, webhook client.ReceivedWebhook) error {
		received <- webhook
		return nil
	}, secret)
	apptest.Must(t, err)
	receiver.Start()
	defer receiver.Close()
	teststack.Eventually(t, "the webhook", func() bool { return len(received) > 0 })
	got := <-received
	if got.Type != contract.WebhookExportCompleted || got.Data.StatusURL != export.StatusURL || *got.Data.RecordCount != 3 {
		t.Errorf("got %+v", got)
	}
}
