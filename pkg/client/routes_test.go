package client_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/orderfeed/orderfeed/internal/testkit/apitest"
	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func failure[T any](_ T, err error) error { return err }

// apitest fails the test on a 403 from a route that the description lacks.
func TestEveryCallUsesADocumentedRoute(t *testing.T) {
	c := connect(serve(t, refuse(contract.CodeForbidden)), client.WithHTTPClient(&http.Client{Transport: apitest.Transport(t, nil)}))
	ctx, id := t.Context(), "a/b?c"
	for i, err := range []error{
		failure(c.Me(ctx)), failure(c.OrderDigest(ctx)),
		failure(c.CreateOrder(ctx, contract.Order{})), failure(c.CreateOrders(ctx, make([]contract.Order, 1))),
		failure(c.GetOrder(ctx, id)), failure(c.GetOrderRaw(ctx, id)), failure(c.ReplaceOrder(ctx, id, contract.Order{})),
		failure(c.PatchOrder(ctx, id, client.OrderPatch{})), c.DeleteOrder(ctx, id),
		failure(c.TransitionOrder(ctx, id, contract.Payment, nil)),
		failure(c.ListOrdersRaw(ctx, client.OrderQuery{})), failure(c.ListChanges(ctx, client.FeedQuery{})),
		failure(collect(c.OrderItems(ctx, id, client.Paging{}))), failure(collect(c.OrderVersions(ctx, id, client.Paging{}))),
		failure(c.CreateExport(ctx, contract.ExportRequest{})), failure(c.WaitExport(ctx, id)), failure(c.CancelExport(ctx, id)),
		c.DeleteExport(ctx, id), failure(collect(c.Exports(ctx, client.ExportQuery{}))),
		failure(c.PreviewErasure(ctx, contract.ErasureRequest{})), failure(c.CreateErasure(ctx, contract.ErasureRequest{})),
		failure(c.WaitErasure(ctx, id)), failure(collect(c.Erasures(ctx, client.ErasureQuery{}))),
		failure(c.CallbackSecret(ctx)), failure(c.RotateCallbackSecret(ctx)),
		failure(c.CreateWebhookEndpoint(ctx, contract.WebhookEndpointRequest{})), failure(c.GetWebhookEndpoint(ctx, id)),
		failure(c.PatchWebhookEndpoint(ctx, id, contract.WebhookEndpointRequest{})), c.DeleteWebhookEndpoint(ctx, id),
		failure(collect(c.WebhookEndpoints(ctx, client.Paging{}))), failure(c.RotateWebhookEndpointSecret(ctx, id)),
		failure(c.PingWebhookEndpoint(ctx, id)), failure(collect(c.WebhookDeliveries(ctx, client.DeliveryQuery{}))),
		failure(c.GetWebhookDelivery(ctx, id)), failure(c.RedeliverWebhook(ctx, id)), failure(c.RedeliverFailedWebhooks(ctx, time.Now())),
	} {
		if !contract.HasCode(err, contract.CodeForbidden) {
			t.Errorf("call %d: %v", i, err)
		}
	}
}

func TestEveryOrderFilterIsSentUnderItsDocumentedName(t *testing.T) {
	const want = "consistency=snapshot&count=true&cursor=c&customerId=a%26b&email=m&externalId=e&fields=total%2Cnote" +
		"&fromDate=2027-01-01&ids=x%2Cy&includeDeleted=false&limit=5&page=2&reference=r&sort=-updatedAt&status=PAID" +
		"&toDate=2027-01-02&updatedBefore=2027-01-04&updatedSince=2027-01-03"
	empty := answer(200, `{"items":[],"page":{"limit":5,"hasMore":false,"nextCursor":null,"prevCursor":null,"totalCount":0}}`)
	c := connect(script(t, expectQuery(t, want, empty)), client.WithHTTPClient(&http.Client{Transport: apitest.Transport(t, nil)}))
	must(c.ListOrders(t.Context(), client.OrderQuery{
		Paging:   client.Paging{Limit: 5, Cursor: "c", Count: true},
		Statuses: []contract.Status{contract.StatusPaid}, IDs: []string{"x", "y"},
		CustomerID: "a&b", ExternalID: "e", Email: "m", Reference: "r",
		FromDate: "2027-01-01", ToDate: "2027-01-02", UpdatedSince: "2027-01-03", UpdatedBefore: "2027-01-04",
		IncludeDeleted: new(false), Fields: []string{"total", "note"}, Sort: "-updatedAt", Snapshot: true, Page: 2,
	}))
}
