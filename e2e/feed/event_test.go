package feed_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	cloudevents "github.com/cloudevents/sdk-go/v2/event"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/api/apikeys"
	"github.com/orderfeed/orderfeed/internal/api/httpapi"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func TestEachVersionIsOneEventOfItsTenantAlone(t *testing.T) {
	t.Parallel()
	c := start(t)
	other := c.Caller("other")
	other.Create()
	created := c.Do(http.MethodPost, "/v1/orders", apptest.OrderJSON(`"note":"a\u2028<b>\"\n"`)).Want(http.StatusCreated)
	id := apptest.Decode[contract.Order](created).ID
	bodies := [][]byte{
		created.Body,
		patch(c, id, `{"items":[{"sku":"A","quantity":3,"unitPrice":"2.55"}]}`).Body,
		c.Do(http.MethodPut, "/v1/orders/"+id, apptest.OrderJSON(`"customerId":"7"`)).Want(http.StatusOK).Body,
		c.Do(http.MethodPost, "/v1/orders/"+id+"/payment", "").Want(http.StatusOK).Body,
	}
	remove(c, id)

	page(c, "")
	feed := rawFeed(c)
	if len(feed) != 5 {
		t.Fatalf("got %d events", len(feed))
	}
	keys, err := apikeys.New(c.DB()).List(t.Context(), c.Tenant)
	apptest.Must(t, err)
	actions := []contract.Action{"create", "edit", "edit", "payment", "delete"}
	for i, got := range feed {
		event, version := decodeEvent(t, got), int64(i+1)
		order, err := event.Order()
		apptest.Must(t, err)
		want := contract.Event{
			SpecVersion: "1.0", ID: fmt.Sprint(id, ":", version), Source: "/orderfeed/shop", Type: contract.EventOrderUpdated, Subject: id,
			Time: order.UpdatedAt, DataContentType: "application/json", Sequence: contract.Sequence(version), Cursor: event.Cursor,
			Digest: contract.OrderDigest(id, version), Action: actions[i], Actor: keys[0].ID,
		}
		switch version {
		case 1:
			want.Type = contract.EventOrderCreated
		case 4:
			want.PreviousStatus = contract.StatusPending
		case 5:
			want.Type, want.Digest, want.Cursor = contract.EventOrderDeleted, 0, c.Head().FeedCursor
			const tombstone = `{"id":%q,"version":5,"createdAt":"%s","updatedAt":"%s","deleted":true}`
			bodies = append(bodies, fmt.Appendf(nil, tombstone, id, order.CreatedAt, order.UpdatedAt))
		}
		want.Data = bodies[i]
		encoded, err := httpapi.Marshal(want)
		apptest.Must(t, err)
		if !bytes.Equal(got, encoded) {
			t.Errorf("got  %s\nwant %s", got, encoded)
		}
	}
	viewNATS(t, c.NATS.SubscriberURL).wantFeeds(0, c, other)
}

func TestTheCloudEventsSDKReadsEventsFromHTTPAndNATS(t *testing.T) {
	t.Parallel()
	c, valid := start(t), 0
	view := viewNATS(t, c.NATS.SubscriberURL)
	parse := func(data []byte) {
		var event cloudevents.Event
		apptest.Must(t, json.Unmarshal(data, &event))
		apptest.Must(t, event.Validate())
		ours := decodeEvent(t, data)
		if event.Type() != string(ours.Type) || event.Extensions()["cursor"] != ours.Cursor || !bytes.Equal(event.Data(), ours.Data) {
			t.Errorf("read %s as %s", data, event)
		}
		valid++
	}
	id := c.Create().ID
	c.Do(http.MethodPost, "/v1/orders/"+id+"/approval", "").Want(http.StatusOK)
	remove(c, id)
	for _, event := range rawFeed(c) {
		parse(event)
	}
	view.awaitCount(3)
	_, err := openStore(t, c.Deployment).ResetFeed(t.Context())
	apptest.Must(t, err)
	for _, message := range view.messages(4) {
		if media := message.Headers().Get("Content-Type"); media != cloudevents.ApplicationCloudEventsJSON {
			t.Errorf("the content type is %q", media)
		}
		parse(message.Data())
	}
	if valid != 7 {
		t.Fatalf("read %d events", valid)
	}
}

func TestOrdersAtTheSizeLimitFlowAndLargerOnesBlockNothing(t *testing.T) {
	t.Parallel()
	c := start(t)
	small := c.Caller("small")
	apptest.Must(t, c.NATS.Stop())
	// Forty of them are more than MongoDB puts in one reply.
	const count, itemCount = 40, 2000
	order := func(padding int) string {
		item := `{"sku":"A","name":"%s","quantity":1,"unitPrice":"1.00"}`
		items := strings.Repeat(fmt.Sprintf(item, strings.Repeat("n", 208))+",", itemCount)
		head := `{"currency":"GBP","items":[` + strings.TrimSuffix(items, ",") + `],"note":"`
		return head + strings.Repeat("x", contract.MaxOrderBytes-len(head)-len(`"}`)+padding) + `"}`
	}
	unchecked := *c
	unchecked.HTTP = http.DefaultClient
	for range count {
		unchecked.Do(http.MethodPost, "/v1/orders", order(0)).Want(http.StatusCreated)
	}
	unchecked.Do(http.MethodPost, "/v1/orders", order(1)).WantError(contract.CodePayloadTooLarge)
	c.Create()
	small.Seed(50)
	apptest.Must(t, c.NATS.Start(t.Context()))

	openStream(t, c, contract.MediaNDJSON, "").want(1, count+1)
	viewNATS(t, c.NATS.URL).wantFeeds(0, c, small)
}
