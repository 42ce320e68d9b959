package orders_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

func order(r *apptest.Reply) contract.Order { return apptest.Decode[contract.Order](r) }

func faultyFields(failure contract.Error) (fields []string) {
	for _, detail := range failure.Details {
		fields = append(fields, detail.Field)
	}
	slices.Sort(fields)
	return fields
}

func TestAnOrderIsCreatedReadChangedAndDeleted(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	created := c.Do("POST", "/v1/orders", `{"externalId":"E1","currency":"gbp","note":"a","metadata":{"$ref":"1","a.b":"2"},
		"shippingAddress":{"city":"Leeds","country":"GB"},"createdAt":"2020-01-01T01:00:00+01:00",
		"items":[{"sku":"A","quantity":6,"unitPrice":2.1},{"sku":"A","quantity":-1,"unitPrice":"0.001"}]}`).Want(201)
	path := created.Header.Get("Location")
	if got := c.Get(path).Want(200); string(got.Body) != string(created.Body) || got.Header.Get("ETag") != `"1"` {
		t.Fatalf("GET gave %s after %s", got.Body, created.Body)
	}
	first := order(created)
	if first.Total != "12.599" || first.Items[0].UnitPrice != "2.10" || first.Currency != "GBP" ||
		first.CreatedAt.String() != "2020-01-01T00:00:00.000Z" {
		t.Fatalf("created %s", created.Body)
	}

	patched := order(c.Do("PATCH", path, `{"note":null,"metadata":{"a.b":null,"c":"3"},"shippingAddress":{"city":"York"}}`).Want(200))
	if patched.Version != 2 || patched.Note != "" || fmt.Sprint(patched.Metadata) != "map[$ref:1 c:3]" ||
		patched.ShippingAddress != (contract.Address{City: "York", Country: "GB"}) {
		t.Fatalf("patched to %+v", patched)
	}
	replaced := order(c.Do("PUT", path, apptest.OrderJSON()).Want(200))
	if replaced.Version != 3 || replaced.ExternalID != "" || replaced.Metadata != nil ||
		replaced.Total != "5.10" || replaced.CreatedAt != first.CreatedAt {
		t.Fatalf("replaced by %+v", replaced)
	}
	if head := c.Head(); head.Count != 1 || head.Sequence != 3 || head.Digest != contract.OrderDigest(first.ID, 3) {
		t.Fatalf("head is %+v", head)
	}

	c.Do("DELETE", path, "").Want(204)
	c.Get(path).WantError(contract.CodeNotFound)
	c.Do("DELETE", path, "").WantError(contract.CodeNotFound)
	if head := c.Head(); head.Count != 0 || head.Sequence != 4 || head.Digest != 0 {
		t.Fatalf("head is %+v", head)
	}
	versions := apptest.Decode[contract.Page[contract.Order]](c.Get(path + "/versions").Want(200)).Items
	if len(versions) != 4 || versions[0].Note != "a" || versions[3].Version != 4 || !versions[3].Deleted {
		t.Fatalf("versions are %+v", versions)
	}
}

func TestWhatWasReadCanBeSentBackAndChangesNothing(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	path := "/v1/orders/" + c.Create(`"status":"PAID","createdAt":"2020-01-01","paidAt":"2020-01-01T00:00:00Z"`).ID
	read := string(c.Get(path).Body)
	for _, method := range []string{"PUT", "PATCH"} {
		if got := c.Do(method, path, read).Want(200); string(got.Body) != read {
			t.Errorf("%s gave %s for %s", method, got.Body, read)
		}
	}
	if c.Head().Sequence != 1 {
		t.Error("a write that changed nothing made a version")
	}
	copied := order(c.Do("POST", "/v1/orders", read).Want(201))
	if strings.Contains(read, copied.ID) || copied.Status != contract.StatusPaid {
		t.Errorf("the copy is %+v", copied)
	}
}

