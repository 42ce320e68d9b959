package lease_test

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/orderfeed/orderfeed/internal/storage/lease"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
)

// A long term never runs out in a test. A short one is for tests that wait until it has.
const longTerm, shortTerm = time.Hour, 200 * time.Millisecond

func TestMain(m *testing.M) { teststack.Main(m) }

type task struct {
	ID string `bson:"_id"`
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newTasks(t *testing.T, uri string, ids ...string) *mongo.Collection {
	t.Helper()
	db, err := mongodb.Connect(t.Context(), uri)
	must(t, err)
	t.Cleanup(func() { mongodb.Disconnect(t.Context(), db) })
	tasks := db.Collection("tasks")
	for _, id := range ids {
		_, err := tasks.InsertOne(t.Context(), task{id})
		must(t, err)
	}
	return tasks
}

func claim(t *testing.T, tasks *mongo.Collection, term time.Duration) (*lease.Lease, string) {
	t.Helper()
	held, found, err := lease.Claim[task](t.Context(), tasks, bson.M{}, mongodb.Keys("_id"), term)
	if err != nil {
		t.Error(err)
	}
	return held, found.ID
}

func count(t *testing.T, tasks *mongo.Collection, filter bson.M) int64 {
	t.Helper()
	matched, err := mongodb.Count(t.Context(), tasks, filter)
	must(t, err)
	return matched
}

func untilCancelled(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}

func TestRivalsEachGetADifferentDocumentOrNone(t *testing.T) {
	t.Parallel()
	tasks := newTasks(t, teststack.MongoURI(t), "a", "b", "c")
	got := make([]string, 6)
	var rivals sync.WaitGroup
	for i := range got {
		rivals.Go(func() { _, got[i] = claim(t, tasks, longTerm) })
	}
	rivals.Wait()
	slices.Sort(got)
	if !slices.Equal(got, []string{"", "", "", "a", "b", "c"}) {
		t.Fatalf("the rivals got %q", got)
	}
}

func TestALeaseThatRanOutIsFencedOffAndCannotReleaseItsSuccessor(t *testing.T) {
	t.Parallel()
	tasks := newTasks(t, teststack.MongoURI(t), "a")
	first, _ := claim(t, tasks, shortTerm)
	var second *lease.Lease
	teststack.Eventually(t, "the lease to run out", func() bool {
		second, _ = claim(t, tasks, longTerm)
		return second != nil
	})
	if err := first.Hold(t.Context(), untilCancelled); !errors.Is(err, lease.ErrLost) {
		t.Errorf("the first holder's work ended with %v", err)
	}
	first.Release(t.Context())
	if count(t, tasks, first.Fence()) != 0 || count(t, tasks, second.Fence()) != 1 {
		t.Error("the document does not belong to the second holder alone")
	}
	second.Release(t.Context())
	teststack.Eventually(t, "the release", func() bool { return count(t, tasks, lease.Free()) == 1 })
}

func TestHoldRenewsTheLease(t *testing.T) {
	t.Parallel()
	tasks := newTasks(t, teststack.MongoURI(t), "a")
	held, _ := claim(t, tasks, 10*time.Second)
	claimed, err := tasks.FindOne(t.Context(), held.Fence()).Raw()
	must(t, err)
	extended := bson.M{"lease.until": bson.M{"$gt": claimed.Lookup("lease", "until")}}
	must(t, held.Hold(t.Context(), func(ctx context.Context) error {
		teststack.Eventually(t, "a renewal", func() bool { return count(t, tasks, extended) == 1 })
		return ctx.Err()
	}))
}

func TestAHolderThatIsCutOffStopsItsWork(t *testing.T) {
	t.Parallel()
	proxy := teststack.NewProxy(t, teststack.MongoURI(t))
	held, _ := claim(t, newTasks(t, proxy.URL, "a"), shortTerm)
	proxy.Partition()
	if err := held.Hold(t.Context(), untilCancelled); !errors.Is(err, lease.ErrLost) {
		t.Fatalf("the work ended with %v", err)
	}
}

func TestADamagedDocumentIsAnErrorAndDoesNotHoldUpTheNext(t *testing.T) {
	t.Parallel()
	tasks := newTasks(t, teststack.MongoURI(t), "a")
	_, err := tasks.InsertOne(t.Context(), bson.M{"_id": 7})
	must(t, err)
	if _, _, err := lease.Claim[task](t.Context(), tasks, bson.M{}, mongodb.Keys("_id"), longTerm); err == nil {
		t.Error("a number was taken for an id")
	}
	if _, id := claim(t, tasks, longTerm); id != "a" {
		t.Errorf("the next claim got %q", id)
	}
}

func TestABatchLeavesOutWhatAnotherHolderHas(t *testing.T) {
	t.Parallel()
	tasks, ctx := newTasks(t, teststack.MongoURI(t), "a", "b", "c"), t.Context()
	first, second := lease.NewHolder(tasks, longTerm), lease.NewHolder(tasks, longTerm)
	want := func(holder *lease.Holder, asked []string, wanted ...task) {
		t.Helper()
		got, err := lease.ClaimBatch[task](ctx, holder, asked, bson.M{}, bson.M{"_id": 1})
		if err != nil || !slices.Equal(got, wanted) {
			t.Fatalf("asking for %v gave %v and %v; want %v", asked, got, err, wanted)
		}
	}
	want(first, []string{"a", "b"}, task{"a"}, task{"b"})
	want(second, []string{"b", "c"}, task{"c"})
	must(t, second.Renew(ctx, []string{"a", "c"}))
	want(first, []string{"a", "c"}, task{"a"})
	must(t, first.Release(ctx, bson.M{}))
	want(first, []string{"c"})
	want(second, []string{"a", "b"}, task{"a"}, task{"b"})
}

func TestOneInstanceLeadsAtATimeAndAPanicHandsTheRoleOn(t *testing.T) {
	t.Parallel()
	db := newTasks(t, teststack.MongoURI(t)).Database()
	ctx, stop := context.WithCancel(t.Context())
	var instances sync.WaitGroup
	defer instances.Wait()
	defer stop()
	var leaders, terms atomic.Int64
	for range 3 {
		instances.Go(func() {
			lease.Lead(ctx, slog.New(slog.DiscardHandler), db, "test", 10*time.Second, func(ctx context.Context) error {
				defer leaders.Add(-1)
				if leaders.Add(1) > 1 {
					t.Error("two instances lead at once")
				}
				if terms.Add(1) == 1 {
					// The others ask once a second.
					time.Sleep(1500 * time.Millisecond)
					panic("planted")
				}
				return untilCancelled(ctx)
			})
		})
	}
	teststack.Eventually(t, "a second leader", func() bool { return terms.Load() >= 2 })
}
