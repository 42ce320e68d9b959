package notify_test

import (
	"bytes"
	"encoding/base64"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// rotate returns the new secret of an endpoint or of callbacks.
func rotate(c *apptest.Caller, path string, headers ...string) string {
	return apptest.Decode[contract.CallbackSecret](
		c.Do(http.MethodPost, path+"/rotation", "", headers...).Want(http.StatusOK)).Secret
}

func TestEitherSecretVerifiesForADayAfterARotationAndThenOnlyTheNewOne(t *testing.T) {
	c := start(t)
	receiver := listen(t, status(http.StatusOK))
	endpoint := register(c, receiver.URL+"/endpoint")
	old := map[string]string{"/endpoint": endpoint.Secret, "/callback": callbackSecret(c)}
	current := map[string]string{"/endpoint": rotate(c, endpointsPath+"/"+endpoint.ID),
		"/callback": rotate(c, "/v1/callback-secret")}
	if current["/callback"] != callbackSecret(c) {
		t.Error("the callback secret is not the rotated one")
	}
	complete(t, c, receiver.URL+"/callback")
	for _, got := range receiver.await(2) {
		if old[got.path] == current[got.path] || !got.signedWith(old[got.path]) || !got.signedWith(current[got.path]) {
			t.Errorf("%s is not signed with both secrets", got.path)
		}
	}

	inADay := bson.M{"$gt": time.Now().Add(23 * time.Hour), "$lte": time.Now().Add(24 * time.Hour)}
	for _, collection := range []string{"webhook_endpoints", "webhook_tenants"} {
		_, err := c.DB().Collection(collection).UpdateOne(t.Context(), bson.M{"secrets.1.expiresAt": inADay},
			bson.M{"$set": bson.M{"secrets.1.expiresAt": time.Now()}})
		apptest.Must(t, err)
	}
	complete(t, c, receiver.URL+"/callback")
	for _, got := range receiver.await(4)[2:] {
		if got.signedWith(old[got.path]) || !got.signedWith(current[got.path]) {
			t.Errorf("%s is not signed with the new secret alone", got.path)
		}
	}
}

func TestNoSecretIsStoredInClear(t *testing.T) {
	c := start(t)
	endpoint := register(c, listen(t, status(http.StatusOK)).URL)
	secrets := []string{
		endpoint.Secret, rotate(c, endpointsPath+"/"+endpoint.ID, contract.HeaderIdempotencyKey, "a"),
		callbackSecret(c), rotate(c, "/v1/callback-secret", contract.HeaderIdempotencyKey, "b"),
	}
	ping(c, endpoint)
	awaitDelivery(t, c, "", contract.DeliveryDelivered, 1)

	stored := storedBytes(t, c.Deployment)
	if !bytes.Contains(stored, []byte(endpoint.URL)) {
		t.Fatal("the database was not read")
	}
	for i, secret := range secrets {
		text := strings.TrimPrefix(secret, "whsec_")
		key, err := base64.StdEncoding.DecodeString(text)
		apptest.Must(t, err)
		if bytes.Contains(stored, key) || bytes.Contains(stored, []byte(text)) {
			t.Errorf("secret %d is stored in clear", i)
		}
	}
}

func TestLoopbackIsRefusedWhenGivenAndWhenDialledUnlessItIsAllowed(t *testing.T) {
	deployment := deploy(t, retries())
	deployment.Config.WebhookAllowCIDRs = nil
	c, receiver := deployment.Serve("notify").Caller("shop"), listen(t, status(http.StatusOK))
	c.Do(http.MethodPost, endpointsPath, `{"url":"`+receiver.URL+`"}`).WantError(contract.CodeValidationFailed)

	complete(t, c, receiver.URL)
	attempt := awaitDelivery(t, c, "", contract.DeliveryFailed, 1).Attempts[0]
	if !strings.Contains(attempt.Error, "public address") || len(receiver.got()) > 0 {
		t.Errorf("got %+v and %d requests", attempt, len(receiver.got()))
	}
}

func TestAFailedConnectionIsExplainedWithoutAddresses(t *testing.T) {
	c := start(t, retries())
	untrusted := httptest.NewTLSServer(status(http.StatusOK))
	defer untrusted.Close()
	for url, want := range map[string]string{
		untrusted.URL: "certificate",
		strings.Replace(listen(t, status(http.StatusOK)).URL, "http:", "https:", 1):             "does not speak TLS",
		listen(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }).URL: "connection failed",
	} {
		explained := awaitDelivery(t, c, "exportId="+complete(t, c, url)[0], contract.DeliveryFailed, 1).Attempts[0].Error
		if !strings.Contains(explained, want) || strings.Contains(explained, "127.") {
			t.Errorf("got %q, want %q", explained, want)
		}
	}
}
