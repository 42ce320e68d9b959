package export_test

import (
	"bytes"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/app"
	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/storage/objectstore"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// gatedShop has orders for several parts, and no notify service to empty the outbox.
func gatedShop(t *testing.T, d *apptest.Deployment) (*apptest.Caller, *gate) {
	d.Config.Export.PartOrders = 80
	shop := d.Serve("orders").Caller("shop")
	shop.Seed(300)
	store := newGate(t, d)
	return shop.At(d.Serve("export")), store
}

func cancel(c *apptest.Caller, id string, headers ...string) *apptest.Reply {
	return c.Do(http.MethodPost, "/v1/exports/"+id+"/cancellation", "", headers...)
}

func wantNotice(t *testing.T, d *apptest.Deployment, id string, kind contract.WebhookType) {
	t.Helper()
	if count(t, d, "outbox", bson.M{"_id": id, "type": kind}) != 1 {
		t.Errorf("the outbox has no %s", kind)
	}
}

func TestManyStartsWithOneKeyMakeOneExportAndRepeatItsFirstAnswer(t *testing.T) {
	t.Parallel()
	c := apptest.NewDeployment(t).Serve(app.All).Caller("shop")
	post := func(body string) *apptest.Reply {
		return c.Do(http.MethodPost, "/v1/exports", body, "Idempotency-Key", "nightly")
	}
	replies := make([]*apptest.Reply, 6)
	var callers sync.WaitGroup
	for i := range replies {
		callers.Go(func() { replies[i] = post(`{"format":"CSV"}`) })
	}
	callers.Wait()
	export := await(t, c, apptest.Decode[contract.Export](replies[0]).ID, contract.ExportCompleted)
	firsts := 0
	for _, reply := range slices.Concat(replies, []*apptest.Reply{post(`{"format":"CSV"}`)}) {
		if !bytes.Equal(reply.Want(http.StatusAccepted).Body, replies[0].Body) ||
			c.URL+reply.Header.Get("Location") != export.StatusURL || reply.Header.Get("Retry-After") == "" {
			t.Errorf("got %v and %s", reply.Header, reply.Body)
		}
		if reply.Header.Get(contract.HeaderIdempotentReplayed) == "" {
			firsts++
		}
	}
	if firsts != 1 || export.Request.Format != "csv" || export.Request.Compression != "gzip" ||
		export.Request.TimeoutSeconds != 3600 {
		t.Errorf("got %d first answers, and the request %+v", firsts, export.Request)
	}
	post(`{}`).WantError(contract.CodeIdempotencyKeyReused)
}

func TestACancelledExportKeepsItsReadyPartsAndGainsNone(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	c, store := gatedShop(t, d)
	id := start(c, "").ID
	store.allow(1)
	awaitParts(t, c, id, 1)
	first := cancel(c, id, "Idempotency-Key", "stop").Want(http.StatusOK)
	store.open()
	store.awaitUploads(0)
	awaitObjects(t, d, 1)

	export := get(c, id)
	download(t, export, export.Parts[0])
	if export.Status != contract.ExportCancelled || export.Progress.PartsDone != 1 ||
		export.Parts[1].Status != contract.PartNotWritten || export.ManifestURL != nil {
		t.Errorf("got %+v", export)
	}
	if again := cancel(c, id, "Idempotency-Key", "stop").Want(http.StatusOK); !bytes.Equal(again.Body, first.Body) {
		t.Errorf("the replay is %s", again.Body)
	}
	cancel(c, id).WantError(contract.CodeInvalidState)
	wantNotice(t, d, id, contract.WebhookExportCancelled)
}

func TestAJobFailsAtItsDeadlineAndItsReadyPartsStay(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	c, store := gatedShop(t, d)
	id := start(c, `{"timeoutSeconds":600}`).ID
	store.allow(1)
	awaitParts(t, c, id, 1)
	_, err := d.DB().Collection("exports").UpdateByID(t.Context(), id, bson.M{"$set": bson.M{"deadline": time.Now()}})
	apptest.Must(t, err)
	export := await(t, c, id, contract.ExportFailed)
	download(t, export, export.Parts[0])
	if export.Error.Code != contract.CodeExportTimedOut || export.Parts[1].Status != contract.PartTimedOut ||
		export.FinishedAt == nil {
		t.Errorf("got %+v", export)
	}
	wantNotice(t, d, id, contract.WebhookExportFailed)
	await(t, c, start(c, `{"timeoutSeconds":1}`).ID, contract.ExportFailed)
}

func TestJobsBeyondTheRunningLimitQueueUpToABoundAndDelayNoOtherTenant(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	d.Config.Export.RunningLimit, d.Config.Export.QueueLimit, d.Config.Export.Workers = 1, 2, 2
	c, store := gatedShop(t, d)
	running, second, third := start(c, ""), start(c, ""), start(c, "")
	if running.Status != contract.ExportRunning || second.Status != contract.ExportQueued || second.StartedAt != nil {
		t.Fatalf("got %+v and %+v", running, second)
	}
	c.Do(http.MethodPost, "/v1/exports", "").WantError(contract.CodeRateLimited)

	store.awaitUploads(2)
	other := d.Serve("orders").Caller("other")
	other.Seed(5)
	run(t, other.At(c.Server), "")

	cancel(c, running.ID).Want(http.StatusOK)
	if got := fmt.Sprint(get(c, second.ID).Status, " ", get(c, third.ID).Status); got != "RUNNING QUEUED" {
		t.Errorf("the queue is %s", got)
	}
	store.open()
	await(t, c, third.ID, contract.ExportCompleted)
}

func TestRunningJobsAlternatePartByPart(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	d.Config.Export.Workers = 1
	c, store := gatedShop(t, d)
	large := start(c, "").ID
	store.allow(3)
	awaitParts(t, c, large, 3)
	other := d.Serve("orders").Caller("other")
	other.Seed(40)
	medium := start(other.At(c.Server), "")
	if medium.Progress.PartsTotal != 2 {
		t.Fatalf("got %+v, want two parts", medium.Progress)
	}
	// The only worker is freed for the large job's part under way and for its next task. Were it to take a third, it would
	// be stuck again.
	store.allow(2)
	await(t, other.At(c.Server), medium.ID, contract.ExportCompleted)
	if export := get(c, large); export.Status != contract.ExportPartial {
		t.Errorf("the large export is %s", export.Status)
	}
}

func TestDeletionRemovesTheFilesAtOnceAndALateUploadLater(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	c, store := gatedShop(t, d)
	running := start(c, "").ID
	store.allow(1)
	awaitParts(t, c, running, 1)
	c.Do(http.MethodDelete, "/v1/exports/"+running, "").Want(http.StatusNoContent)
	wantNotice(t, d, running, contract.WebhookExportCancelled)
	store.open()
	awaitObjects(t, d, 0)

	export := run(t, c, "")
	folder := path.Dir(checkManifest(t, export).Parts[0].Key)
	for range 2 {
		c.Do(http.MethodDelete, "/v1/exports/"+export.ID, "", "Idempotency-Key", "gone").Want(http.StatusNoContent)
	}
	if keys := storedKeys(t, d); slices.ContainsFunc(keys, func(key string) bool { return strings.HasPrefix(key, folder) }) {
		t.Errorf("%v are left", keys)
	}
	c.Get("/v1/exports/" + export.ID).WantError(contract.CodeNotFound)
	c.Do(http.MethodDelete, "/v1/exports/"+export.ID, "").WantError(contract.CodeNotFound)
	apptest.Must(t, bucketOf(t, d).Put(t.Context(), folder+"/orders-late.jsonl.gz",
		objectstore.Upload{Body: strings.NewReader("x"), Size: 1}))
	awaitObjects(t, d, 0)
}

func TestExpiryRemovesTheFilesAndNoLinkOutlivesThem(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	d.Config.Export.Retention = 6 * time.Second
	c := d.Serve(app.All).Caller("shop")
	c.Seed(3)
	export := run(t, c, "")
	if export.Parts[0].URLExpiresAt.After(export.ExpiresAt.Time) ||
		export.ExpiresAt.Sub(export.FinishedAt.Time) != 6*time.Second {
		t.Errorf("got %+v", export)
	}
	awaitObjects(t, d, 0)
	if time.Now().Before(export.ExpiresAt.Time) {
		t.Error("the files went early")
	}
	c.Get("/v1/exports/" + export.ID).WantError(contract.CodeExportExpired)
	c.Get("/v1/exports/" + export.ID + "/events").WantError(contract.CodeExportExpired)
	if page := apptest.Decode[contract.Page[contract.Export]](c.Get("/v1/exports")); len(page.Items) != 0 {
		t.Errorf("the list has %+v", page.Items)
	}
}

func TestAnExpiredLinkIsRenewedAndServesTheRestOfTheSameBytes(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	d.Config.Export.LinkLifetime = 4 * time.Second
	c := d.Serve(app.All).Caller("shop")
	c.Seed(20)
	export := run(t, c, "")
	// Go asks for gzip and would undo a Content-Encoding, which curl would not.
	response, whole := fetch(t, export.Parts[0].URL)
	if response.Uncompressed || int64(len(whole)) != export.Parts[0].Bytes ||
		!strings.Contains(response.Header.Get("Content-Disposition"), "orders-00000.jsonl.gz") {
		t.Fatalf("got %d bytes with %v", len(whole), response.Header)
	}
	teststack.Eventually(t, "both links to expire", func() bool {
		file, _ := fetch(t, export.Parts[0].URL)
		events, _ := fetch(t, export.EventsURL)
		return file.StatusCode == http.StatusForbidden && events.StatusCode == http.StatusUnauthorized
	})
	response, rest := fetch(t, get(c, export.ID).Parts[0].URL, "Range", "bytes=100-")
	if response.StatusCode != http.StatusPartialContent || !bytes.Equal(rest, whole[100:]) {
		t.Errorf("got %s with %d bytes", response.Status, len(rest))
	}
}
