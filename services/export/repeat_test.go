package export_test

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/app"
	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/orderstore/retention"
	"github.com/orderfeed/orderfeed/internal/storage/objectstore"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// repeatDeployment makes parts of at most about 40 orders. As for a large tenant, no worker reads the orders of a part
// that it copies, so nothing covers for a change that the plan has missed.
func repeatDeployment(t *testing.T) *apptest.Deployment {
	d := apptest.NewDeployment(t)
	d.Config.Export.PartOrders, d.Config.Export.RecheckOrders = 40, 0
	return d
}

// newParts counts the parts of a repeat that its base lacks, and checks that all the others count as reused.
func newParts(t *testing.T, base, repeat contract.Export) (count int) {
	t.Helper()
	for _, part := range repeat.Parts {
		if !slices.ContainsFunc(base.Parts, func(old contract.ExportPart) bool { return old.SHA256 == part.SHA256 }) {
			count++
		}
	}
	if repeat.Progress.PartsReused != len(repeat.Parts)-count {
		t.Errorf("%d of %d parts are new, but the progress is %+v", count, len(repeat.Parts), repeat.Progress)
	}
	return count
}

func wantReused(t *testing.T, export contract.Export, want int) {
	t.Helper()
	if export.Progress.PartsReused != want {
		t.Errorf("got %+v, want %d parts reused", export.Progress, want)
	}
}

func deleteExport(c *apptest.Caller, id string) {
	c.Do(http.MethodDelete, "/v1/exports/"+id, "").Want(http.StatusNoContent)
}

// sortedRows is what an export of any format holds, however it is cut into parts.
func sortedRows(t *testing.T, export contract.Export) (rows []string) {
	t.Helper()
	checkManifest(t, export)
	for _, part := range export.Parts {
		data := download(t, export, part)
		if export.Request.Format == contract.FormatParquet {
			table, err := parquet.Read[any](bytes.NewReader(data), int64(len(data)))
			apptest.Must(t, err)
			for _, row := range table {
				rows = append(rows, fmt.Sprint(row))
			}
			continue
		}
		lines := slices.Collect(strings.Lines(string(data)))
		if export.Request.Format == contract.FormatCSV {
			lines = lines[1:]
		}
		rows = append(rows, lines...)
	}
	slices.Sort(rows)
	return rows
}

// wantSameAsFresh compares an export with a single file of the same snapshot, which has no ranges and reuses nothing.
func wantSameAsFresh(t *testing.T, c *apptest.Caller, export contract.Export) {
	t.Helper()
	request := export.Request
	request.AsOf, request.SingleFile = export.FeedCursor, true
	started, err := c.SDK.CreateExport(t.Context(), request)
	apptest.Must(t, err)
	fresh := await(t, c, started.ID, contract.ExportCompleted)
	wantReused(t, fresh, 0)
	got, want := sortedRows(t, export), sortedRows(t, fresh)
	if !slices.Equal(got, want) || *export.Digest != *fresh.Digest || *export.RecordCount != *fresh.RecordCount {
		t.Fatalf("%+v: the export has %d rows with digest %s, and a fresh one %d with %s",
			export.Request, len(got), export.Digest, len(want), fresh.Digest)
	}
}

func TestARepeatCopiesTheUnchangedPartsInEveryFormatAndOutlivesItsBase(t *testing.T) {
	t.Parallel()
	c := repeatDeployment(t).Serve(app.All).Caller("shop")
	ids := c.Seed(80)
	for i, request := range []string{
		`{}`, `{"format":"csv"}`, `{"format":"parquet"}`, `{"fields":["note"]}`, `{"format":"csv","escapeFormulas":false}`,
	} {
		first := run(t, c, request)
		wantReused(t, first, 0)
		same := run(t, c, request)
		wantReused(t, same, len(first.Parts))
		deleteExport(c, first.ID)

		annotate(c, ids[40], fmt.Sprint("change ", i))
		remove(c, ids[i])
		c.Create()
		repeat := run(t, c, request)
		if written := newParts(t, same, repeat); written < 3 || repeat.Progress.PartsReused < len(same.Parts)-4 {
			t.Errorf("%s: three changes to %d parts gave %+v", request, len(same.Parts), repeat.Progress)
		}
		deleteExport(c, same.ID)
		wantSameAsFresh(t, c, repeat)
	}
}

