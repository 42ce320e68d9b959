package erasure_test

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/orderfeed/orderfeed/app"
	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// plantedShop has used every feature on the orders of one person.
type plantedShop struct {
	*testing.T
	api  *apptest.Caller
	name string
	// requests are repeated after the erasure, by what they show. Each had the name in its answer before.
	requests map[string]func() []byte
}

func (s *plantedShop) remember(what string, request func() []byte) []byte {
	s.Helper()
	answer := request()
	if !has(answer, s.name) {
		s.Fatalf("the name is not in %s before the erasure: %.300s", what, answer)
	}
	s.requests[what] = request
	return answer
}

func (s *plantedShop) read(path string, headers ...string) {
	s.Helper()
	s.remember(fmt.Sprint("GET ", path, headers), func() []byte { return s.api.Get(path, headers...).Want(http.StatusOK).Body })
}

// write sends a request with an idempotency key, so that its repeat is a replay. It returns the id in the answer.
func (s *plantedShop) write(method, path, body string) string {
	s.Helper()
	key, first := newName(), true
	answer := s.remember("the replay of "+method+" "+path+" "+key, func() []byte {
		reply := s.api.Do(method, path, body, contract.HeaderIdempotencyKey, key)
		if replayed := reply.Header.Get(contract.HeaderIdempotentReplayed) != ""; reply.Status >= 300 || replayed == first {
			s.Fatalf("%s %s answered %d, replayed %t: %s", method, path, reply.Status, replayed, reply.Body)
		}
		first = false
		return reply.Body
	})
	return strings.Split(string(answer), `"`)[3]
}

// placeOrders makes the person's orders in each way that there is, and returns their ids. The last one is deleted.
func (s *plantedShop) placeOrders() []string {
	whole := orderOf(s.name)
	whole.CreatedAt = contract.NewTime(time.Now().AddDate(-10, 0, 0))
	oldest := s.write(http.MethodPost, "/v1/orders", marshal(s.T, whole))

	open := orderOf(s.name)
	open.Payments, open.Shipments, open.Refunds = nil, nil, nil
	stepwise := s.write(http.MethodPost, "/v1/orders", marshal(s.T, open))
	open.Note += " again"
	path := "/v1/orders/" + stepwise
	s.write(http.MethodPut, path, marshal(s.T, open))
	s.write(http.MethodPatch, path, `{}`)
	s.write(http.MethodPost, path+"/payments", `{"amount":"20.00"}`)
	s.write(http.MethodPost, path+"/shipments", `{"trackingNumber":"`+s.name+`"}`)
	s.write(http.MethodPost, path+"/refunds", `{"amount":"1.00","reason":"`+s.name+`"}`)
	s.write(http.MethodPatch, path, `{"customerId":"a later customer","email":null}`)

	imported := s.importOrder("first").ID
	s.importOrder("second")
	deleted := s.write(http.MethodPost, "/v1/orders", marshal(s.T, orderOf(s.name)))
	return []string{oldest, stepwise, imported, deleted}
}

func (s *plantedShop) importOrder(note string) contract.BatchResult {
	order := orderOf(s.name)
	order.ExternalID, order.Note = "1001", s.name+" "+note
	reply := s.api.Do(http.MethodPost, "/v1/order-batches", `{"onExisting":"update","orders":[`+marshal(s.T, order)+`]}`)
	result := apptest.Decode[contract.BatchResponse](reply.Want(http.StatusOK)).Results[0]
	if result.Error != nil {
		s.Fatal(result.Error)
	}
	return result
}

