package export_test

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func TestAFieldFromANewerReleaseIsServedOrRefusedButNeverDropped(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	id := c.Create().ID
	orders, key := c.DB().Collection("orders"), bson.M{"_id": "shop/" + id}
	update(t, c.Deployment, "orders", key, bson.M{"$set": bson.M{"items.0.tint": "teal"}})
	stored, err := orders.FindOne(t.Context(), key).Raw()
	apptest.Must(t, err)
	// A newer release would have sealed it.
	sealed, err := codec.Version(stored).Resealed()
	apptest.Must(t, err)
	apptest.Must(t, orders.FindOneAndReplace(t.Context(), key, bson.Raw(sealed)).Err())

	for _, change := range [][3]string{
		{http.MethodPut, "", apptest.OrderJSON()}, {http.MethodPatch, "", `{"note":"n"}`}, {http.MethodPost, "/payment", "{}"},
	} {
		refusal := apptest.Decode[contract.Error](c.Do(change[0], "/v1/orders/"+id+change[1], change[2]).Want(http.StatusConflict))
		if !strings.Contains(refusal.Message, "items[0].tint") {
			t.Errorf("%s gave %v", change[0], refusal)
		}
	}
	// A filter spares the export the comparison with the tenant's content digest, which this test did not update.
	const request = `{"format":%q,"filter":{"status":"PENDING"}}`
	for _, format := range []string{"csv", "parquet"} {
		failed := await(t, c, start(c, fmt.Sprintf(request, format)).ID, contract.ExportFailed)
		if failed.Error.Code != contract.CodeInvalidState || !strings.Contains(failed.Error.Message, "items[0].tint") {
			t.Errorf("%s failed with %v", format, failed.Error)
		}
	}
	export := run(t, c, fmt.Sprintf(request, "jsonl"))
	if data := download(t, export, export.Parts[0]); !bytes.Contains(data, []byte(`"tint":"teal"`)) {
		t.Errorf("JSON Lines has %s", data)
	}
}
