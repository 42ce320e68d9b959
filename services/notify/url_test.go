package notify_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/app"
	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/api/idempotency"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

const token = "T0KEN4n7Qx2Lp9Zr"

// withToken is the receiver's URL with the token in every part that can hold one.
func (r *receiver) withToken() string {
	return strings.Replace(r.URL, "://", "://shop:"+token+"@", 1) + "/hooks/" + token + "?a=1&key=" + token
}

func (r *receiver) hidden() string {
	return strings.Replace(r.URL, "://", "://***@", 1) + "/hooks/***?***"
}

func wantToken(t *testing.T, arrivals []arrival) {
	t.Helper()
	for _, got := range arrivals {
		_, password, _ := (&http.Request{Header: got.header}).BasicAuth()
		if password != token || got.path != "/hooks/"+token || got.query != "a=1&key="+token {
			t.Errorf("got the password %q at %s?%s", password, got.path, got.query)
		}
	}
}

func wantTokenHidden(t *testing.T, c *apptest.Caller, to *receiver, replies ...*apptest.Reply) {
	t.Helper()
	for _, reply := range append(replies, c.Get(endpointsPath), c.Get("/v1/webhook-deliveries"), c.Get("/v1/exports")) {
		if bytes.Contains(reply.Body, []byte(token)) || !bytes.Contains(reply.Body, []byte(to.hidden())) {
			t.Errorf("got %s", reply.Body)
		}
	}
	stored := storedBytes(t, c.Deployment)
	if bytes.Contains(stored, []byte(token)) || !bytes.Contains(stored, []byte(to.hidden())) {
		t.Error("the database holds the token in clear, or was not read")
	}
}

func startExport(c *apptest.Caller, callbackURL string) string {
	accepted := c.Do(http.MethodPost, "/v1/exports", `{"callbackUrl":"`+callbackURL+`"}`).Want(http.StatusAccepted)
	return apptest.Decode[contract.Export](accepted).ID
}

func TestATokenInAURLReachesItsReceiverAndNoAnswerOrRecord(t *testing.T) {
	c, receiver := deploy(t).Serve(app.All).Caller("shop"), listen(t, status(http.StatusOK))
	created := c.Do(http.MethodPost, endpointsPath, `{"url":"`+receiver.withToken()+`"}`, contract.HeaderIdempotencyKey, "a")
	startExport(c, receiver.withToken())
	awaitCount(t, c, "status=DELIVERED", 2)
	replies := []*apptest.Reply{created}
	for _, delivery := range deliveries(c, "").Items {
		replies = append(replies, c.Do(http.MethodPost, "/v1/webhook-deliveries/"+delivery.ID+"/redeliveries", ""))
	}
	wantToken(t, receiver.await(4))
	wantTokenHidden(t, c, receiver, replies...)
}

func TestAPatchWithTheHiddenURLKeepsTheRealOne(t *testing.T) {
	c, receiver := start(t), listen(t, status(http.StatusOK))
	endpoint := register(c, receiver.withToken())
	path := endpointsPath + "/" + endpoint.ID
	read := c.Get(path).Body
	for _, same := range []string{string(read), `{"url":"` + receiver.withToken() + `"}`} {
		if patched := c.Do(http.MethodPatch, path, same).Want(http.StatusOK); !bytes.Equal(patched.Body, read) {
			t.Errorf("got %s, want %s", patched.Body, read)
		}
	}
	c.Do(http.MethodPatch, path, `{"url":"`+receiver.URL+`/***"}`).WantError(contract.CodeValidationFailed)
	c.Do(http.MethodPost, endpointsPath, `{"url":"`+endpoint.URL+`"}`).WantError(contract.CodeValidationFailed)
	ping(c, endpoint)
	wantToken(t, receiver.await(1))

	c.Do(http.MethodPatch, path, `{"url":"`+strings.ReplaceAll(receiver.withToken(), token, "new")+`"}`).Want(http.StatusOK)
	ping(c, endpoint)
	if got := receiver.await(2)[1]; got.path != "/hooks/new" {
		t.Errorf("a URL that looks the same when hidden was not taken: got %s", got.path)
	}
}