func (s *plantedShop) readOrders(ids []string, start string) {
	c := s.api
	for _, id := range ids {
		s.read("/v1/orders/" + id + "/versions?include=action,actor")
	}
	s.read("/v1/orders/" + ids[0])
	s.read("/v1/orders/" + ids[0] + "/items")
	s.read("/v1/customers/" + s.name + "/orders")
	for _, query := range []string{"email=" + emailOf(s.name), "reference=" + s.name, "sort=-updatedAt&includeDeleted=true&limit=9"} {
		s.read("/v1/orders?" + query)
	}
	walk := apptest.Decode[contract.Page[contract.Order]](c.Get("/v1/orders?consistency=snapshot&sort=-createdAt&limit=1"))
	s.read("/v1/orders?cursor=" + *walk.Page.NextCursor)
	s.read("/v1/changes?cursor=" + start)
	s.read("/v1/changes?cursor="+start+"&until="+c.Head().FeedCursor, "Accept", contract.MediaNDJSON)
}

func (s *plantedShop) exportOrders(start string) {
	c := s.api
	for _, request := range []contract.ExportRequest{
		{}, {Compression: contract.CompressionZstd}, {Format: contract.FormatCSV, SingleFile: true}, {Format: contract.FormatParquet},
		{Format: contract.FormatXLSX}, {Since: start},
	} {
		export(s.T, c, request)
	}
	if repeat := export(s.T, c, contract.ExportRequest{}); repeat.Progress.PartsReused == 0 {
		s.Fatal("the repeat export copied no part")
	}
	for _, filter := range []contract.ExportFilter{{CustomerID: s.name}, {Email: emailOf(s.name)}} {
		awaitExport(s.T, c, s.write(http.MethodPost, "/v1/exports", marshal(s.T, contract.ExportRequest{Filter: filter})))
	}
	s.read("/v1/exports")
	asOf := s.api.Head().FeedCursor
	s.remember("an export of the past", func() (all []byte) {
		for order, err := range c.SDK.ExportRecordsRaw(s.Context(), export(s.T, c, contract.ExportRequest{AsOf: asOf}).ID) {
			apptest.Must(s, err)
			all = append(all, order...)
		}
		return all
	})
}

// sendWebhooks has the person's events delivered to a receiver that refuses them and repeats the name in its answers.
// It returns the refused delivery.
func (s *plantedShop) sendWebhooks(start string) contract.WebhookDelivery {
	c := s.api
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); has(body, s.name) {
			http.Error(w, "no customer "+s.name, http.StatusBadRequest)
		}
	}))
	s.Cleanup(receiver.Close)
	endpoint, err := c.SDK.CreateWebhookEndpoint(s.Context(), contract.WebhookEndpointRequest{
		URL: receiver.URL, Events: contract.OrderWebhookTypes, Fields: []string{contract.Every}, Cursor: start,
	})
	apptest.Must(s, err)
	var deliveries contract.Page[contract.WebhookDelivery]
	teststack.Eventually(s, "a refused webhook", func() bool {
		deliveries = apptest.Decode[contract.Page[contract.WebhookDelivery]](c.Get("/v1/webhook-deliveries"))
		return len(deliveries.Items) > 0 && len(deliveries.Items[0].Attempts) > 0
	})
	s.read("/v1/webhook-deliveries/" + deliveries.Items[0].ID)
	for _, path := range []string{"/v1/webhook-deliveries", "/v1/webhook-endpoints/" + endpoint.ID} {
		s.requests["GET "+path] = func() []byte { return c.Get(path).Want(http.StatusOK).Body }
	}
	return deliveries.Items[0]
}

// awaitRetry waits until the receiver has taken the same request, which it does only without the name.
func (s *plantedShop) awaitRetry(refused contract.WebhookDelivery) {
	_, err := s.api.SDK.RetryWebhookEndpoint(s.Context(), refused.EndpointID)
	apptest.Must(s, err)
	teststack.Eventually(s, "the retry of the webhook", func() bool {
		reply := s.api.Get("/v1/webhook-deliveries/" + refused.ID).Want(http.StatusOK)
		return apptest.Decode[contract.WebhookDelivery](reply).Status == contract.DeliveryDelivered
	})
}

