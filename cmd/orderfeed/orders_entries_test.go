package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/terminal"
	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func TestAnOrderIsPaidShippedAndRefundedInParts(t *testing.T) {
	sh, api := connected(t)
	id := api.Create(`"email":"Ada@example.com"`, `"createdAt":"2026-01-01"`).ID
	api.Create()
	order := func(command, flags string) contract.Order {
		t.Helper()
		return parseLines[contract.Order](t, sh.run(append([]string{"orders", command, id}, strings.Fields(flags)...)...))[0]
	}
	part := order("pay", "--amount 2 --method card --reference ch_1 --at 2026-01-02")
	equal(t, "partly paid", part.Status, contract.StatusPending)
	equal(t, "the payment", fmt.Sprint(part.Payments), "[{2.00 2026-01-02T00:00:00.000Z card ch_1}]")
	equal(t, "the rest", order("pay", "").Payments[1].Amount, "3.10")

	part = order("ship", "--carrier DHL --tracking-number 0034 --line 1=1 --at 2026-01-03")
	equal(t, "partly shipped", part.Status, contract.StatusPaid)
	equal(t, "the parcel", fmt.Sprint(part.Shipments), "[{2026-01-03T00:00:00.000Z DHL 0034 [{1 1}]}]")
	equal(t, "shipped", order("ship", "--carrier UPS").Status, contract.StatusShipped)

	const refund = "--amount 2.55 --reason Broken --reference re_1 --line 1=1 --at 2026-01-04 --idempotency-key once"
	order("refund", refund)
	equal(t, "a repeat", fmt.Sprint(order("refund", refund).Refunds), "[{2.55 2026-01-04T00:00:00.000Z Broken re_1 [{1 1}]}]")
	sh.start("orders", "refund", id, "--amount", "2.56").exits(exitFailed, "amount")

	for _, filter := range []string{"--email=ada@EXAMPLE.com", "--reference=ch_1", "--reference=0034", "--reference=re_1"} {
		equal(t, filter, sh.run("orders", "list", filter, "--fields", "id"), `{"id":"`+id+`","version":6}`+"\n")
	}
	var actions []contract.Action
	for _, version := range parseLines[client.OrderVersion](t, sh.run("orders", "versions", id, "--actions")) {
		actions = append(actions, version.Action)
		equal(t, "has an actor", version.Actor != "", true)
	}
	equal(t, "actions", fmt.Sprint(actions), "[create payment payment shipment shipment refund]")
}

func TestAFlagThatWouldBeIgnoredIsWrongUsage(t *testing.T) {
	t.Parallel()
	for command, message := range map[string]string{
		"pay ord_a --reference ch_1":            "need --amount",
		"pay ord_a --amount 1 --metadata a=b":   "--metadata cannot",
		"ship ord_a --carrier x --metadata a=b": "--metadata cannot",
		"ship ord_a --line 1":                   "LINE=QUANTITY",
		"ship ord_a --line=":                    "--line",
		"ship ord_a --at 2026-01-02T10:00":      "no time zone",
		"refund ord_a":                          "--amount",
	} {
		newShell(t).start(strings.Fields("orders "+command)...).exits(exitUsage, message)
	}
}

func Example_showOrder() {
	out := terminal.New(false)
	out.Tables = true
	err := showOrder(out, []byte(`{"id":"ord_a","currency":"EUR",
		"items":[{"name":"Lantern","quantity":2,"unitPrice":"10.00"},{"sku":"B","quantity":1,"unitPrice":"1.00"}],
		"charges":[{"type":"SHIPPING","amount":"5.00"}],"shippingTotal":"5.00","total":"26.00",
		"billingAddress":{"name":"Ada","city":"Leeds"},"metadata":{"b":"2","a":"1"},
		"shipments":[{"trackingNumber":"0034","items":[{"line":1,"quantity":2}]}]}`))
	fmt.Println(err)
	// Output:
	// id                   ord_a
	// currency             EUR
	// shippingTotal        5.00
	// total                26.00
	// billingAddress.name  Ada
	// billingAddress.city  Leeds
	// metadata.a           1
	// metadata.b           2
	//
	// ITEM  SKU  NAME     QUANTITY  UNIT PRICE
	// 1          Lantern  2         10.00
	// 2     B             1         1.00
	//
	// CHARGE  TYPE      AMOUNT
	// 1       SHIPPING  5.00
	//
	// SHIPMENT  TRACKING NUMBER  ITEMS
	// 1         0034             [{"line":1,"quantity":2}]
	// <nil>
}
