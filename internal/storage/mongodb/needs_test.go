package mongodb_test

import (
	"context"
	"log/slog"
	"net/url"
	"strings"
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
)

func runAsAdmin(t *testing.T, db *mongo.Database, command bson.D) bson.Raw {
	t.Helper()
	reply, err := teststack.AdminOf(db)(t.Context(), command)
	must(t, err)
	return reply
}

// connectWithRole connects as a new user who has only the role on a database.
func connectWithRole(t *testing.T, uri, role, database string) *mongo.Database {
	t.Helper()
	link, err := url.Parse(uri)
	must(t, err)
	name := role + "-" + database
	runAsAdmin(t, connect(t, uri), bson.D{
		{Key: "createUser", Value: name}, {Key: "pwd", Value: "password"},
		{Key: "roles", Value: bson.A{bson.M{"role": role, "db": database}}},
	})
	link.User = url.UserPassword(name, "password")
	return connect(t, link.String())
}

func wantRefusal(t *testing.T, db *mongo.Database, naming string) {
	t.Helper()
	err := mongodb.CheckNeeds(t.Context(), db)
	if err == nil || !strings.Contains(err.Error(), naming) || mongodb.Unavailable(err) {
		t.Errorf("want a lasting error that names %s; got %v", naming, err)
	}
}

func TestTheCheckAtStartUpNamesWhatMongoDBLacks(t *testing.T) {
	t.Parallel()
	uri := teststack.OwnMongo(t).URI
	admin := connect(t, uri)
	must(t, mongodb.CheckNeeds(t.Context(), admin))

	var log strings.Builder
	documented := connectWithRole(t, uri, "readWrite", admin.Name())
	mongodb.SetLog(documented, slog.New(slog.NewTextHandler(&log, nil)))
	must(t, mongodb.CheckNeeds(t.Context(), documented))
	if log.Len() > 0 {
		t.Errorf("the documented role gave %s", &log)
	}
	refusal := teststack.FailCommand(t, admin, teststack.Always, bson.M{"failCommands": bson.A{"killSessions"}, "errorCode": 13})
	must(t, mongodb.CheckNeeds(t.Context(), documented))
	refusal.Off()
	if !strings.Contains(log.String(), "killSessions") {
		t.Errorf("a refused killSessions gave the log %q", &log)
	}

	wantRefusal(t, connectWithRole(t, uri, "read", admin.Name()), "createCollection, createIndex, insert, remove, update on")
	wantRefusal(t, connectWithRole(t, uri, "readWrite", "another"), "changeStream")
	anonymous, err := url.Parse(uri)
	must(t, err)
	anonymous.User, anonymous.RawQuery = nil, ""
	wantRefusal(t, connect(t, anonymous.String()), "a user and a password")

	var config bson.M
	must(t, runAsAdmin(t, admin, bson.D{{Key: "replSetGetConfig", Value: 1}}).Lookup("config").Unmarshal(&config))
	config["writeConcernMajorityJournalDefault"] = false
	runAsAdmin(t, admin, bson.D{{Key: "replSetReconfig", Value: config}, {Key: "force", Value: true}})
	wantRefusal(t, admin, "writeConcernMajorityJournalDefault")
}

// logLines passes on each line of a log.
type logLines chan string

func (l logLines) Write(line []byte) (int, error) {
	l <- string(line)
	return len(line), nil
}

func TestARefusalToEndAnAbandonedTransactionIsLogged(t *testing.T) {
	t.Parallel()
	db, ctx, log := connect(t, teststack.OwnMongo(t).URI), t.Context(), make(logLines, 10)
	mongodb.SetLog(db, slog.New(slog.NewTextHandler(log, nil)))
	notes, err := mongodb.Ensure(ctx, db, mongodb.Schema{Name: "notes"})
	must(t, err)
	insert := func(ctx context.Context) error {
		_, err := notes.InsertOne(ctx, bson.M{"_id": 1})
		return err
	}
	abandoned, err := db.Client().StartSession()
	must(t, err)
	must(t, abandoned.StartTransaction())
	must(t, insert(mongo.NewSessionContext(ctx, abandoned)))

	teststack.FailCommand(t, db, 1, bson.M{"failCommands": bson.A{"killSessions"}, "errorCode": 13})
	must(t, mongodb.Transact(ctx, db, insert))
	if len(log) != 1 || !strings.Contains(<-log, "killSessions") {
		t.Error("the refusal was not logged once")
	}
}

func TestTheDocumentedRolePassesTheCheckOnAShardedCluster(t *testing.T) {
	t.Parallel()
	var log strings.Builder
	cluster := teststack.ShardedCluster(t, 1)
	db := connectWithRole(t, cluster.URI("orderfeed", cluster.Routers[0]), "readWrite", "orderfeed")
	mongodb.SetLog(db, slog.New(slog.NewTextHandler(&log, nil)))
	must(t, mongodb.CheckNeeds(t.Context(), db))
	if !mongodb.Routed(db) || log.Len() > 0 {
		t.Errorf("want a mongos and an empty log; got %q", &log)
	}
}
