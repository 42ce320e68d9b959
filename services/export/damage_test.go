package export_test

import (
	"net/http"
	"strings"
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func TestADamagedJobOrTaskCostsOnlyItsOwnExport(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	d.Config.Export.Workers = 1
	c, store := gatedShop(t, d)
	damagedTask, damagedJob, removedJob, healthy := start(c, "").ID, start(c, "").ID, start(c, "").ID, start(c, "").ID
	c.Stop()
	update(t, d, "export_tasks", bson.M{"job": damagedTask}, bson.M{"$set": bson.M{"through": "x", "turn": -9}})
	update(t, d, "exports", bson.M{"_id": damagedJob}, bson.M{"$set": bson.M{"filter": "x"}})
	apptest.Must(t, d.DB().Collection("exports").FindOneAndDelete(t.Context(), bson.M{"_id": removedJob}).Err())
	store.open()

	c = c.At(d.Serve("export"))
	await(t, c, healthy, contract.ExportCompleted)
	update(t, d, "exports", bson.M{"_id": healthy}, bson.M{"$set": bson.M{"partsDone": "x"}})
	for _, id := range []string{damagedTask, damagedJob, healthy} {
		if cause := await(t, c, id, contract.ExportFailed).Error; !strings.Contains(cause.Message, "damaged") {
			t.Errorf("got %+v", cause)
		}
	}
	c.Get("/v1/exports").Want(http.StatusOK)
	run(t, c, "")
	if left := count(t, d, "export_tasks", bson.M{}); left != 0 {
		t.Errorf("%d tasks are left", left)
	}
}
