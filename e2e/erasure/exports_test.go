package erasure_test

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/app"
	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/orderstore/retention"
	"github.com/orderfeed/orderfeed/internal/storage/lease"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func TestOnlyTheExportsThatHoldTheDataExpire(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	name, other := newName(), newName()
	filtered := func(filter contract.ExportFilter, fields ...string) contract.Export {
		return export(t, c, contract.ExportRequest{Filter: filter, Fields: fields})
	}
	bystander := create(t, c, other)
	kept := map[string]contract.Export{"before the first order": filtered(contract.ExportFilter{})}
	id := create(t, c, name).ID
	gone := map[string]contract.Export{
		"whole":               filtered(contract.ExportFilter{}),
		"incremental":         export(t, c, contract.ExportRequest{Since: kept["before the first order"].FeedCursor}),
		"by its status":       filtered(contract.ExportFilter{Status: "SHIPPED"}),
		"of the items":        filtered(contract.ExportFilter{}, "items"),
		"asked for the email": filtered(contract.ExportFilter{Email: emailOf(name)}, "total"),
		"asked for the id":    filtered(contract.ExportFilter{CustomerID: name, Status: "CANCELLED"}),
	}
	patch(c, bystander.ID, `{"note":null}`)
	kept["of later changes"] = export(t, c, contract.ExportRequest{Since: gone["whole"].FeedCursor})
	kept["of another customer"] = filtered(contract.ExportFilter{CustomerID: other})
	kept["of another status"] = filtered(contract.ExportFilter{Status: "PENDING"})
	kept["of the totals"] = filtered(contract.ExportFilter{}, "total")
	remove(c, "/v1/orders/"+id)
	kept["after the deletion"] = filtered(contract.ExportFilter{})
	remove(c, "/v1/exports/"+filtered(contract.ExportFilter{CustomerID: name}).ID)

	erase(t, c, contract.ErasureRequest{Email: emailOf(name)})
	for what, e := range gone {
		if reply := c.Get("/v1/exports/" + e.ID); reply.Status != http.StatusGone {
			t.Errorf("the export %s answers %d", what, reply.Status)
		}
	}
	for what, e := range kept {
		if now, err := c.SDK.GetExport(t.Context(), e.ID); err != nil || now.ExpiresAt != e.ExpiresAt {
			t.Errorf("the export %s expires at %s: %v", what, now.ExpiresAt, err)
		}
	}
	wantPlaces(t, inStores(t, c.Deployment, name))
}

func TestAnExportThatWasUnderWayEndsWholeAndIsKeptForTheGrace(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	s3, bucket := teststack.OwnS3(t)
	d.Config.S3, d.Config.ErasureGrace, d.Config.Export.PartOrders, d.Config.Export.Workers = bucket, time.Hour, 4, 1
	c, name := d.Serve(app.All).Caller("shop"), newName()
	c.Seed(12)
	create(t, c, name)

	// The only worker waits for S3 with the first part, so the person's order is not read yet.
	apptest.Must(t, s3.Stop())
	running, err := c.SDK.CreateExport(t.Context(), contract.ExportRequest{})
	apptest.Must(t, err)
	first := begin(t, c, contract.ErasureRequest{CustomerID: name})
	awaitReason(t, c, first, contract.PlaceHistory, running.ID)
	apptest.Must(t, s3.Start(t.Context()))
	ended := awaitExport(t, c, running.ID)
	waiting := awaitReason(t, c, first, contract.PlaceExports, "until it expires")
	ended = awaitExport(t, c, ended.ID)
	if !ended.ExpiresAt.Equal(ended.FinishedAt.Add(time.Hour)) || waiting.Status != contract.ErasureRunning {
		t.Errorf("the export ended at %s and expires at %s, and the erasure is %s", ended.FinishedAt, ended.ExpiresAt, waiting.Status)
	}
	var content contract.Digest
	for order, err := range c.SDK.ExportRecordsRaw(t.Context(), ended.ID) {
		apptest.Must(t, err)
		content += contract.ContentDigest(order)
	}
	if content != *ended.State.ContentDigest {
		t.Errorf("the files have the content digest %s, and the export says %s", content, ended.State.ContentDigest)
	}

	// The orders no longer have the value. A repeat of the request must still wait for the same export.
	second := begin(t, c, contract.ErasureRequest{CustomerID: name})
	if repeat := awaitReason(t, c, second, contract.PlaceExports, ended.ID); repeat.OrderCount != 1 {
		t.Errorf("the repeat is %+v", repeat)
	}
	// These two could copy parts of the export that still has the name.
	export(t, c, contract.ExportRequest{AsOf: ended.FeedCursor})
	export(t, c, contract.ExportRequest{})

	apptest.Must(t, s3.Stop())
	remove(c, "/v1/exports/"+ended.ID)
	awaitReason(t, c, first, contract.PlaceExports, "S3")
	apptest.Must(t, s3.Start(t.Context()))
	awaitCompleted(t, c, first)
	awaitCompleted(t, c, second)
	wantPlaces(t, inStores(t, d, name))
}

