package e2e

import (
	"context"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// sdkReceiver is a loopback server behind the SDK's webhook handler.
type sdkReceiver struct {
	*httptest.Server
	t        *testing.T
	handler  atomic.Pointer[http.Handler]
	received chan client.ReceivedWebhook
}

func newSDKReceiver(t *testing.T) *sdkReceiver {
	r := &sdkReceiver{t: t, received: make(chan client.ReceivedWebhook, 16)}
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		(*r.handler.Load()).ServeHTTP(w, request)
	}))
	t.Cleanup(r.Close)
	return r
}

func (r *sdkReceiver) trust(secret string) {
	handler, err := client.NewWebhookHandler(func(_ context.Context, webhook client.ReceivedWebhook) error {
		r.received <- webhook
		return nil
	}, secret)
	apptest.Must(r.t, err)
	r.handler.Store(&handler)
}

func (r *sdkReceiver) next() client.ReceivedWebhook {
	r.t.Helper()
	select {
	case webhook := <-r.received:
		return webhook
	case <-time.After(time.Minute):
		r.t.Fatal("no webhook came")
		return client.ReceivedWebhook{}
	}
}

func TestTheSDKReceivesAndRedeliversAnExportsCallback(t *testing.T) {
	t.Parallel()
	ctx, sdk, receiver := t.Context(), apptest.Start(t).SDK, newSDKReceiver(t)
	old, err := sdk.CallbackSecret(ctx)
	apptest.Must(t, err)
	secret, err := sdk.RotateCallbackSecret(ctx)
	expect(t, "the same secret", err, secret != old)
	receiver.trust(secret)

	export, err := sdk.CreateExport(ctx, contract.ExportRequest{CallbackURL: receiver.URL})
	apptest.Must(t, err)
	webhook := receiver.next()
	expect(t, webhook, nil, webhook.Type == contract.WebhookExportCompleted && webhook.Data.ID == export.ID)
	var deliveries []contract.WebhookDelivery
	for deadline := time.Now().Add(time.Minute); len(deliveries) == 0 && time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		deliveries = collect(t, sdk.WebhookDeliveries(ctx, client.DeliveryQuery{ExportID: export.ID, Status: contract.DeliveryDelivered}))
	}
	delivery, err := sdk.GetWebhookDelivery(ctx, webhook.ID)
	expect(t, delivery, err, len(deliveries) == 1 && len(delivery.Attempts) == 1)

	delivery, err = sdk.RedeliverWebhook(ctx, webhook.ID)
	expect(t, delivery, err, err != nil || receiver.next().ID == webhook.ID)
	failed, err := sdk.RedeliverFailedWebhooks(ctx, time.Now().Add(-time.Hour))
	expect(t, failed, err, failed == 0)
}

func TestTheSDKManagesAWebhookEndpoint(t *testing.T) {
	t.Parallel()
	ctx, sdk, receiver := t.Context(), apptest.Start(t).SDK, newSDKReceiver(t)
	created, err := sdk.CreateWebhookEndpoint(ctx, contract.WebhookEndpointRequest{URL: receiver.URL})
	apptest.Must(t, err)
	rotated, err := sdk.RotateWebhookEndpointSecret(ctx, created.ID)
	expect(t, rotated, err, rotated.Secret != created.Secret)
	receiver.trust(rotated.Secret)
	ping, err := sdk.PingWebhookEndpoint(ctx, created.ID)
	expect(t, ping, err, err != nil || receiver.next().ID == ping.ID)

	_, err = sdk.PatchWebhookEndpoint(ctx, created.ID, contract.WebhookEndpointRequest{Enabled: new(false)})
	apptest.Must(t, err)
	read, err := sdk.GetWebhookEndpoint(ctx, created.ID)
	expect(t, read, err, !read.Enabled && read.URL == receiver.URL && read.Secret == "")
	listed := collect(t, sdk.WebhookEndpoints(ctx, client.Paging{}))
	expect(t, listed, nil, len(listed) == 1)
	apptest.Must(t, sdk.DeleteWebhookEndpoint(ctx, created.ID))
	_, err = sdk.GetWebhookEndpoint(ctx, created.ID)
	expect(t, err, nil, contract.HasCode(err, contract.CodeNotFound))
}
