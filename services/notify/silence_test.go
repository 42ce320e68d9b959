package notify_test

import (
	"net/http"
	"testing"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func TestExportsAndWebhooksGoOnAfterTheirMongoDBConnectionsWentSilent(t *testing.T) {
	d, receiver := deploy(t), listen(t, status(http.StatusOK))
	c := d.Serve("orders").Caller("shop")
	proxy := teststack.NewProxy(t, d.Config.MongoURI)
	d.Config.MongoURI = proxy.URL
	exporter, notifier := c.At(d.Serve("export")), c.At(d.Serve("notify"))
	startExport(exporter, receiver.URL)
	awaitCount(t, notifier, "status=DELIVERED", 1)

	proxy.Silence()
	eventually(t, "the silence has hit", func() bool { return proxy.Dropped() > 0 })
	var accepted *apptest.Reply
	eventually(t, "an export is accepted", func() bool {
		accepted = exporter.Do(http.MethodPost, "/v1/exports", `{"callbackUrl":"`+receiver.URL+`"}`,
			contract.HeaderIdempotencyKey, "a")
		return accepted.Status == http.StatusAccepted
	})
	got := receiver.await(2)[1]
	if got.Type != contract.WebhookExportCompleted || got.Data.ID != apptest.Decode[contract.Export](accepted).ID {
		t.Errorf("got %s", got.body)
	}
}
