package orders_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func TestEveryFaultyFieldIsNamedAndNothingIsWritten(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	item := func(members string) string { return `{"currency":"GBP","items":[{"sku":"A",` + members + `}]}` }
	huge := strings.Repeat("9", 32)
	tooMany := strings.Repeat(`"quantity":1,"unitPrice":1},{"sku":"A",`, contract.MaxOrderItems)
	for _, test := range []struct{ body, want string }{
		{`{}`, "currency items"},
		{
			`{"currency":"XXQ","items":[{"sku":"A","quantity":1,"unitPrice":1},{},{"sku":7,"quantity":1.5,"unitPrice":"1,50"},3]}`,
			"currency items[1].quantity items[1].sku items[1].unitPrice " +
				"items[2].quantity items[2].sku items[2].unitPrice items[3]",
		},
		{`{"currency":{"$ne":null},"items":{},"customerID":"1","status":"LOST"}`, "currency customerID items status"},
		{item(`"quantity":0,"unitPrice":"0.0000001"`), "items[0].quantity items[0].unitPrice"},
		{item(`"quantity":1e400,"unitPrice":1e999999999`), "items[0].quantity items[0].unitPrice"},
		{item(`"quantity":10,"unitPrice":"` + huge + `"`), "items[0].unitPrice"},
		{item(`"quantity":1,"unitPrice":` + huge + `},{"sku":"B","quantity":1,"unitPrice":1`), "items"},
		{item(tooMany + `"quantity":1,"unitPrice":1`), "items"},
		{apptest.OrderJSON(`"createdAt":"2020-01-03T00:00:00Z","deliveryDate":"2020-01-01"`), "deliveryDate"},
		{apptest.OrderJSON(`"deliveryDate":"2020-01-01","note":5`), "deliveryDate note"},
		{apptest.OrderJSON(`"createdAt":"2020-01-03T00:00:00","deliveryDate":"2027-02-30"`), "createdAt deliveryDate"},
		{
			apptest.OrderJSON(`"metadata":{"a":1,"b":{"c":"d"}},"shippingAddress":{"zip":"1"}`),
			"metadata.a metadata.b shippingAddress.zip",
		},
		{apptest.OrderJSON(`"metadata":{"\u0000":"x"},"externalId":"` + strings.Repeat("é", 256) + `"`), "externalId metadata.\x00"},
	} {
		got := faultyFields(c.Do("POST", "/v1/orders", test.body).WantError(contract.CodeValidationFailed))
		if strings.Join(got, " ") != test.want {
			t.Errorf("%.200s named %q", test.body, got)
		}
	}
	for _, body := range []string{
		`{"currency":`, `{} {}`, `{"note":"a","note":"b"}`, "{\"note\":\"\xff\"}", `{"note":"\ud800"}`, `{"items":[1,]}`, `{'a':1}`,
		`{"note":` + strings.Repeat("[", 100_000),
	} {
		c.Do("POST", "/v1/orders", body).WantError(contract.CodeMalformedRequest)
	}
	c.Do("POST", "/v1/orders", `[]`).WantError(contract.CodeValidationFailed)
	c.Do("POST", "/v1/orders", "a=b", "Content-Type", "application/x-www-form-urlencoded").WantError(contract.CodeUnsupportedMediaType)
	c.Do("POST", "/v1/orders", apptest.OrderJSON(), keyHeader, strings.Repeat("k", 256)).WantError(contract.CodeInvalidParameter)
	c.Do("POST", "/v1/orders/nonsense/payment", "").WantError(contract.CodeNotFound)
	if c.Head().Sequence != 0 {
		t.Fatal("bad input wrote something")
	}
}

func TestMoneyIsExactAndPrintedForItsCurrency(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	for _, test := range [][4]string{
		{"GBP", `0.1`, "0.10", "0.30"}, {"GBP", `"2.500"`, "2.50", "7.50"}, {"JPY", `"1e2"`, "100", "300"},
		{"kwd", `-1.5`, "-1.500", "-4.500"}, {"HRK", `5`, "5.00", "15.00"}, {"USD", `"-0"`, "0.00", "0.00"},
		{"USD", `12345678901234567890.123456`, "12345678901234567890.123456", "37037036703703703670.370368"},
	} {
		body := fmt.Sprintf(`{"currency":%q,"items":[{"sku":"A","quantity":3.0,"unitPrice":%s}]}`, test[0], test[1])
		got := order(c.Do("POST", "/v1/orders", body).Want(201))
		if string(got.Items[0].UnitPrice) != test[2] || string(got.Total) != test[3] {
			t.Errorf("%v gave %s and %s", test, got.Items[0].UnitPrice, got.Total)
		}
	}
}

func TestTheSizeLimitIsExactAndDoesNotBlockTransitions(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	room := contract.MaxOrderBytes - len(apptest.OrderJSON(`"note":""`))
	c.Do("POST", "/v1/orders", apptest.OrderJSON(`"note":"`+strings.Repeat("x", room+1)+`"`)).WantError(contract.CodePayloadTooLarge)
	path := "/v1/orders/" + c.Create(`"note":"`+strings.Repeat("x", room)+`"`).ID
	c.Do("POST", path+"/payment", "").Want(200)
	c.Do("PUT", path, string(c.Get(path).Body)).Want(200)
	c.Do("PATCH", path, `{"customerId":"1"}`).WantError(contract.CodePayloadTooLarge)
	c.Do("DELETE", path, strings.Repeat(" ", 100_000)).WantError(contract.CodePayloadTooLarge)
}
