package client_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/orderfeed/orderfeed/pkg/client"
)

const completed = `{"type":"export.completed","data":{"id":"exp_a"}}`

func signedDelivery(secret string, at time.Time, body string) *http.Request {
	return signedBody(secret, at, completed, body)
}

func signedBody(secret string, at time.Time, signed, body string) *http.Request {
	r := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body))
	r.Header.Set("webhook-id", "msg_a")
	r.Header.Set("webhook-timestamp", strconv.FormatInt(at.Unix(), 10))
	r.Header.Set("webhook-signature", must(must(standardwebhooks.NewWebhook(secret)).Sign("msg_a", at, []byte(signed))))
	return r
}

func TestOnlyVerifiedWebhooksAreHandled(t *testing.T) {
	const old, current, unknown = "whsec_b2xk", "whsec_bmV3", "whsec_YmFk"
	now := time.Now()
	for name, c := range map[string]struct {
		request *http.Request
		outcome error
		status  int
	}{
		"old secret":      {signedDelivery(old, now, completed), nil, 204},
		"current secret":  {signedDelivery(current, now, completed), nil, 204},
		"handler fails":   {signedDelivery(current, now, completed), errors.New("busy"), 500},
		"unknown secret":  {signedDelivery(unknown, now, completed), nil, 401},
		"changed body":    {signedDelivery(current, now, completed+" "), nil, 401},
		"stale timestamp": {signedDelivery(current, now.Add(-time.Hour), completed), nil, 401},
		"huge body":       {signedDelivery(current, now, strings.Repeat(" ", 3<<20)), nil, 400},
	} {
		var got client.ReceivedWebhook
		w := httptest.NewRecorder()
		must(client.NewWebhookHandler(func(_ context.Context, webhook client.ReceivedWebhook) error {
			got = webhook
			return c.outcome
		}, old, current)).ServeHTTP(w, c.request)
		if handled := got.ID == "msg_a" && got.Data.ID == "exp_a"; w.Code != c.status || handled == (c.status/100 == 4) {
			t.Errorf("%s: status %d, handled %+v", name, w.Code, got)
		}
	}
}

func TestAHandlerNeedsSoundSecrets(t *testing.T) {
	for _, secrets := range [][]string{nil, {""}, {"whsec_b2xk", "not base64!"}} {
		if _, err := client.NewWebhookHandler(nil, secrets...); err == nil {
			t.Errorf("%q was accepted", secrets)
		}
	}
}