func TestEditsRespectVersionStatusAndFixedTimes(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	path := "/v1/orders/" + c.Create().ID
	c.Do("POST", path+"/payment", "", "If-Match", `"1"`).Want(200)

	c.Do("PATCH", path, `{"version":1,"status":"PENDING"}`).WantError(contract.CodeVersionMismatch)
	c.Do("PATCH", path, `{"note":"x"}`, "If-Match", `"1"`).WantError(contract.CodeVersionMismatch)
	c.Do("DELETE", path, "", "If-Match", `"1"`).WantError(contract.CodeVersionMismatch)
	c.Do("DELETE", path, `{"version":1}`).WantError(contract.CodeVersionMismatch)
	c.Do("PUT", path, apptest.OrderJSON(`"status":null,"paidAt":null`)).Want(200)
	c.Do("PUT", path, apptest.OrderJSON(), "If-None-Match", "*").WantError(contract.CodeVersionMismatch)
	c.Do("PATCH", path, `{"currency":"EUR"}`).WantError(contract.CodeInvalidState)
	c.Do("PATCH", path, `{"items":[{"sku":"B","quantity":1,"unitPrice":1}]}`).WantError(contract.CodeInvalidState)
	forbidden := `{"status":"SHIPPED","paidAt":null,"createdAt":"2020-01-01T00:00:00Z"}`
	failure := c.Do("PATCH", path, forbidden).WantError(contract.CodeValidationFailed)
	if got := faultyFields(failure); !slices.Equal(got, []string{"createdAt", "paidAt", "status"}) {
		t.Errorf("faults are %v", got)
	}
	c.Get(path, "If-None-Match", `"1", W/"2"`).Want(304)
	c.Do("PATCH", path, `{"note":"x","version":2}`, "If-Match", "2").Want(200)
}

func TestEachStatusAllowsOnlyItsTransitions(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	allowed := map[string]contract.Status{
		"PENDING approval": "APPROVED", "PENDING payment": "PAID", "PENDING cancellation": "CANCELLED",
		"APPROVED payment": "PAID", "APPROVED shipment": "SHIPPED", "APPROVED cancellation": "CANCELLED",
		"PAID shipment": "SHIPPED", "PAID cancellation": "CANCELLED",
		"SHIPPED delivery": "DELIVERED", "SHIPPED payment": "SHIPPED", "DELIVERED payment": "DELIVERED",
	}
	times := map[string]string{
		"approval": "approvedAt", "payment": "paidAt", "shipment": "shippedAt",
		"delivery": "deliveredAt", "cancellation": "cancelledAt",
	}
	for _, status := range contract.Statuses {
		for step, timeField := range times {
			path := "/v1/orders/" + c.Create(`"status":"`+string(status)+`","metadata":{"a":"1"}`).ID + "/" + step
			refusal := contract.CodeInvalidState
			if want, ok := allowed[string(status)+" "+step]; ok {
				got := order(c.Do("POST", path, `{"metadata":{"b":"2"}}`).Want(200))
				if got.Status != want || *schema.Order.Field(timeField).Time(schema.Of(&got)) != got.UpdatedAt || len(got.Metadata) != 2 {
					t.Errorf("%s after %s gave %+v", step, status, got)
				}
			}
			if step == "cancellation" && status != "SHIPPED" && status != "DELIVERED" {
				refusal = contract.CodeOrderAlreadyCancelled
			}
			c.Do("POST", path, "").WantError(refusal)
		}
	}
}

func TestAnExternalIDBelongsToOneLiveOrder(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	holder, other := c.Create(`"externalId":"E"`), c.Create()
	failure := c.Do("POST", "/v1/orders", apptest.OrderJSON(`"externalId":"E"`)).WantError(contract.CodeDuplicateExternalID)
	if failure.ExistingID != holder.ID {
		t.Errorf("existingId is %q", failure.ExistingID)
	}
	c.Do("PATCH", "/v1/orders/"+other.ID, `{"externalId":"E"}`).WantError(contract.CodeDuplicateExternalID)
	c.Caller("another").Create(`"externalId":"E"`)
	c.Do("DELETE", "/v1/orders/"+holder.ID, "").Want(204)
	c.Do("PATCH", "/v1/orders/"+other.ID, `{"externalId":"E"}`).Want(200)
}

func TestConcurrentWritesOnTwoInstancesAllApplyOnce(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	instances := []*apptest.Caller{c, c.At(c.Serve("orders"))}
	path := "/v1/orders/" + c.Create().ID
	var writers sync.WaitGroup
	statuses := make([]int, 40)
	for i := range statuses {
		writers.Go(func() {
			if reply := instances[i%2].Do("PATCH", path, fmt.Sprintf(`{"metadata":{"k%d":"v"}}`, i)); reply.Status != 200 {
				t.Errorf("patch %d: %s", i, reply.Body)
			}
			statuses[i] = instances[i%2].Do("POST", "/v1/orders", apptest.OrderJSON(`"externalId":"contested"`)).Status
		})
	}
	writers.Wait()
	slices.Sort(statuses)
	got := order(c.Get(path))
	if got.Version != 41 || len(got.Metadata) != 40 || statuses[0] != 201 || statuses[1] != 409 || statuses[39] != 409 {
		t.Fatalf("version %d with %d keys; creates gave %v", got.Version, len(got.Metadata), statuses)
	}
}

