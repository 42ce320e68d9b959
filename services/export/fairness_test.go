package export_test

import (
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/app"
	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// holdAllTasks puts the deployment's S3 on hold, so that no task ends, and returns what lets it go on.
func holdAllTasks(t *testing.T) (c *apptest.Caller, resume func()) {
	d := apptest.NewDeployment(t)
	s3, bucket := teststack.OwnS3(t)
	d.Config.S3 = bucket
	c = d.Serve(app.All).Caller("shop")
	c.Seed(3)
	s3.Pause()
	t.Cleanup(s3.Resume)
	return c, s3.Resume
}

func TestANewExportIsRankedAfterALongOneAndNotAheadOfIt(t *testing.T) {
	t.Parallel()
	c, _ := holdAllTasks(t)
	tasks := c.DB().Collection("export_tasks")
	long := start(c, `{}`)
	_, err := tasks.UpdateMany(t.Context(), bson.M{"job": long.ID}, bson.M{"$set": bson.M{"turn": 500}})
	apptest.Must(t, err)
	small := start(c, `{}`)
	if queued, err := tasks.CountDocuments(t.Context(), bson.M{"job": small.ID, "turn": 500}); err != nil || queued != 1 {
		t.Fatalf("%d tasks have the long export's rank: %v", queued, err)
	}
}

func TestAnExportThatOutlivesAFeedResetFails(t *testing.T) {
	t.Parallel()
	c, resume := holdAllTasks(t)
	id := start(c, `{}`).ID
	store, err := orderstore.Open(t.Context(), c.DB())
	apptest.Must(t, err)
	_, err = store.ResetFeed(t.Context())
	apptest.Must(t, err)
	resume()
	if failed := await(t, c, id, contract.ExportFailed); failed.Error.Code != contract.CodeCursorExpired {
		t.Fatalf("got %+v", failed.Error)
	}
}
