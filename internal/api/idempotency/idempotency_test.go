package idempotency

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"sync/atomic"
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/orderfeed/orderfeed/internal/storage/keyring"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func TestMain(m *testing.M) { teststack.Main(m) }

// testLedger's write inserts one document into things, and answers with a new secret.
type testLedger struct {
	*Ledger
	t      *testing.T
	things *mongo.Collection
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openLedger(t *testing.T) testLedger {
	t.Parallel()
	db, err := mongodb.Connect(t.Context(), teststack.MongoURI(t))
	must(t, err)
	t.Cleanup(func() { _ = db.Client().Disconnect(context.Background()) })
	keys, err := keyring.Open(t.Context(), db, rand.Text()+rand.Text(), "")
	must(t, err)
	ledger, err := Open(t.Context(), db, keys)
	must(t, err)
	must(t, db.CreateCollection(t.Context(), "things"))
	return testLedger{ledger, t, db.Collection("things")}
}

func (l testLedger) write(ctx context.Context) (Response, error) {
	_, err := l.things.InsertOne(ctx, bson.M{})
	return Response{Status: 201, Location: "/things/1", Body: []byte(rand.Text())}, err
}

func (l testLedger) wantThings(want int64) {
	l.t.Helper()
	got, err := l.things.CountDocuments(l.t.Context(), bson.M{})
	if err != nil || got != want {
		l.t.Errorf("got %d documents, want %d: %v", got, want, err)
	}
}

func TestConcurrentRepeatsWriteOnceAndGetTheSameSealedAnswer(t *testing.T) {
	ledger := openLedger(t)
	var responses [6]Response
	var replays atomic.Int32
	var callers sync.WaitGroup
	for i := range responses {
		callers.Go(func() {
			response, err := ledger.Do(t.Context(), NewKey("shop", "k", "POST", "/things", nil), ledger.write)
			if err != nil {
				t.Error(err)
			}
			if response.Replayed {
				replays.Add(1)
			}
			responses[i] = response
		})
	}
	callers.Wait()
	ledger.wantThings(1)
	for _, response := range responses {
		if response.Status != 201 || response.Location != "/things/1" || !bytes.Equal(response.Body, responses[0].Body) {
			t.Errorf("got %+v beside %+v", response, responses[0])
		}
	}
	stored, err := ledger.records.FindOne(t.Context(), bson.M{}).Raw()
	must(t, err)
	if replays.Load() != 5 || bytes.Contains(stored, responses[0].Body) {
		t.Errorf("%d answers were replays, and the record is %s", replays.Load(), stored)
	}
}

func TestAKeyBelongsToOneRequestOfOneTenant(t *testing.T) {
	ledger := openLedger(t)
	for _, key := range []*Key{NewKey("shop", "k", "POST", "/a", nil), NewKey("other", "k", "PUT", "/b", nil), nil, nil} {
		_, err := ledger.Do(t.Context(), key, ledger.write)
		must(t, err)
	}
	for i, key := range []*Key{
		NewKey("shop", "k", "PUT", "/a", nil), NewKey("shop", "k", "POST", "/b", nil), NewKey("shop", "k", "POST", "/a", []byte("{}")),
	} {
		if _, err := ledger.Do(t.Context(), key, ledger.write); !contract.HasCode(err, contract.CodeIdempotencyKeyReused) {
			t.Errorf("request %d got %v", i, err)
		}
	}
	ledger.wantThings(4)
}

func TestAFailedWriteLeavesNothingAndItsKeyFree(t *testing.T) {
	ledger := openLedger(t)
	key, failure := NewKey("shop", "k", "POST", "/things", nil), errors.New("failed after the insert")
	_, err := ledger.Do(t.Context(), key, func(ctx context.Context) (Response, error) {
		response, err := ledger.write(ctx)
		return response, errors.Join(err, failure)
	})
	if !errors.Is(err, failure) {
		t.Fatalf("got %v", err)
	}
	ledger.wantThings(0)
	if response, err := ledger.Do(t.Context(), key, ledger.write); err != nil || response.Replayed {
		t.Errorf("the repeat got %+v and %v", response, err)
	}
	ledger.wantThings(1)
}