// recordOldAnswer stores the answer to a POST of an empty object under the key.
func recordOldAnswer(t *testing.T, c *apptest.Caller, key, path string, status int, answer string) {
	t.Helper()
	ledger, err := idempotency.Open(t.Context(), c.DB(), keysOf(t, c.Deployment))
	apptest.Must(t, err)
	response := idempotency.Response{Status: status, Location: path + "/1", Body: []byte(answer)}
	record := ledger.Record(idempotency.NewKey(c.Tenant, key, http.MethodPost, path, []byte("{}")), response)
	_, err = c.DB().Collection("idempotency_keys").InsertOne(t.Context(), record)
	apptest.Must(t, err)
}

func TestWhatFormat1StoredIsSealedAndGetsTheServersOwnLinksAtTheStart(t *testing.T) {
	const foreign, public = "http://foreign.test/v1/exports/", "https://shop.test"
	d, receiver := deploy(t), listen(t, status(http.StatusOK))
	d.Config.PublicURL = public
	c := d.Serve(app.All).Caller("shop")
	url := receiver.withToken()
	endpoint := register(c, url)
	exportID := startExport(c, url)
	awaitCount(t, c, "status=DELIVERED", 2)
	sent := deliveries(c, "").Items
	oldEndpoint := strings.Replace(string(c.Get(endpointsPath+"/"+endpoint.ID).Body), receiver.hidden(), url, 1)
	oldExport := strings.Replace(string(c.Get("/v1/exports/"+exportID).Body), receiver.hidden(), url, 1)
	recordOldAnswer(t, c, "endpoint", endpointsPath, http.StatusCreated, oldEndpoint)
	recordOldAnswer(t, c, "export", "/v1/exports", http.StatusAccepted, oldExport)
	c.Stop()

	body, err := json.Marshal(contract.Webhook{
		Type: contract.WebhookExportCompleted, Timestamp: contract.NewTime(time.Now()),
		Data: contract.ExportSummary{ID: exportID, Status: contract.ExportCompleted, StatusURL: foreign + exportID},
	})
	apptest.Must(t, err)
	for collection, fields := range map[string]bson.M{
		"webhook_endpoints":  {"url": url},
		"webhook_deliveries": {"url": url, "body": body},
		"exports":            {"request.callbackurl": url, "statusUrl": foreign + exportID},
	} {
		_, err := d.DB().Collection(collection).UpdateMany(t.Context(), bson.M{},
			bson.M{"$set": fields, "$unset": bson.M{"formatVersion": "", "sealedUrl": "", "sealedCallbackUrl": ""}})
		apptest.Must(t, err)
	}
	_, err = d.DB().Collection("outbox").InsertOne(t.Context(),
		bson.M{"_id": exportID, "tenant": "shop", "type": contract.WebhookExportCompleted, "callbackUrl": url, "body": body})
	apptest.Must(t, err)
	// These fill several batches. The last ones are as an interrupted upgrade leaves them.
	var others []bson.M
	for i := range 1200 {
		other := bson.M{"_id": fmt.Sprintf("msg_z%04d", i), "tenant": "other", "url": url, "body": body}
		if i >= 600 {
			other["url"], other["body"], other["formatVersion"] = receiver.hidden(), []byte("{}"), 2
		}
		others = append(others, other)
	}
	_, err = d.DB().Collection("webhook_deliveries").InsertMany(t.Context(), others)
	apptest.Must(t, err)

	d.Serve("export").Stop()
	c = c.At(d.Serve(app.All))
	for _, delivery := range sent {
		c.Do(http.MethodPost, "/v1/webhook-deliveries/"+delivery.ID+"/redeliveries", "").Want(http.StatusAccepted)
	}
	arrivals := receiver.await(6)
	wantToken(t, arrivals)
	for _, got := range arrivals {
		if got.Data.StatusURL != public+"/v1/exports/"+exportID {
			t.Errorf("got %s", got.body)
		}
	}
	wantTokenHidden(t, c, receiver,
		c.Do(http.MethodPost, endpointsPath, "{}", contract.HeaderIdempotencyKey, "endpoint"),
		c.Do(http.MethodPost, "/v1/exports", "{}", contract.HeaderIdempotencyKey, "export"))
	if bytes.Contains(storedBytes(t, d), []byte(foreign)) {
		t.Error("the database still holds the foreign host")
	}
}