func TestAPlantedNameIsNowhereAfterItsErasure(t *testing.T) {
	t.Parallel()
	d, logs := apptest.NewDeployment(t), t.TempDir()
	s3, bucket := teststack.OwnS3(t)
	log, err := os.Create(filepath.Join(logs, "server.log"))
	apptest.Must(t, err)
	t.Cleanup(func() { log.Close() })
	d.Log, d.Config.Operations.LogLevel = log, "debug"
	d.Config.S3, d.Config.Export.PartOrders, d.Config.ErasureGrace = bucket, 400, time.Hour
	c := d.Serve(app.All).Caller("shop")
	s := &plantedShop{T: t, api: c, name: newName(), requests: map[string]func() []byte{}}
	// A walk needs more than one page to have a middle.
	c.Seed(contract.MaxPageLimit + 1)
	start, other := c.Head().FeedCursor, newName()
	ids := s.placeOrders()
	bystander := create(t, c, other)
	s.readOrders(ids, start)
	s.exportOrders(start)
	refused := s.sendWebhooks(start)

	replicas := map[string]copyOfOrders{
		"up to date": newSQLite(t, c), "behind": newSQLite(t, c), "behind in PostgreSQL": newPostgres(t, c),
	}
	for what, r := range replicas {
		r.sync(what, 1)
	}
	loading := map[string]copyOfOrders{
		"loading an export": newSQLite(t, c), "walking": newSQLite(t, c.Caller(c.Tenant, contract.ScopeOrdersRead)),
		"loading into PostgreSQL": newPostgres(t, c),
	}
	for _, r := range loading {
		r.beginLoad(s.name)
	}
	remove(c, "/v1/orders/"+ids[3])
	replicas["up to date"].sync("up to date", 0)
	maps.Copy(replicas, loading)

	// The searches must find the name while it is there.
	awaitRelay(t, c)
	search := func(name string) []string {
		found := inStores(t, d, name)
		for _, what := range slices.Sorted(maps.Keys(replicas)) {
			if replicas[what].has(name) {
				found = append(found, what)
			}
		}
		for what, folder := range map[string]string{"S3's files": filepath.Dir(s3.LogPath()), "the log": logs} {
			if inFiles(t, folder, name) {
				found = append(found, what)
			}
		}
		return found
	}
	wantPlaces(t, search(s.name), "exports", "idempotency_keys", "order_history", "orders", "NATS", "S3",
		"behind", "behind in PostgreSQL", "loading an export", "loading into PostgreSQL", "up to date", "walking", "S3's files")

	id := begin(t, c, contract.ErasureRequest{Email: emailOf(s.name)})
	awaitReason(t, c, id, contract.PlaceExports, "until it expires")
	for what, r := range loading {
		run := r.sync(what, 1)
		if slices.ContainsFunc(run.Notes, func(note string) bool { return strings.Contains(note, "again") }) {
			t.Errorf("the replica that is %s did not go on with its load: %q", what, run.Notes)
		}
	}
	// A further export service has no grace, which stands for the hour that passes.
	d.Config.ErasureGrace = 0
	d.Serve("export")
	if done := awaitCompleted(t, c, id); done.OrderCount != int64(len(ids)) {
		t.Errorf("the erasure covered %d orders", done.OrderCount)
	}
	for what, r := range replicas {
		r.sync(what, 0)
	}
	wantPlaces(t, search(s.name))

	s.importOrder("third")
	s.requests["the erasures"] = func() []byte { return c.Get("/v1/erasures").Want(http.StatusOK).Body }
	for what, request := range s.requests {
		if answer := request(); has(answer, s.name) {
			t.Errorf("the name is in %s: %.300s", what, answer)
		}
	}
	s.awaitRetry(refused)
	export(t, c, contract.ExportRequest{})
	wantPlaces(t, search(s.name))
	checkBooks(t, c)
	if now, err := c.SDK.GetOrder(t.Context(), bystander.ID); err != nil || !reflect.DeepEqual(now, bystander) {
		t.Errorf("another customer's order is now %+v: %v", now, err)
	}
}
