package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/orderfeed/orderfeed/e2e/upgrade/fixture"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

const (
	// neighbour's name starts with Shop's, so their stored ids sort next to each other.
	neighbour = fixture.Shop + "-2"
	// emptied has deleted its only order, and idle never had one.
	emptied, idle = "emptied", "idle"
	plainOrders   = 18
)

var tenants = []string{fixture.Shop, neighbour, emptied, idle}

// unusualOrders have every field between them, and text and numbers that are easy to damage.
var unusualOrders = []string{
	`{"externalId":"007","customerId":"c/1 ü","status":"DELIVERED","currency":"EUR",
	  "items":[{"sku":"A-1","name":"Lantern","quantity":2,"unitPrice":"10.00"},{"sku":"B","quantity":-1,"unitPrice":"0.5"}],
	  "shippingAddress":{"name":"Zoë","line1":"1 Kirchstraße","line2":"2nd floor","city":"Münster","region":"NW",
	    "postalCode":"01234","country":"DE"},
	  "deliveryDate":"2024-03-05","note":"Ring twice","metadata":{"z":"last","a":"first","version":"9","until":"x"},
	  "createdAt":"2024-02-29T23:59:59.999+01:00","approvedAt":"2024-03-01T08:00:00Z","paidAt":"2024-03-01T09:00:00Z",
	  "shippedAt":"2024-03-02T09:00:00Z","deliveredAt":"2024-03-04T09:00:00Z"}`,
	`{"currency":"JPY","status":"CANCELLED","createdAt":"1999-12-31T23:59:59Z","cancelledAt":"2000-01-01T00:00:00Z",
	  "items":[{"sku":"=1+1","name":"注文 שלום 🎁 e\u0301","quantity":9007199254740991,"unitPrice":"0.000001"}],
	  "note":"\"quoted\" \\ / <b>&amp; \n\r\t\u0000\u0001\u007f\u2028\u2029\ufeff\ufffd",
	  "metadata":{"$set":"a","a.b":"c","ключ":"","content":"d"}}`,
	`{"currency":"KWD","items":[{"sku":"big","quantity":1,"unitPrice":"12345678901234567890123456.123456"},
	  {"sku":"discount","quantity":1,"unitPrice":-2.5}]}`,
}

func plainOrder(number int) string {
	return fmt.Sprintf(`{"externalId":"order-%d","customerId":"customer-%d","currency":"GBP",
		"items":[{"sku":"A","quantity":%d,"unitPrice":"2.55"}]}`, number, number%2, number+1)
}

// write makes a change with an idempotency key, and records the exchange.
func (r *recorder) write(ctx context.Context, tenant, method, path, body string) (fixture.Answer, error) {
	key := fmt.Sprint("write-", len(r.Exchanges))
	return r.exchange(ctx, fixture.Request{Tenant: tenant, Method: method, Path: path, IdempotencyKey: key, Body: body})
}

func (r *recorder) exchange(ctx context.Context, request fixture.Request) (fixture.Answer, error) {
	answer, err := r.api.Send(ctx, request)
	r.Exchanges = append(r.Exchanges, fixture.Exchange{Request: request, Answer: answer})
	return answer, err
}

func (r *recorder) create(ctx context.Context, tenant string, bodies ...string) error {
	for _, body := range bodies {
		answer, err := r.write(ctx, tenant, http.MethodPost, "/v1/orders", body)
		if err != nil {
			return err
		}
		var order contract.Order
		if err := json.Unmarshal([]byte(answer.Body), &order); err != nil {
			return err
		}
		r.orders[tenant] = append(r.orders[tenant], order.ID)
	}
	return nil
}

// change is a write to the order that a tenant created as its nth.
type change struct {
	tenant               string
	nth                  int
	method, action, body string
}

func (r *recorder) apply(ctx context.Context, changes []change) error {
	for _, c := range changes {
		path := "/v1/orders/" + r.orders[c.tenant][c.nth] + c.action
		if _, err := r.write(ctx, c.tenant, c.method, path, c.body); err != nil {
			return err
		}
	}
	return nil
}

func (r *recorder) createOrders(ctx context.Context) error {
	var plain []string
	for number := range plainOrders {
		plain = append(plain, plainOrder(number))
	}
	err := errors.Join(
		r.create(ctx, fixture.Shop, unusualOrders...),
		r.create(ctx, fixture.Shop, plain...),
		r.create(ctx, neighbour, unusualOrders...),
		r.create(ctx, emptied, plain[0]),
	)
	if err != nil {
		return err
	}
	r.Batch = `{"keys":["first","second"],"orders":[` + unusualOrders[2] + "," + plainOrder(plainOrders) + "]}"
	request := fixture.Request{Tenant: fixture.Shop, Method: http.MethodPost, Path: "/v1/order-batches", Body: r.Batch}
	batch, err := fixture.Call[contract.BatchResponse](ctx, r.api, request)
	if err != nil {
		return err
	}
	for _, result := range batch.Results {
		if result.Error != nil {
			return result.Error
		}
		r.BatchIDs = append(r.BatchIDs, result.ID)
	}
	// This walk is read at the end, when its orders have changed.
	return r.keepCursors(ctx, "/v1/orders?consistency=snapshot")
}

func (r *recorder) changeOrders(ctx context.Context) error {
	return r.apply(ctx, []change{
		{fixture.Shop, 0, http.MethodPatch, "", `{"note":"Side door 🚪","metadata":{"z":null}}`},
		{fixture.Shop, 3, http.MethodPost, "/approval", ""},
		{fixture.Shop, 3, http.MethodPost, "/payment", `{"metadata":{"charge":"ch_1"}}`},
		{fixture.Shop, 3, http.MethodPost, "/shipment", ""},
		{fixture.Shop, 3, http.MethodPost, "/delivery", ""},
		{fixture.Shop, 4, http.MethodPost, "/cancellation", ""},
		{fixture.Shop, 5, http.MethodPut, "", plainOrder(100)},
		{fixture.Shop, 6, http.MethodPatch, "", `{"note":"Soon deleted"}`},
		{fixture.Shop, 6, http.MethodDelete, "", ""},
		{neighbour, 1, http.MethodPatch, "", `{"metadata":{"b":"\u0002"}}`},
		{neighbour, 2, http.MethodDelete, "", ""},
		{emptied, 0, http.MethodDelete, "", ""},
	})
}

// changeOrdersAgain changes orders that the unfinished export has yet to write.
func (r *recorder) changeOrdersAgain(ctx context.Context) error {
	return errors.Join(r.apply(ctx, []change{
		{fixture.Shop, plainOrders, http.MethodPost, "/payment", ""},
		{fixture.Shop, plainOrders + 1, http.MethodDelete, "", ""},
	}), r.create(ctx, fixture.Shop, unusualOrders[1]))
}
