package export_test

import (
	"fmt"
	"strings"
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/app"
	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// update changes one stored document behind the server's back.
func update(t *testing.T, d *apptest.Deployment, collection string, filter, change bson.M) {
	t.Helper()
	apptest.Must(t, d.DB().Collection(collection).FindOneAndUpdate(t.Context(), filter, change).Err())
}

func wantMismatch(t *testing.T, c *apptest.Caller, request, mention string) {
	t.Helper()
	export := await(t, c, start(c, request).ID, contract.ExportFailed)
	if export.Error.Code != contract.CodeDigestMismatch || !strings.Contains(export.Error.Message, mention) {
		t.Errorf("%s: got %+v, want a mismatch that mentions %q", request, export.Error, mention)
	}
	if export.ManifestURL != nil || export.Digest != nil {
		t.Errorf("%s: the failed export has a result: %+v", request, export)
	}
}

func TestEveryKindOfExportFailsAtAChangedOrderAndNamesIt(t *testing.T) {
	t.Parallel()
	server := apptest.NewDeployment(t).Serve(app.All)
	for tenant, change := range map[string]bson.M{
		"total":   {"$set": bson.M{"total": "9.99"}},
		"type":    {"$set": bson.M{"total": 1.5}},
		"version": {"$inc": bson.M{"version": 1}},
		"item":    {"$set": bson.M{"items.0.sku": "B"}},
		"unset":   {"$unset": bson.M{"currency": ""}},
	} {
		c := server.Caller(tenant)
		c.Create()
		before := c.Head().FeedCursor
		victim := c.Create().ID
		after := c.Head().FeedCursor
		c.Create()
		update(t, server.Deployment, "orders", bson.M{"_id": tenant + "/" + victim}, change)
		for _, request := range []string{
			`{}`, `{"format":"csv"}`, `{"format":"parquet"}`, `{"fields":["status"]}`, `{"filter":{"status":"PENDING"}}`,
			fmt.Sprintf(`{"since":%q}`, before), fmt.Sprintf(`{"asOf":%q}`, after),
		} {
			wantMismatch(t, c, request, victim)
		}
	}
}

func TestAnExportFailsAtAChangedTombstoneOrEarlierVersion(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	victim := c.Create(`"externalId":"1001"`).ID
	cursor := c.Head().FeedCursor
	remove(c, victim)
	for version, request := range map[int64]string{1: `{"asOf":%q}`, 2: `{"since":%q}`} {
		stored := bson.M{"_id": codec.HistoryKey("shop/"+victim, version)}
		update(t, c.Deployment, "order_history", stored, bson.M{"$set": bson.M{"externalId": "1002"}})
		wantMismatch(t, c, fmt.Sprintf(request, cursor), victim)
	}
}

func TestAWholeExportMustAddUpToTheSnapshot(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	victim := bson.M{"_id": "shop/" + c.Seed(5)[2]}
	orders := c.DB().Collection("orders")

	// With a new seal the order looks intact by itself, like one that was copied in from another database.
	update(t, c.Deployment, "orders", victim, bson.M{"$set": bson.M{"total": "9.99"}})
	changed, err := orders.FindOne(t.Context(), victim).Raw()
	apptest.Must(t, err)
	resealed, err := codec.Version(changed).Resealed()
	apptest.Must(t, err)
	apptest.Must(t, orders.FindOneAndReplace(t.Context(), victim, bson.Raw(resealed)).Err())
	wantMismatch(t, c, "", "content digest")

	apptest.Must(t, orders.FindOneAndDelete(t.Context(), victim).Err())
	wantMismatch(t, c, "", "hold 4 orders")
}

func TestAJobThatBeganWithoutAContentDigestFinishes(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	c, store := gatedShop(t, d)
	id := start(c, "").ID
	store.allow(1)
	awaitParts(t, c, id, 1)
	update(t, d, "exports", bson.M{"_id": id}, bson.M{"$unset": bson.M{"snapshotContent": "", "content": ""}})
	store.open()
	export := await(t, c, id, contract.ExportCompleted)
	if *export.RecordCount != 300 || export.State.ContentDigest != nil {
		t.Errorf("got %+v", export)
	}
}
