package app_test

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/app"
	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/orderstore/integrity"
	"github.com/orderfeed/orderfeed/internal/storage/dbformat"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// storeAsFormatOne takes out of a stopped deployment's orders all that database format 2 added.
func storeAsFormatOne(t *testing.T, d *apptest.Deployment) {
	t.Helper()
	added := bson.M{"$unset": bson.A{"tag", "previousTag", "checksum", "content", "floor.tag"}}
	for name, change := range map[string][]bson.M{
		"orders": {added}, "order_history": {added}, "order_heads": {added, {"$set": bson.M{"epoch": "$epoch.id"}}},
	} {
		_, err := d.DB().Collection(name).UpdateMany(t.Context(), bson.M{}, change)
		apptest.Must(t, err)
	}
	setFormat(t, d, 1)
}

func setFormat(t *testing.T, d *apptest.Deployment, format int) {
	t.Helper()
	collection, filter := dbformat.Identity(d.DB())
	_, err := collection.UpdateOne(t.Context(), filter, bson.M{"$set": bson.M{"formatVersion": format}})
	apptest.Must(t, err)
}

func TestAMigrationThatIsCutShortIsFinishedByServersThatStartTogether(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	apptest.Must(t, d.NATS.Stop())
	c := d.Serve("orders").Caller("shop")
	id := c.Seed(4500)[0]
	c.Do(http.MethodPatch, "/v1/orders/"+id, `{"note":"x"}`).Want(http.StatusOK)
	before := c.Head()
	c.Stop()
	storeAsFormatOne(t, d)

	// This transaction holds an order of the third batch, so the migration cannot get past it.
	orders, held := d.DB().Collection("orders"), bson.Raw{}
	apptest.Must(t, orders.FindOne(t.Context(), bson.M{}, options.FindOne().SetSkip(2500)).Decode(&held))
	ctx, interrupt := context.WithCancel(t.Context())
	var first sync.WaitGroup
	errRelease := errors.New("release the order")
	err := mongodb.Transact(t.Context(), d.DB(), func(holding context.Context) error {
		hold := func() error {
			_, err := orders.UpdateByID(holding, held.Lookup("_id"), bson.M{"$inc": bson.M{"held": 1}})
			return err
		}
		apptest.Must(t, hold())
		first.Go(func() {
			if _, err := app.OpenOrders(ctx, d.DB(), slog.New(slog.DiscardHandler)); err == nil {
				t.Error("the migration passed a held order")
			}
		})
		teststack.Eventually(t, "two batches", func() bool {
			sealed, err := orders.CountDocuments(t.Context(), bson.M{"content": bson.M{"$exists": true}})
			apptest.Must(t, errors.Join(err, hold()))
			return sealed == 2000
		})
		interrupt()
		first.Wait()
		return errRelease
	})
	if !errors.Is(err, errRelease) {
		t.Fatal(err)
	}

	var others sync.WaitGroup
	for range 2 {
		others.Go(func() {
			if _, err := app.OpenOrders(t.Context(), d.DB(), slog.New(slog.DiscardHandler)); err != nil {
				t.Error(err)
			}
		})
	}
	c = c.At(d.Serve("orders"))
	others.Wait()
	if after := c.Head(); after.State != before.State || after.ContentDigest != before.ContentDigest {
		t.Fatalf("the head went from %+v to %+v", before, after)
	}
	store, err := orderstore.Open(t.Context(), d.DB())
	apptest.Must(t, err)
	if report, err := integrity.Check(t.Context(), store, "shop"); err != nil || len(report.Faults) > 0 {
		t.Fatalf("%+v, %v", report, err)
	}
}

func TestARunningServerMigratesATenantThatAnOldServerAdded(t *testing.T) {
	t.Parallel()
	old := apptest.NewDeployment(t)
	writer := old.Serve("orders").Caller("late")
	writer.Seed(3)
	before := writer.Head()
	writer.Stop()
	storeAsFormatOne(t, old)

	c := apptest.NewDeployment(t).Serve("orders").Caller("late")
	for _, name := range []string{"orders", "order_heads"} {
		documents, err := mongodb.FindAll[bson.Raw](t.Context(), old.DB().Collection(name), bson.M{})
		apptest.Must(t, err)
		_, err = c.DB().Collection(name).InsertMany(t.Context(), documents)
		apptest.Must(t, err)
	}
	teststack.Eventually(t, "the migration", func() bool { return c.Get("/v1/order-digest").Status != http.StatusServiceUnavailable })
	if got := c.Head().ContentDigest; got != before.ContentDigest {
		t.Fatalf("the content digest is %s, want %s", got, before.ContentDigest)
	}
}

func TestARunningServerStopsWritingWhenTheFormatMovesPastIt(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	setFormat(t, c.Deployment, dbformat.Current+1)
	teststack.Eventually(t, "the server to notice", func() bool { return c.Get("/readyz").Status != http.StatusOK })
	for _, path := range []string{"/v1/orders", "/v1/exports"} {
		refusal := c.Do(http.MethodPost, path, "{}").WantError(contract.CodeUnavailable)
		if !strings.Contains(refusal.Message, "later release") {
			t.Errorf("%s: %s", path, refusal.Message)
		}
	}
}