// An export reads the head, plans, and only then pins its snapshot. An erasure may come in between.
func TestASnapshotThatAnErasureHasOvertakenCannotPromiseItsContent(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	id, store := c.Create(`"note":"x"`).ID, openStore(t, c.Deployment)
	head, err := store.Head(t.Context(), c.Tenant)
	apptest.Must(t, err)
	erase(t, c, contract.ErasureRequest{OrderIDs: []string{id}})
	pin := orderstore.Pin{ID: "late", Tenant: c.Tenant, From: head.Position(), Content: &head.Sequence}
	err = mongodb.Transact(t.Context(), c.DB(), func(ctx context.Context) error {
		_, err := store.Pin(ctx, pin, pin.From)
		return err
	})
	if !errors.Is(err, orderstore.ErrErasedSince) {
		t.Errorf("got %v", err)
	}
}

func TestAnExportOfOneCustomerExpiresThoughMongoDBHasForgottenWhoseTheOrderWas(t *testing.T) {
	t.Parallel()
	c, name := apptest.Start(t), newName()
	id := create(t, c, name).ID
	older := export(t, c, contract.ExportRequest{Filter: contract.ExportFilter{CustomerID: name}})
	patch(c, id, `{"customerId":null}`)
	c.Create()
	awaitRelay(t, c)
	apptest.Must(t, retention.Purge(t.Context(), openStore(t, c.Deployment), time.Now().Add(time.Hour)))
	erase(t, c, contract.ErasureRequest{OrderIDs: []string{id}})
	c.Get("/v1/exports/" + older.ID).WantError(contract.CodeExportExpired)
	wantPlaces(t, inStores(t, c.Deployment, name))
}

// A sweep that read the export before its early expiry plans the next one for much later. Were that stored, the next
// erasure would take the export's folder for emptied.
func TestASweepUnderWayDoesNotHideAnExportFromTheNextErasure(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	d.Config.ErasureGrace = time.Hour
	c, first, second := d.Serve(app.All).Caller("shop"), newName(), newName()
	create(t, c, first)
	create(t, c, second)
	held, jobs := export(t, c, contract.ExportRequest{}), d.DB().Collection("exports")
	var sweep *lease.Lease
	teststack.Eventually(t, "the export's lease", func() bool {
		var err error
		sweep, _, err = lease.Claim[bson.Raw](t.Context(), jobs, bson.M{"_id": held.ID}, nil, time.Hour)
		apptest.Must(t, err)
		return sweep != nil
	})
	awaitReason(t, c, begin(t, c, contract.ErasureRequest{CustomerID: first}), contract.PlaceExports, held.ID)
	_, err := jobs.UpdateOne(t.Context(), sweep.Fence(), bson.M{"$set": bson.M{"sweepAt": held.ExpiresAt.Time}})
	apptest.Must(t, err)
	awaitReason(t, c, begin(t, c, contract.ErasureRequest{CustomerID: second}), contract.PlaceExports, held.ID)
}