func TestABadOrderDoesNotStopItsBatch(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	orders := []string{
		apptest.OrderJSON(`"externalId":"E"`), `{"currency":"GBP"}`, apptest.OrderJSON(`"externalId":"E"`), `7`,
		apptest.OrderJSON(`"note":"a"`, `"note":"b"`),
		apptest.OrderJSON(`"note":"` + strings.Repeat("x", contract.MaxOrderBytes) + `"`), apptest.OrderJSON(),
	}
	reply := c.Do("POST", "/v1/order-batches", `{"orders":[`+strings.Join(orders, ",")+`]}`).Want(200)
	results := apptest.Decode[contract.BatchResponse](reply).Results
	var statuses []int
	for _, result := range results {
		statuses = append(statuses, result.Status)
	}
	if !slices.Equal(statuses, []int{201, 422, 409, 422, 400, 413, 201}) ||
		results[2].Error.ExistingID != results[0].ID || c.Head().Count != 2 {
		t.Fatalf("results are %+v", results)
	}
	tooMany := `{"orders":[` + strings.Repeat(apptest.OrderJSON()+",", contract.MaxBatchOrders) + apptest.OrderJSON() + `]}`
	c.Do("POST", "/v1/order-batches", tooMany).WantError(contract.CodeValidationFailed)
	if c.Head().Count != 2 {
		t.Fatal("a refused batch wrote orders")
	}
}

func TestABatchKeyCreatesItsOrderOnceWhileTheOrderLives(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	send := func(caller *apptest.Caller, keys ...string) []contract.BatchResult {
		orders := strings.Repeat(apptest.OrderJSON()+",", len(keys)-1) + apptest.OrderJSON()
		body := `{"keys":["` + strings.Join(keys, `","`) + `"],"orders":[` + orders + `]}`
		return apptest.Decode[contract.BatchResponse](caller.Do("POST", "/v1/order-batches", body).Want(200)).Results
	}
	first := send(c, "a", "b", "a")
	if first[0].Status != 201 || first[1].Status != 201 || first[2] != (contract.BatchResult{Status: 200, ID: first[0].ID}) {
		t.Fatalf("results are %+v", first)
	}
	c.Do("PATCH", "/v1/orders/"+first[0].ID, `{"note":"changed"}`).Want(200)
	c.Do("DELETE", "/v1/orders/"+first[1].ID, "").Want(204)
	if again := send(c, "b", "a"); again[0].Status != 201 || again[1] != first[2] {
		t.Fatalf("results are %+v", again)
	}
	if other := send(c.Caller("another"), "a"); other[0].Status != 201 {
		t.Fatalf("another tenant got %+v", other)
	}
	c.Do("POST", "/v1/order-batches", `{"keys":["a","b"],"orders":[`+apptest.OrderJSON()+`]}`).WantError(contract.CodeValidationFailed)
}

func TestSmallChangesToManyLargeOrdersAllApply(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	note := `"note":"` + strings.Repeat("x", 500_000) + `"`
	ids := append(createBatch(c, 20, note), createBatch(c, 20, note)...)
	var writers sync.WaitGroup
	for i, id := range append(ids, "ord_"+strings.Repeat("0", 30)) {
		writers.Go(func() {
			if err := c.SDK.DeleteOrder(t.Context(), id); (err != nil) != (i == len(ids)) {
				t.Errorf("delete %d: %v", i, err)
			}
		})
	}
	writers.Wait()
	if head := c.Head(); head.Count != 0 || head.Sequence != 80 || head.Digest != 0 {
		t.Fatalf("head is %+v", head)
	}
}

func TestAnInstanceThatHasWrittenAloneNoticesAnothersWrite(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	other := c.At(c.Serve("orders"))
	var want contract.Digest
	for i := range 40 {
		writer := c
		if i%13 == 12 {
			writer = other
		}
		want += contract.OrderDigest(writer.Create().ID, 1)
	}
	if head := c.Head(); head.Count != 40 || head.Sequence != 40 || head.Digest != want {
		t.Fatalf("head is %+v", head)
	}
}
