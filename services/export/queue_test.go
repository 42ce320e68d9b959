package export_test

import (
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func TestAFullQueueRefusesWithoutPlanningOrATransactionAndStillReplays(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	d.Config.Export.RunningLimit, d.Config.Export.QueueLimit = 1, 4
	c, _ := gatedShop(t, d)
	c.Do(http.MethodPost, "/v1/exports", "", "Idempotency-Key", "first").Want(http.StatusAccepted)
	postMany := func() (accepted int64) {
		var callers sync.WaitGroup
		for range 40 {
			callers.Go(func() {
				reply := c.Do(http.MethodPost, "/v1/exports", "")
				if reply.Status == http.StatusAccepted {
					atomic.AddInt64(&accepted, 1)
				} else if reply.Status != http.StatusTooManyRequests || reply.Header.Get("Retry-After") == "" {
					t.Errorf("got %d: %s", reply.Status, reply.Body)
				}
			})
		}
		callers.Wait()
		return accepted
	}
	if accepted := postMany(); accepted != 4 {
		t.Fatalf("%d were accepted for 4 places", accepted)
	}

	// From here on, a request that planned a job or began to add one would be answered 500.
	for collection, field := range map[string]string{"order_heads": "count", "export_queues": "turns"} {
		update(t, d, collection, bson.M{"_id": "shop"}, bson.M{"$set": bson.M{field: "x"}})
	}
	if accepted := postMany(); accepted != 0 {
		t.Errorf("%d were accepted by a full queue", accepted)
	}
	c.Do(http.MethodPost, "/v1/exports", "", "Idempotency-Key", "first").Want(http.StatusAccepted)
	c.Do(http.MethodPost, "/v1/exports", "", "Idempotency-Key", "second").WantError(contract.CodeRateLimited)
}
