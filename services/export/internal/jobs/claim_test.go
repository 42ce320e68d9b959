package jobs

import (
	"context"
	"crypto/rand"
	"errors"
	"testing"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/internal/api/idempotency"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/storage/keyring"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func TestMain(m *testing.M) { teststack.Main(m) }

func must[Value any](value Value, err error) Value {
	if err != nil {
		panic(err)
	}
	return value
}

func openStore(t *testing.T) *Store {
	ctx := t.Context()
	db := must(mongodb.Connect(ctx, teststack.MongoURI(t)))
	t.Cleanup(func() { _ = db.Client().Disconnect(ctx) })
	keys := must(keyring.Open(ctx, db, rand.Text()+rand.Text(), ""))
	ledger := must(idempotency.Open(ctx, db, keys))
	with := Dependencies{DB: db, Orders: must(orderstore.Open(ctx, db)), Ledger: ledger, Keys: keys}
	return must(Open(ctx, Limits{Running: 1, PartOrders: 100, Retention: time.Hour}, with))
}

func TestOnlyATasksHolderPublishesAndOnlyWhileItsJobRuns(t *testing.T) {
	ctx, store := t.Context(), openStore(t)
	call := Call{Tenant: "shop", Respond: func(context.Context, Job) (none idempotency.Response, _ error) { return none, nil }}
	must(store.Accept(ctx, call, Spec{Request: contract.ExportRequest{TimeoutSeconds: 600}}))
	publish := func(claim *Claim, key string, want error) {
		t.Helper()
		err := store.Publish(ctx, claim, Result{Parts: []Part{{Key: key, Records: 1}}, Rest: &RangeStart{}})
		if !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", key, err, want)
		}
	}

	late := must(store.Claim(ctx, false))
	must(store.tasks.UpdateMany(ctx, bson.M{}, bson.M{"$set": bson.M{"lease.until": time.Time{}}}))
	winner := must(store.Claim(ctx, false))
	publish(late, "before the winner", ErrTooLate)
	if err := store.Fail(ctx, late, contract.ExportError{}); !errors.Is(err, ErrTooLate) {
		t.Errorf("the late worker could fail the job: %v", err)
	}
	publish(winner, "winner", nil)
	publish(winner, "twice", ErrTooLate)
	last := must(store.Claim(ctx, false))
	must(store.Cancel(ctx, call, last.Job.ID))
	publish(last, "after the end", ErrTooLate)

	job := must(store.Get(ctx, "shop", last.Job.ID))
	if parts := must(store.Parts(ctx, job, 0)); job.Records != 1 || len(parts) != 1 || parts[0].Key != "winner" {
		t.Errorf("got %+v with %+v", job, parts)
	}
}
