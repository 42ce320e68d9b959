package notify_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/base/ids"
	"github.com/orderfeed/orderfeed/internal/storage/keyring"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/internal/webhook/outbox"
	"github.com/orderfeed/orderfeed/internal/webhook/secreturl"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/services/notify"
)

func TestMain(m *testing.M) { apptest.Main(m) }

// deploy prepares a deployment for a parallel test, with its settings changed by each of adjust.
func deploy(t *testing.T, adjust ...func(*notify.Config)) *apptest.Deployment {
	t.Parallel()
	deployment := apptest.NewDeployment(t)
	for _, change := range adjust {
		change(&deployment.Config.Notify)
	}
	return deployment
}

func start(t *testing.T, adjust ...func(*notify.Config)) *apptest.Caller {
	return deploy(t, adjust...).Serve("notify").Caller("shop")
}

func retries(waits ...time.Duration) func(*notify.Config) {
	return func(config *notify.Config) { config.RetrySchedule = waits }
}

func timeout(limit time.Duration) func(*notify.Config) {
	return func(config *notify.Config) { config.Timeout = limit }
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(90 * time.Second); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func keysOf(t *testing.T, d *apptest.Deployment) *keyring.Keyring {
	t.Helper()
	keys, err := keyring.Open(t.Context(), d.DB(), d.Config.Secret, "")
	apptest.Must(t, err)
	return keys
}

// storedBytes is every document of the database.
func storedBytes(t *testing.T, d *apptest.Deployment) (stored []byte) {
	t.Helper()
	names, err := d.DB().ListCollectionNames(t.Context(), bson.M{})
	apptest.Must(t, err)
	for _, name := range names {
		documents, err := mongodb.FindAll[bson.Raw](t.Context(), d.DB().Collection(name), bson.M{})
		apptest.Must(t, err)
		stored = append(stored, slices.Concat(documents...)...)
	}
	return stored
}

// finish tells of one export for each callback URL, which may be empty, as the export service does.
func finish(t *testing.T, c *apptest.Caller, kind contract.WebhookType, callbackURLs ...string) (exportIDs []string) {
	t.Helper()
	keys := keysOf(t, c.Deployment)
	var notices []outbox.Notice
	for _, url := range callbackURLs {
		id := ids.New("exp_")
		summary := contract.ExportSummary{ID: id, Status: contract.ExportCompleted}
		body, _ := json.Marshal(contract.Webhook{Type: kind, Timestamp: contract.NewTime(time.Now()), Data: summary})
		notice := outbox.Notice{ExportID: id, Tenant: c.Tenant, Type: kind, Body: body, Format: secreturl.Format}
		notice.CallbackURL, notice.SealedCallbackURL = secreturl.Seal(keys, id, url)
		exportIDs = append(exportIDs, id)
		notices = append(notices, notice)
	}
	_, err := c.DB().Collection("outbox").InsertMany(t.Context(), notices)
	apptest.Must(t, err)
	return exportIDs
}

func complete(t *testing.T, c *apptest.Caller, callbackURLs ...string) []string {
	t.Helper()
	return finish(t, c, contract.WebhookExportCompleted, callbackURLs...)
}

func register(c *apptest.Caller, url string, members ...any) contract.WebhookEndpoint {
	body := fmt.Sprintf(`{"url":%q%s}`, url, fmt.Sprint(members...))
	return apptest.Decode[contract.WebhookEndpoint](c.Do(http.MethodPost, "/v1/webhook-endpoints", body).Want(http.StatusCreated))
}

func ping(c *apptest.Caller, endpoint contract.WebhookEndpoint) contract.WebhookDelivery {
	return apptest.Decode[contract.WebhookDelivery](
		c.Do(http.MethodPost, "/v1/webhook-endpoints/"+endpoint.ID+"/pings", "").Want(http.StatusAccepted))
}

func callbackSecret(c *apptest.Caller) string {
	return apptest.Decode[contract.CallbackSecret](c.Get("/v1/callback-secret").Want(http.StatusOK)).Secret
}

func deliveries(c *apptest.Caller, query string) contract.Page[contract.WebhookDelivery] {
	return apptest.Decode[contract.Page[contract.WebhookDelivery]](c.Get("/v1/webhook-deliveries?" + query).Want(http.StatusOK))
}

// awaitCount waits until so many deliveries match the query.
func awaitCount(t *testing.T, c *apptest.Caller, query string, count int) {
	t.Helper()
	eventually(t, fmt.Sprintf("%d deliveries have %s", count, query), func() bool {
		return *deliveries(c, "limit=1&count=true&"+query).Page.TotalCount == int64(count)
	})
}

// awaitDelivery waits until the newest delivery that matches the query has the status and so many attempts.
func awaitDelivery(
	t *testing.T, c *apptest.Caller, query string, status contract.DeliveryStatus, attempts int,
) (found contract.WebhookDelivery) {
	t.Helper()
	eventually(t, fmt.Sprintf("the delivery with %q is %s after %d attempts", query, status, attempts), func() bool {
		if items := deliveries(c, query).Items; len(items) > 0 {
			found = items[0]
		}
		if len(found.Attempts) > attempts {
			t.Fatalf("more than %d attempts: %+v", attempts, found)
		}
		return found.Status == status && len(found.Attempts) == attempts
	})
	return found
}

// arrival is a request that a receiver got.
type arrival struct {
	contract.Webhook
	id, path, query string
	header          http.Header
	body            []byte
}

// signedWith reports whether the Standard Webhooks library accepts the request under the secret.
func (a arrival) signedWith(secret string) bool {
	verifier, err := standardwebhooks.NewWebhook(secret)
	return err == nil && verifier.Verify(a.body, a.header) == nil
}

type receiver struct {
	*httptest.Server
	t *testing.T

	mutex    sync.Mutex
	arrivals []arrival
	respond  http.HandlerFunc
}

func listen(t *testing.T, respond http.HandlerFunc) *receiver {
	r := &receiver{t: t, respond: respond}
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		got := arrival{id: request.Header.Get("webhook-id"), path: request.URL.Path, query: request.URL.RawQuery,
			header: request.Header}
		got.body, _ = io.ReadAll(request.Body)
		if json.Unmarshal(got.body, &got.Webhook) != nil {
			return // Its sender was killed.
		}
		r.mutex.Lock()
		r.arrivals = append(r.arrivals, got)
		respond := r.respond
		r.mutex.Unlock()
		ctx, cancel := context.WithCancel(request.Context())
		defer cancel()
		defer context.AfterFunc(t.Context(), cancel)()
		respond(w, request.WithContext(ctx))
	}))
	t.Cleanup(r.Close)
	return r
}

func status(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
}

func hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func (r *receiver) switchTo(respond http.HandlerFunc) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.respond = respond
}

func (r *receiver) got() []arrival {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return slices.Clone(r.arrivals)
}

func (r *receiver) await(count int) []arrival {
	r.t.Helper()
	eventually(r.t, fmt.Sprintf("%d requests arrive", count), func() bool { return len(r.got()) >= count })
	return r.got()
}
