package mongodb_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
)

func connect(t *testing.T, uri string) *mongo.Database {
	t.Helper()
	db, err := mongodb.Connect(t.Context(), uri)
	must(t, err)
	t.Cleanup(func() { mongodb.Disconnect(t.Context(), db) })
	return db
}

// withoutDeadline is a context that gives the driver no deadline, and still ends a test that hangs.
func withoutDeadline(t *testing.T) context.Context {
	ctx, cancel := context.WithCancel(t.Context())
	timer := time.AfterFunc(90*time.Second, cancel)
	t.Cleanup(func() { timer.Stop() })
	return ctx
}

func TestCallsWithoutADeadlineGetPastAPoolOfSilentConnections(t *testing.T) {
	t.Parallel()
	const pooled = 20
	proxy := teststack.NewProxy(t, teststack.MongoURI(t))
	db, ctx := connect(t, proxy.URL+"&serverSelectionTimeoutMS=30000"), withoutDeadline(t)
	notes := db.Collection("notes")
	_, err := notes.InsertOne(ctx, bson.M{})
	must(t, err)
	var slow sync.WaitGroup
	for range pooled {
		slow.Go(func() { notes.FindOne(ctx, bson.M{"$where": "sleep(500)"}) })
	}
	slow.Wait()

	proxy.Silence()
	for range pooled {
		must(t, mongodb.Transact(ctx, db, func(ctx context.Context) error {
			_, err := notes.InsertOne(ctx, bson.M{})
			return err
		}))
	}
	count, err := mongodb.Count(ctx, notes, bson.M{})
	if err != nil || count != pooled+1 || proxy.Dropped() == 0 {
		t.Fatalf("got %d notes and %v, after %d dropped bytes", count, err, proxy.Dropped())
	}
}

func TestACallThatIsNeverAnsweredFailsButAnIndexBuildMayTakeLonger(t *testing.T) {
	t.Parallel()
	server := teststack.OwnMongo(t)
	db, builder, ctx := connect(t, server.DatabaseURI("other")), connect(t, server.URI), withoutDeadline(t)
	_, err := builder.Collection("notes").InsertOne(ctx, bson.M{})
	must(t, err)
	build := teststack.SetFailPoint(t, teststack.AdminOf(builder), "hangAfterStartingIndexBuild", teststack.Always, nil)
	built := make(chan error, 1)
	go func() {
		_, err := mongodb.Ensure(ctx, builder, mongodb.Schema{Name: "notes", Indexes: []mongo.IndexModel{mongodb.Expiring("at")}})
		built <- err
	}()
	build.AwaitHits(1)

	teststack.FailCommand(t, db, 1, bson.M{"failCommands": bson.A{"update"}, "namespace": db.Name() + ".notes",
		"blockConnection": true, "blockTimeMS": 600_000})
	_, err = db.Collection("notes").UpdateMany(ctx, bson.M{}, bson.M{"$set": bson.M{"seen": true}})
	if !mongodb.Unavailable(err) || ctx.Err() != nil {
		t.Errorf("the call that got no answer gave %v", err)
	}
	// Switching the fail point off would wait for the blocked command.
	mongodb.Disconnect(ctx, db)
	// The build has been silent for longer than that call.
	build.Off()
	must(t, <-built)
}

func TestAReadThatIsAllowedToBeSlowOutlastsTheLimitOnSilence(t *testing.T) {
	t.Parallel()
	// The driver's own retry would only make the test longer.
	notes := connect(t, teststack.MongoURI(t)+"&retryReads=false").Collection("notes")
	_, err := notes.InsertOne(t.Context(), bson.M{})
	must(t, err)
	tries := 0
	_, err = mongodb.AllowSlow(withoutDeadline(t), func(ctx context.Context) (bson.Raw, error) {
		tries++
		return notes.FindOne(ctx, bson.M{"$where": "sleep(22000) || true"}).Raw()
	})
	if err != nil || tries != 2 {
		t.Fatalf("got %v after %d tries", err, tries)
	}
}
