package erasure_test

import (
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/app"
	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func TestWritesAndExportsGoOnDuringErasures(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	d.Config.Export.PartOrders = 4
	c := d.Serve(app.All).Caller("shop")
	second := c.At(d.Serve(app.All))
	name := newName()
	var ids []string
	for i := range 12 {
		ids = append(ids, create(t, c, fmt.Sprint(name, i%4)).ID)
	}
	var done atomic.Bool
	var clients sync.WaitGroup
	defer clients.Wait()
	defer done.Store(true)
	for _, writer := range []*apptest.Caller{c, second} {
		clients.Go(func() {
			for i := 0; !done.Load(); i++ {
				id := ids[i%len(ids)]
				reply := writer.Do(http.MethodPatch, "/v1/orders/"+id, fmt.Sprintf(`{"externalId":"%s-%d"}`, id, i))
				if reply.Status != http.StatusOK {
					t.Errorf("a write got %s", reply.Body)
				}
			}
		})
	}
	clients.Go(func() {
		for !done.Load() {
			started, err := second.SDK.CreateExport(t.Context(), contract.ExportRequest{})
			if err == nil {
				_, err = second.SDK.WaitExport(t.Context(), started.ID)
			}
			if err != nil && !contract.HasCode(err, contract.CodeExportExpired) {
				t.Errorf("an export: %v", err)
			}
		}
	})
	for i := range 4 {
		erase(t, c, contract.ErasureRequest{CustomerID: fmt.Sprint(name, i)})
	}
	done.Store(true)
	clients.Wait()
	wantPlaces(t, inStores(t, d, name))
	checkBooks(t, c)
	// An export that failed and then expired would look like any other to its caller.
	if failed, err := d.DB().Collection("exports").CountDocuments(t.Context(), bson.M{"status": "FAILED"}); failed > 0 || err != nil {
		t.Errorf("%d exports failed: %v", failed, err)
	}
}