func TestAFilteredRepeatFollowsOrdersIntoAndOutOfItsFilter(t *testing.T) {
	t.Parallel()
	c := repeatDeployment(t).Serve(app.All).Caller("shop")
	ids := c.Seed(200)
	setCustomer := func(id, customer string) {
		c.Do(http.MethodPatch, "/v1/orders/"+id, fmt.Sprintf(`{"customerId":%q}`, customer)).Want(http.StatusOK)
	}
	for i := 0; i < len(ids); i += 5 {
		setCustomer(ids[i], "ours")
	}
	const request = `{"filter":{"customerId":"ours"}}`
	base := run(t, c, request)
	c.Create(`"customerId":"other"`)
	wantReused(t, run(t, c, request), len(base.Parts))

	setCustomer(ids[0], "other")
	setCustomer(ids[199], "ours")
	repeat := run(t, c, request)
	wantOrders(t, repeat, listed(t, c, "&customerId=ours"))
	if newParts(t, base, repeat) != 2 || repeat.Progress.PartsReused == 0 {
		t.Errorf("got %+v", repeat.Progress)
	}
}

func TestOnlyAnExportOfThePresentStateCopiesThoughItsBaseMayBeOfAPastOne(t *testing.T) {
	t.Parallel()
	c := repeatDeployment(t).Serve(app.All).Caller("shop")
	ids := c.Seed(200)
	cursor := c.Head().FeedCursor
	remove(c, ids[0])
	annotate(c, ids[199], "later")
	var base contract.Export
	for _, request := range []string{`{"since":%q}`, `{"since":%q}`, `{"asOf":%q}`, `{"asOf":%q}`} {
		base = run(t, c, fmt.Sprintf(request, cursor))
		wantReused(t, base, 0)
	}
	export := run(t, c, "")
	wantOrders(t, export, listed(t, c, ""))
	wantReused(t, export, len(base.Parts)-2)
}

func TestALostOrAlteredObjectOfTheBaseIsWrittenAnew(t *testing.T) {
	t.Parallel()
	d := repeatDeployment(t)
	c, bucket := d.Serve(app.All).Caller("shop"), bucketOf(t, d)
	c.Seed(200)
	parts := checkManifest(t, run(t, c, "")).Parts
	apptest.Must(t, bucket.Delete(t.Context(), []string{parts[0].Key}))
	for i, size := range map[int]int64{1: parts[1].Bytes, 2: 10} {
		other := objectstore.Upload{Body: bytes.NewReader(make([]byte, size)), Size: size}
		apptest.Must(t, bucket.Put(t.Context(), parts[i].Key, other))
	}
	repeat := run(t, c, "")
	wantReused(t, repeat, len(parts)-3)
	wantOrders(t, repeat, listed(t, c, ""))

	apptest.Must(t, bucket.Delete(t.Context(), storedKeys(t, d)))
	repeat = run(t, c, "")
	wantReused(t, repeat, 0)
	wantOrders(t, repeat, listed(t, c, ""))
}

func TestABaseThatCannotBeTrustedCostsOnlySpeed(t *testing.T) {
	t.Parallel()
	d := repeatDeployment(t)
	server := d.Serve(app.All)
	store, err := orderstore.Open(t.Context(), d.DB())
	apptest.Must(t, err)
	for tenant, spoil := range map[string]func(c *apptest.Caller, base contract.Export){
		"expired": func(_ *apptest.Caller, base contract.Export) {
			update(t, d, "exports", bson.M{"_id": base.ID}, bson.M{"$set": bson.M{"expiresAt": time.Now()}})
		},
		"damaged": func(_ *apptest.Caller, base contract.Export) {
			update(t, d, "export_parts", bson.M{"job": base.ID}, bson.M{"$set": bson.M{"range": "x"}})
		},
		"reset": func(*apptest.Caller, contract.Export) {
			_, err := store.ResetFeed(t.Context())
			apptest.Must(t, err)
		},
		"purged": func(c *apptest.Caller, _ contract.Export) {
			c.Create()
			apptest.Must(t, retention.Purge(t.Context(), store, time.Now().Add(time.Hour)))
		},
	} {
		c := server.Caller(tenant)
		ids := c.Seed(60)
		base := run(t, c, "")
		remove(c, ids[0])
		spoil(c, base)
		repeat := run(t, c, "")
		wantReused(t, repeat, 0)
		wantOrders(t, repeat, listed(t, c, ""))
		wantReused(t, run(t, c, ""), len(repeat.Parts))
	}
}

