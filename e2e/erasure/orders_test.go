package erasure_test

import (
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func TestAnErasureCoversWhatHasOrOnceHadTheValueAndNothingElse(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	name, other := newName(), newName()
	live, moved, deleted := create(t, c, name), create(t, c, name), create(t, c, name)
	patch(c, moved.ID, `{"customerId":"another","email":null}`)
	remove(c, "/v1/orders/"+deleted.ID)
	bystander := create(t, c, other)
	patch(c, bystander.ID, `{"note":"second version"}`)
	// Tenants next to ours in the order of keys have a customer with the same id.
	var strangers []*apptest.Caller
	for _, tenant := range []string{"shop-", "shop0"} {
		strangers = append(strangers, c.Caller(tenant))
		patch(strangers[len(strangers)-1], create(t, strangers[len(strangers)-1], name).ID, `{"note":null}`)
	}
	before, strangersBefore := events(t, c), [][]contract.Event{events(t, strangers[0]), events(t, strangers[1])}

	request := contract.ErasureRequest{Email: strings.ToUpper(emailOf(name))}
	preview, err := c.SDK.PreviewErasure(t.Context(), request)
	apptest.Must(t, err)
	if preview.OrderCount != 3 || c.Head().Sequence != int64(len(before)) {
		t.Fatalf("the preview gave %+v, and the head is %+v", preview, c.Head())
	}
	done := erase(t, c, request)
	if done.OrderCount != 3 || done.By != "email" || len(done.WaitingFor) != 0 || done.StartedAt == nil || done.CompletedAt == nil {
		t.Errorf("got %+v", done)
	}

	after := events(t, c)
	for i, was := range before {
		now := after[i]
		if was.Subject == bystander.ID || was.Type == contract.EventOrderDeleted {
			if !reflect.DeepEqual(now, was) {
				t.Errorf("event %d changed from %s to %s", was.Sequence, was.Data, now.Data)
			}
		} else if has(now.Data, name) || now.Cursor != was.Cursor || now.Digest != was.Digest || now.Action != was.Action {
			t.Errorf("event %d is now %+v with %s", was.Sequence, now, now.Data)
		}
	}
	if added := after[len(before):]; len(added) != 2 || added[0].Action != contract.ActionErasure || added[0].Actor != done.Actor {
		t.Errorf("the erasure added %+v", added)
	}
	got, err := c.SDK.GetOrder(t.Context(), live.ID)
	apptest.Must(t, err)
	// The fields are named here, so that the test also fails if the order's definition loses a mark.
	want := live
	want.Version, want.UpdatedAt, want.ErasedAt = 2, got.UpdatedAt, got.UpdatedAt
	want.CustomerID, want.Email, want.Note, want.Metadata, want.Items[0].Metadata = "", "", "", nil, nil
	want.ShippingAddress, want.BillingAddress = contract.Address{Country: "DE"}, contract.Address{}
	want.Shipments[0].TrackingNumber, want.Refunds[0].Reason = "", ""
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
	checkBooks(t, c)
	for i, stranger := range strangers {
		if !reflect.DeepEqual(events(t, stranger), strangersBefore[i]) {
			t.Errorf("the events of tenant %s changed", stranger.Tenant)
		}
		stranger.Get("/v1/erasures/" + done.ID).WantError(contract.CodeNotFound)
		if foreign := erase(t, stranger, contract.ErasureRequest{OrderIDs: []string{bystander.ID}}); foreign.OrderCount != 0 {
			t.Errorf("tenant %s erased %d orders of another", stranger.Tenant, foreign.OrderCount)
		}
	}

	head := c.Head()
	again := erase(t, c, contract.ErasureRequest{OrderIDs: []string{live.ID, deleted.ID, live.ID}})
	if again.OrderCount != 2 || c.Head() != head {
		t.Errorf("a second erasure covered %d orders and moved the head to %+v", again.OrderCount, c.Head())
	}
	var listed []string
	for erasure, err := range c.SDK.Erasures(t.Context(), client.ErasureQuery{Paging: client.Paging{Limit: 1}}) {
		apptest.Must(t, err)
		listed = append(listed, erasure.ID)
	}
	if !reflect.DeepEqual(listed, []string{again.ID, done.ID}) {
		t.Errorf("the list has %q", listed)
	}
}

func TestSpacesAroundAnEmailAddressHideNoOrder(t *testing.T) {
	t.Parallel()
	c, name := apptest.Start(t), newName()
	for _, email := range []string{emailOf(name), emailOf(name) + " ", "\u00a0" + emailOf(name) + "\r\n"} {
		c.Create(`"email":` + marshal(t, email))
	}
	if done := erase(t, c, contract.ErasureRequest{Email: " " + emailOf(name)}); done.OrderCount != 3 {
		t.Errorf("the erasure covered %d orders", done.OrderCount)
	}
	wantPlaces(t, inStores(t, c.Deployment, name))
}

func TestARequestThatNamesNoValueOrTwoIsRefused(t *testing.T) {
	t.Parallel()
	c := apptest.NewDeployment(t).Serve("orders").Caller("shop")
	id := c.Create().ID
	for body, field := range map[string]string{
		``: "customerId", `{}`: "customerId", `{"customerId":""}`: "customerId", `{"customerId":null}`: "customerId",
		`{"email":" "}`: "email", `{"orderIds":[]}`: "orderIds", `{"orderIds":[""]}`: "orderIds[0]",
		`{"orderIds":["` + id + `","1001"]}`: "orderIds[1]", `{"orderIds":"` + id + `"}`: "orderIds",
		`{"customerId":"c","email":"e"}`: "email", `{"customer":"c"}`: "customer",
		`{"orderIds":["` + strings.Repeat(id+`","`, contract.MaxErasureOrderIDs) + id + `"]}`: "orderIds",
	} {
		for _, path := range []string{"/v1/erasures", "/v1/erasure-previews"} {
			refusal := c.Do(http.MethodPost, path, body).WantError(contract.CodeValidationFailed)
			if refusal.Details[0].Field != field {
				t.Errorf("%.60s: got %+v", body, refusal)
			}
		}
	}
	first := c.Do(http.MethodPost, "/v1/erasures", `{"customerId":"c"}`, "Idempotency-Key", "k").Want(http.StatusAccepted)
	second := c.Do(http.MethodPost, "/v1/erasures", `{"customerId":"c"}`, "Idempotency-Key", "k").Want(http.StatusAccepted)
	page := apptest.Decode[contract.Page[contract.Erasure]](c.Get("/v1/erasures").Want(http.StatusOK))
	if string(first.Body) != string(second.Body) || len(page.Items) != 1 {
		t.Errorf("got %s, %s and %+v", first.Body, second.Body, page.Items)
	}
}

func TestManyErasuresAndALargeOneEndTogether(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	c := d.Serve("orders").Caller("shop")
	// With NATS away, its messages are made only from the rewritten versions.
	apptest.Must(t, d.NATS.Stop())
	const customers, ofTheFirst = 140, 450
	name := newName()
	var orders []contract.Order
	for i := range customers + ofTheFirst - 1 {
		orders = append(orders, orderOf(fmt.Sprint(name, max(i-ofTheFirst+1, 0))))
	}
	_, err := c.SDK.CreateOrders(t.Context(), orders)
	apptest.Must(t, err)
	var ids []string
	for i := range customers {
		ids = append(ids, begin(t, c, contract.ErasureRequest{CustomerID: fmt.Sprint(name, i)}))
	}
	d.Serve("export")
	awaitReason(t, c, ids[customers-1], contract.PlaceNATS, "NATS cannot be reached")
	apptest.Must(t, d.NATS.Start(t.Context()))
	for i, id := range ids {
		if got := awaitCompleted(t, c, id).OrderCount; i == 0 && got != ofTheFirst || i > 0 && got != 1 {
			t.Errorf("erasure %d covered %d orders", i, got)
		}
	}
	wantPlaces(t, inStores(t, d, name))
	checkBooks(t, c)
	if left, err := d.DB().Collection("erasure_orders").CountDocuments(t.Context(), bson.M{}); left != 0 || err != nil {
		t.Errorf("%d notes are left: %v", left, err)
	}
}

func TestADamagedOrderHoldsUpOnlyItsOwnErasure(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	damaged, sound := newName(), newName()
	id := create(t, c, damaged).ID
	create(t, c, sound)
	awaitRelay(t, c)
	setTotal := func(total string) {
		_, err := c.DB().Collection("orders").UpdateByID(t.Context(), "shop/"+id, bson.M{"$set": bson.M{"total": total}})
		apptest.Must(t, err)
	}
	setTotal("1.00")
	stuck := begin(t, c, contract.ErasureRequest{CustomerID: damaged})
	awaitReason(t, c, stuck, contract.PlaceOrders, "orderfeed check")
	erase(t, c, contract.ErasureRequest{CustomerID: sound})
	setTotal("20.00")
	awaitCompleted(t, c, stuck)
	wantPlaces(t, inStores(t, c.Deployment, damaged))
}

func TestAReplayThatTheReleaseRecordedIsErasedToo(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	name := newName()
	send := func() *apptest.Reply {
		return c.Do(http.MethodPost, "/v1/orders", marshal(t, orderOf(name)), "Idempotency-Key", "k").Want(http.StatusCreated)
	}
	send()
	_, err := c.DB().Collection("idempotency_keys").UpdateMany(t.Context(), bson.M{}, bson.M{"$unset": bson.M{"resource": ""}})
	apptest.Must(t, err)
	erase(t, c, contract.ErasureRequest{CustomerID: name})
	if got, want := send().Body, events(t, c)[0].Data; string(got) != string(want) || c.Head().Count != 1 {
		t.Errorf("the replay is %s, and the first version %s", got, want)
	}
	wantPlaces(t, inStores(t, c.Deployment, name))
}
