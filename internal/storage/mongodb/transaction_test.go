package mongodb_test

import (
	"context"
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
)

func TestMain(m *testing.M) { teststack.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A caller takes any error but an Unavailable one as permission to do the work again.
func TestACommitInDoubtIsNeitherRunAgainNorCalledAFailure(t *testing.T) {
	ctx := t.Context()
	db := connect(t, teststack.MongoURI(t))
	notes, err := mongodb.Ensure(ctx, db, mongodb.Schema{Name: "notes"})
	must(t, err)

	const replStateChange, unsatisfiable, internalError = 11602, 100, 1
	for name, failure := range map[string]bson.M{
		"the primary steps down":    {"writeConcernError": bson.M{"code": replStateChange, "errmsg": "planted"}},
		"the majority is not there": {"writeConcernError": bson.M{"code": unsatisfiable, "errmsg": "planted"}},
		"the answer is lost":        {"closeConnection": true},
		"the error is of no kind":   {"errorCode": internalError},
	} {
		failure["failCommands"] = bson.A{"commitTransaction"}
		commits := teststack.FailCommand(t, db, 3, failure)
		runs := 0
		err := mongodb.Transact(ctx, db, func(ctx context.Context) error {
			runs++
			_, err := notes.InsertOne(ctx, bson.M{"case": name})
			return err
		})
		commits.Off()
		if runs != 1 || err != nil && !mongodb.Unavailable(err) {
			t.Errorf("when %s, the work ran %d times and gave: %v", name, runs, err)
		}
		// An open transaction would hold up the database's removal.
		must(t, db.RunCommand(ctx, bson.M{"killSessions": bson.A{}}).Err())
	}
}