func TestPartsOfAnUndoneHistoryOrOfAnotherReleaseAreNotReused(t *testing.T) {
	t.Parallel()
	d := repeatDeployment(t)
	c := d.Serve(app.All).Caller("shop")
	ids := c.Seed(60)
	restore := d.BackUp("orders", "order_history", "order_heads")
	annotate(c, ids[0], "undone")
	run(t, c, "")
	c.Stop()
	restore()

	// Without NATS nothing notices the restore, so only the sequence's tag differs.
	apptest.Must(t, d.NATS.Stop())
	c = c.At(d.Serve(app.All))
	annotate(c, ids[59], "in its place")
	export := run(t, c, "")
	wantReused(t, export, 0)
	wantOrders(t, export, listed(t, c, ""))
	c.Stop()

	d.Config.Export.Release = "v9.0.0"
	wantReused(t, run(t, c.At(d.Serve("export")), ""), 0)
}

func TestARepeatOfASmallTenantStillFindsAChangeFromOutside(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	victim := c.Seed(5)[2]
	run(t, c, "")
	update(t, c.Deployment, "orders", bson.M{"_id": "shop/" + victim}, bson.M{"$set": bson.M{"total": "9.99"}})
	wantMismatch(t, c, "", victim)
	apptest.Must(t, c.DB().Collection("orders").FindOneAndDelete(t.Context(), bson.M{"_id": "shop/" + victim}).Err())
	wantMismatch(t, c, "", "hold 4 orders")
}

func TestARepeatOfALargeTenantKeepsTheCommittedOrderAfterAChangeFromOutside(t *testing.T) {
	t.Parallel()
	c := repeatDeployment(t).Serve(app.All).Caller("shop")
	ids := c.Seed(5)
	base := run(t, c, "")
	update(t, c.Deployment, "orders", bson.M{"_id": "shop/" + ids[0]}, bson.M{"$set": bson.M{"total": "9.99"}})
	if written := newParts(t, base, run(t, c, "")); written != 0 {
		t.Errorf("%d parts differ from the committed ones", written)
	}
	annotate(c, ids[1], "in the same range")
	wantMismatch(t, c, "", ids[0])
}

// The erasure takes the customer out of the earlier versions too, so no stored version shows that the order once matched.
func TestARepeatNeverCopiesErasedData(t *testing.T) {
	t.Parallel()
	d := repeatDeployment(t)
	d.Config.ErasureGrace = time.Hour
	c := d.Serve(app.All).Caller("shop")
	var ids []string
	for range 30 {
		ids = append(ids, c.Create(`"customerId":"c7"`).ID)
	}
	requests := map[string]string{"": `{}`, "&customerId=c7": `{"filter":{"customerId":"c7"}}`}
	for _, request := range requests {
		run(t, c, request)
	}
	_, err := c.SDK.CreateErasure(t.Context(), contract.ErasureRequest{OrderIDs: ids[:1]})
	apptest.Must(t, err)
	teststack.Eventually(t, "an erased earlier version", func() bool {
		return count(t, d, "order_history", bson.M{"customerId": bson.M{"$exists": false}}) == 1
	})
	for query, request := range requests {
		repeat := run(t, c, request)
		wantOrders(t, repeat, listed(t, c, query))
		wantReused(t, repeat, len(repeat.Parts)-1)
	}
}

func TestAnUnannouncedExportReachesOnlyItsCallback(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	c.Do(http.MethodPost, "/v1/webhook-endpoints", fmt.Sprintf(`{"url":"%s/endpoint"}`, c.URL)).Want(http.StatusCreated)
	run(t, c, `{"announce":false}`)
	called := run(t, c, fmt.Sprintf(`{"announce":false,"callbackUrl":"%s/callback"}`, c.URL))
	announced := run(t, c, `{"announce":true}`)

	// Notices are taken in the order of their exports.
	var got []contract.WebhookDelivery
	teststack.Eventually(t, "the last export's delivery", func() bool {
		got = apptest.Decode[contract.Page[contract.WebhookDelivery]](c.Get("/v1/webhook-deliveries")).Items
		return len(got) > 0 && got[0].ExportID == announced.ID
	})
	if len(got) != 2 || got[1].ExportID != called.ID || got[1].EndpointID != "" {
		t.Errorf("got %+v", got)
	}
}
