package export_test

import (
	"testing"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/app"
	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
)

func TestAProcessWhoseClockIsAheadRemovesNoFilesEarly(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	c := d.Serve(app.All).Caller("shop")
	c.Seed(3)
	export := run(t, c, "{}")
	ahead := d.Spawn("export")
	apptest.Must(t, ahead.SetClockOffset(30*24*time.Hour))
	c.Stop()

	exports, due := d.DB().Collection("exports"), time.Now().Add(-time.Second)
	_, err := exports.UpdateByID(t.Context(), export.ID, bson.M{"$set": bson.M{"sweepAt": due}})
	apptest.Must(t, err)
	teststack.Eventually(t, "the sweep", func() bool {
		return exports.FindOne(t.Context(), bson.M{"sweepAt": bson.M{"$gt": due}}).Err() == nil
	})
	download(t, export, export.Parts[0])
}
