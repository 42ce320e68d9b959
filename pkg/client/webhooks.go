package client

import (
	"context"
	"iter"
	"net/http"
	"net/url"
	"time"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

const (
	callbackSecretPath = "/v1/callback-secret"
	endpointsPath      = "/v1/webhook-endpoints"
	deliveriesPath     = "/v1/webhook-deliveries"
)

func endpointPath(id string) string { return endpointsPath + "/" + url.PathEscape(id) }
func deliveryPath(id string) string { return deliveriesPath + "/" + url.PathEscape(id) }

// CallbackSecret gives the secret that signs deliveries to exports' callback URLs.
func (c *Client) CallbackSecret(ctx context.Context) (string, error) {
	answer, err := get[contract.CallbackSecret](ctx, c, callbackSecretPath, nil)
	return answer.Secret, err
}

// RotateCallbackSecret gives a new callback secret. For 24 hours the old one signs too.
func (c *Client) RotateCallbackSecret(ctx context.Context, opts ...CallOption) (string, error) {
	answer, err := write[contract.CallbackSecret](ctx, c, http.MethodPost, callbackSecretPath+"/rotation", nil, opts)
	return answer.Secret, err
}

// CreateWebhookEndpoint registers a receiver. Keep the Secret of the answer: reads do not show it.
func (c *Client) CreateWebhookEndpoint(
	ctx context.Context, request contract.WebhookEndpointRequest, opts ...CallOption,
) (contract.WebhookEndpoint, error) {
	return write[contract.WebhookEndpoint](ctx, c, http.MethodPost, endpointsPath, request, opts)
}

// GetWebhookEndpoint reads an endpoint.
func (c *Client) GetWebhookEndpoint(ctx context.Context, id string) (contract.WebhookEndpoint, error) {
	return get[contract.WebhookEndpoint](ctx, c, endpointPath(id), nil)
}

// WebhookEndpoints yields the tenant's endpoints.
func (c *Client) WebhookEndpoints(ctx context.Context, paging Paging) iter.Seq2[contract.WebhookEndpoint, error] {
	return items[contract.WebhookEndpoint](ctx, c, endpointsPath, paging.query(nil))
}

// PatchWebhookEndpoint changes the fields that are set in patch.
func (c *Client) PatchWebhookEndpoint(
	ctx context.Context, id string, patch contract.WebhookEndpointRequest, opts ...CallOption,
) (contract.WebhookEndpoint, error) {
	return write[contract.WebhookEndpoint](ctx, c, http.MethodPatch, endpointPath(id), patch, opts)
}

// DeleteWebhookEndpoint removes an endpoint.
func (c *Client) DeleteWebhookEndpoint(ctx context.Context, id string, opts ...CallOption) error {
	return c.Do(ctx, http.MethodDelete, endpointPath(id), nil, nil, nil, opts...)
}

// RotateWebhookEndpointSecret gives the endpoint with a new Secret. For 24 hours the old one signs too.
func (c *Client) RotateWebhookEndpointSecret(
	ctx context.Context, id string, opts ...CallOption,
) (contract.WebhookEndpoint, error) {
	return write[contract.WebhookEndpoint](ctx, c, http.MethodPost, endpointPath(id)+"/rotation", nil, opts)
}

// PingWebhookEndpoint queues a test delivery.
func (c *Client) PingWebhookEndpoint(ctx context.Context, id string, opts ...CallOption) (contract.WebhookDelivery, error) {
	return write[contract.WebhookDelivery](ctx, c, http.MethodPost, endpointPath(id)+"/pings", nil, opts)
}

// RetryWebhookEndpoint ends the endpoint's wait after a failed request of order events. To replay or skip events, patch
// its Cursor.
func (c *Client) RetryWebhookEndpoint(ctx context.Context, id string, opts ...CallOption) (contract.WebhookEndpoint, error) {
	return write[contract.WebhookEndpoint](ctx, c, http.MethodPost, endpointPath(id)+"/retries", nil, opts)
}

// DeliveryQuery filters the list of deliveries.
type DeliveryQuery struct {
	Paging
	Status     contract.DeliveryStatus
	EndpointID string
	ExportID   string
}

// WebhookDeliveries yields the tenant's deliveries.
func (c *Client) WebhookDeliveries(ctx context.Context, q DeliveryQuery) iter.Seq2[contract.WebhookDelivery, error] {
	return items[contract.WebhookDelivery](ctx, c, deliveriesPath, q.query(map[string]string{
		"status": string(q.Status), "endpointId": q.EndpointID, "exportId": q.ExportID,
	}))
}

// GetWebhookDelivery reads a delivery with its body and its attempts.
func (c *Client) GetWebhookDelivery(ctx context.Context, id string) (contract.WebhookDelivery, error) {
	return get[contract.WebhookDelivery](ctx, c, deliveryPath(id), nil)
}

// RedeliverWebhook queues a delivery again, under the same webhook-id.
func (c *Client) RedeliverWebhook(ctx context.Context, id string, opts ...CallOption) (contract.WebhookDelivery, error) {
	return write[contract.WebhookDelivery](ctx, c, http.MethodPost, deliveryPath(id)+"/redeliveries", nil, opts)
}

// RedeliverWebhooks sends again the selected deliveries that have failed or wait for a retry.
func (c *Client) RedeliverWebhooks(
	ctx context.Context, request contract.RedeliveriesRequest, opts ...CallOption,
) (contract.Redeliveries, error) {
	return write[contract.Redeliveries](ctx, c, http.MethodPost, "/v1/webhook-redeliveries", request, opts)
}

// RedeliverFailedWebhooks is RedeliverWebhooks for every endpoint since a time, and gives only the count.
func (c *Client) RedeliverFailedWebhooks(ctx context.Context, since time.Time, opts ...CallOption) (int64, error) {
	answer, err := c.RedeliverWebhooks(ctx, contract.RedeliveriesRequest{Since: contract.NewTime(since)}, opts...)
	return answer.Count, err
}
