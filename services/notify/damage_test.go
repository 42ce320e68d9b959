package notify_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/app/apptest"
)

func TestADamagedRecordCostsOnlyItsOwnDeliveries(t *testing.T) {
	damages := map[string]struct {
		collection string
		fields     bson.M
		// failure is empty if the webhook can still be sent.
		failure string
	}{
		"events":       {"webhook_endpoints", bson.M{"events": 1}, "endpoint is damaged"},
		"no-secrets":   {"webhook_endpoints", bson.M{"secrets": nil}, "secret cannot be read"},
		"endpoint-url": {"webhook_endpoints", bson.M{"sealedUrl": []byte("x")}, "URL cannot be read"},
		"tenant":       {"webhook_tenants", bson.M{"secrets": "x"}, "secret cannot be read"},
		"empty-tenant": {"webhook_tenants", bson.M{"secrets": nil}, "secret cannot be read"},
		"body":         {"webhook_deliveries", bson.M{"body": 1}, "delivery is damaged"},
		"retries":      {"webhook_deliveries", bson.M{"retries": -1}, "delivery is damaged"},
		"callback-url": {"webhook_deliveries", bson.M{"sealedUrl": nil}, "URL cannot be read"},
		"receiver":     {"webhook_deliveries", bson.M{"receiver": 1}, ""},
		"attempts":     {"webhook_deliveries", bson.M{"attempts": "x"}, ""},
		"notice":       {"outbox", bson.M{"body": 1}, "delivery is damaged"},
	}
	d, receiver := deploy(t, retries(time.Hour)), listen(t, status(http.StatusBadGateway))
	first := d.Serve("notify")
	callers := map[string]*apptest.Caller{"healthy": first.Caller("healthy")}
	for tenant := range damages {
		callers[tenant] = first.Caller(tenant)
	}
	for _, c := range callers {
		register(c, receiver.URL+"/endpoint")
		complete(t, c, receiver.URL+"/callback?key=1")
	}
	for _, c := range callers {
		eventually(t, "both deliveries were tried", func() bool {
			items := deliveries(c, "").Items
			return len(items) == 2 && len(items[0].Attempts) == 1 && len(items[1].Attempts) == 1
		})
	}
	first.Stop()

	// Everything becomes due at once, so the damaged records share their batches with the healthy ones.
	_, err := d.DB().Collection("webhook_deliveries").UpdateMany(t.Context(), bson.M{},
		bson.M{"$set": bson.M{"nextAttemptAt": time.Now()}})
	apptest.Must(t, err)
	for _, c := range callers {
		complete(t, c, receiver.URL+"/callback?key=1")
	}
	for tenant, damage := range damages {
		own := bson.M{"$or": []bson.M{{"tenant": tenant}, {"_id": tenant}}}
		_, err := d.DB().Collection(damage.collection).UpdateMany(t.Context(), own, bson.M{"$set": damage.fields})
		apptest.Must(t, err)
	}
	receiver.switchTo(status(http.StatusOK))
	second := d.Serve("notify")
	awaitCount(t, callers["healthy"].At(second), "status=DELIVERED", 4)
	for tenant, damage := range damages {
		c := callers[tenant].At(second)
		awaitCount(t, c, "status=PENDING", 0)
		if damage.failure == "" {
			awaitCount(t, c, "status=DELIVERED", 4)
		} else if failed := c.Get("/v1/webhook-deliveries?status=FAILED").Body; !strings.Contains(
			string(failed), damage.failure) {
			t.Errorf("%s: got %s, want %q", tenant, failed, damage.failure)
		}
	}
}
