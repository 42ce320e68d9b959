package main

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/orderfeed/orderfeed/e2e/upgrade/fixture"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

const receiverWithPassword = "http://user:" + fixture.Password + "@" + fixture.ReceiverAddress

func post(path, body string) fixture.Request {
	return fixture.Request{Tenant: fixture.Shop, Method: http.MethodPost, Path: path, Body: body}
}

// sendWebhooks leaves a delivered ping, and a pending delivery for each endpoint and for a callback.
func (r *recorder) sendWebhooks(ctx context.Context) error {
	secret, err := fixture.Call[contract.CallbackSecret](ctx, r.api, fixture.Get(fixture.Shop, "/v1/callback-secret"))
	if err != nil {
		return err
	}
	r.CallbackSecret = secret.Secret
	if err := r.addEndpoint(ctx, "http://"+fixture.ReceiverAddress, "/open"); err != nil {
		return err
	}
	if err := r.addEndpoint(ctx, receiverWithPassword, "/guarded?token=t0ken"); err != nil {
		return err
	}
	request := post("/v1/webhook-endpoints/"+r.Endpoints[1].ID+"/pings", "")
	ping, err := fixture.Call[contract.WebhookDelivery](ctx, r.api, request)
	if err != nil {
		return err
	}
	r.DeliveredID = ping.ID
	if err := r.awaitAttempts(ctx, 1); err != nil {
		return err
	}
	r.receiver.AnswerWith(http.StatusServiceUnavailable)
	if _, err := r.export(ctx, "refused", withCallback, completed); err != nil {
		return err
	}
	// The ping, the callback, and one for each endpoint.
	err = r.awaitAttempts(ctx, 2+len(r.Endpoints))
	r.Refused = r.receiver.Received()[1:]
	return err
}

// addEndpoint adds an endpoint and rotates its secret.
func (r *recorder) addEndpoint(ctx context.Context, origin, path string) error {
	type endpoint = contract.WebhookEndpoint
	body := fmt.Sprintf(`{"url":%q}`, origin+path)
	created, err := fixture.Call[endpoint](ctx, r.api, post("/v1/webhook-endpoints", body))
	if err != nil {
		return err
	}
	rotated, err := fixture.Call[endpoint](ctx, r.api, post("/v1/webhook-endpoints/"+created.ID+"/rotation", ""))
	secrets := []string{rotated.Secret, created.Secret}
	r.Endpoints = append(r.Endpoints, fixture.Endpoint{ID: created.ID, Path: path, Secrets: secrets})
	return err
}

// awaitAttempts waits until the log has count deliveries, each with an attempt.
func (r *recorder) awaitAttempts(ctx context.Context, count int) error {
	untried := func(delivery contract.WebhookDelivery) bool { return len(delivery.Attempts) == 0 }
	request := fixture.Get(fixture.Shop, "/v1/webhook-deliveries")
	return await(ctx, "the webhooks", func() (bool, error) {
		log, err := fixture.Call[contract.Page[contract.WebhookDelivery]](ctx, r.api, request)
		return len(log.Items) == count && !slices.ContainsFunc(log.Items, untried), err
	})
}
