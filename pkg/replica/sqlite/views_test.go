package sqlite

import (
	"path/filepath"
	"testing"

	"github.com/orderfeed/orderfeed/pkg/replica"
)

func TestViewsGiveTypedColumnsAndFollowTheRelease(t *testing.T) {
	path := filepath.Join(t.TempDir(), "orders.db")
	target := open(t, path)
	_, err := load(t.Context(), target, order("b", 1, ""), replica.Record{ID: "a", Version: 1, Data: `{"id":"a","version":1,
		"taxIncluded":true,"items":[{"sku":"007","quantity":2,"unitPrice":"10.00"},{"name":"Wick","quantity":1,"unitPrice":"0.50"}],
		"total":"20.50","refundedTotal":"0.25","shippingAddress":{"city":"Münster"},"refunds":[{"amount":"0.25","reason":"Late"}]}`})
	must(t, err)
	must(t, target.exec(t.Context(), "DROP VIEW order_refunds; CREATE VIEW order_refunds AS SELECT "+viewMark+" 1 AS earlier"))
	must(t, target.Close())

	target = open(t, path)
	for query, want := range map[string]string{
		"json_array(id, total - refunded_total, tax_included, shipping_city) FROM orders_typed ORDER BY id": `["a",20.25,1,"Münster"] ` +
			`["b",2.55,0,null]`,
		"json_array(line, sku, quantity * unit_price) FROM order_items WHERE order_id = 'a'": `[1,"007",20.0] [2,"",0.5]`,
		"json_array(order_id, number, amount, reason) FROM order_refunds":                    `["a",1,0.25,"Late"]`,
	} {
		if got := column(t, target, "SELECT "+query); got != want {
			t.Errorf("%s: got %s, want %s", query, got, want)
		}
	}
}
