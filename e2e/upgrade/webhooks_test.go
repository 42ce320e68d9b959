package upgrade

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/e2e/upgrade/fixture"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func (u *upgraded) checkPendingWebhooks(t *testing.T) {
	sdk := u.sdk(fixture.Shop)
	if secret, err := sdk.CallbackSecret(t.Context()); err != nil || secret != u.CallbackSecret {
		t.Errorf("the callback secret has changed: %v", err)
	}
	// The release tried each of the receivers once, so each is owed a retry and the news of two exports.
	for _, refused := range u.Refused {
		retry := u.awaitWebhook(t, refused, func(got fixture.Webhook) bool { return got.ID() == refused.ID() })
		if retry.Body != refused.Body {
			t.Errorf("the retry has the body %s, want %s", retry.Body, refused.Body)
		}
		for _, export := range []fixture.Export{u.Unannounced, u.Unfinished} {
			u.awaitWebhook(t, refused, func(got fixture.Webhook) bool { return strings.Contains(got.Body, export.ID) })
		}
	}
	done, err := sdk.GetWebhookDelivery(t.Context(), u.DeliveredID)
	if err != nil || done.Status != contract.DeliveryDelivered || len(done.Attempts) != 1 {
		t.Errorf("the delivered webhook is now %+v: %v", done, err)
	}
}

func (u *upgraded) checkEndpoints(t *testing.T) {
	for _, endpoint := range u.Endpoints {
		ping, err := u.sdk(fixture.Shop).PingWebhookEndpoint(t.Context(), endpoint.ID)
		apptest.Must(t, err)
		earlier := slices.IndexFunc(u.Refused, func(old fixture.Webhook) bool { return old.Path == endpoint.Path })
		u.awaitWebhook(t, u.Refused[earlier], func(got fixture.Webhook) bool { return got.ID() == ping.ID })
	}
}

// awaitWebhook waits for a matching webhook to the receiver of an earlier one. It checks the password and signatures.
func (u *upgraded) awaitWebhook(t *testing.T, earlier fixture.Webhook, matches func(fixture.Webhook) bool) fixture.Webhook {
	t.Helper()
	var found []fixture.Webhook
	teststack.Eventually(t, "a webhook to "+earlier.Path, func() bool {
		found = slices.DeleteFunc(u.receiver.Received(), func(got fixture.Webhook) bool {
			return got.Path != earlier.Path || !matches(got)
		})
		return len(found) > 0
	})
	webhook := found[0]
	if got, want := webhook.Header.Get("Authorization"), earlier.Header.Get("Authorization"); got != want {
		t.Errorf("%s got the authorization %q, want %q", webhook.Path, got, want)
	}
	for _, secret := range u.secretsOf(webhook.Path) {
		verifier, err := standardwebhooks.NewWebhook(secret)
		apptest.Must(t, err)
		if err := verifier.VerifyIgnoringTimestamp([]byte(webhook.Body), webhook.Header); err != nil {
			t.Errorf("the webhook to %s: %v", webhook.Path, err)
		}
	}
	return webhook
}

func (u *upgraded) secretsOf(path string) []string {
	for _, endpoint := range u.Endpoints {
		if endpoint.Path == path {
			return endpoint.Secrets
		}
	}
	return []string{u.CallbackSecret}
}

func (u *upgraded) checkPasswordIsSealed(t *testing.T) {
	database, err := fixture.CopyDatabase(t.Context(), u.server.DB())
	apptest.Must(t, err)
	for _, collection := range database.Collections {
		stored, err := bson.Marshal(collection)
		apptest.Must(t, err)
		if bytes.Contains(stored, []byte(fixture.Password)) {
			t.Errorf("the collection %s has the password in clear", collection.Name)
		}
	}
	for _, list := range []string{"/v1/webhook-endpoints", "/v1/webhook-deliveries", "/v1/exports"} {
		for _, item := range u.walk(t, fixture.Shop, list) {
			if strings.Contains(item, fixture.Password) {
				t.Errorf("%s shows the password: %s", list, item)
			}
		}
	}
}
