package orderfile

import (
	"encoding/csv"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/orderfile/mapping"
)

var shopify = mapping.Mapping{Preset: "shopify"}

// shopifyOrder is a paid order of goods worth 50.00. Each text changes or adds a row, as "Column=value|Column=value".
func shopifyOrder(changes ...string) []map[string]string {
	usual := []string{
		"Financial Status=paid|Paid at=2024-03-01 10:00:05 +0100|Fulfillment Status=unfulfilled|Currency=EUR|Subtotal=50.00|" +
			"Shipping=5.00|Taxes=0.00|Total=55.00|Discount Amount=0.00|Refunded Amount=0.00|" +
			"Lineitem quantity=2|Lineitem name=Cup|Lineitem price=10.00",
		"Lineitem name=Lamp|Lineitem price=30.00", "",
	}
	changes = append(changes, "")
	var rows []map[string]string
	for i := range max(2, len(changes)-1) {
		row := map[string]string{}
		for cell := range strings.SplitSeq("Name=#1001|Created at=2024-03-01 10:00:00 +0100|Lineitem quantity=1|Lineitem discount=0.00|"+
			"Lineitem fulfillment status=pending|"+usual[i]+"|"+changes[i], "|") {
			if column, value, found := strings.Cut(cell, "="); found {
				row[column] = value
			}
		}
		rows = append(rows, row)
	}
	return rows
}

func shopifyCSV(rows []map[string]string) string {
	var text strings.Builder
	writer := csv.NewWriter(&text)
	header := slices.Sorted(maps.Keys(rows[0]))
	_ = writer.Write(header)
	for _, row := range rows {
		var cells []string
		for _, column := range header {
			cells = append(cells, row[column])
		}
		_ = writer.Write(cells)
	}
	writer.Flush()
	return text.String()
}

func TestAShopifyOrderKeepsAllThatHasAField(t *testing.T) {
	orders, columns, err := readFiles(t, shopify, shopifyCSV(shopifyOrder(
		"Email=a@example.com|Financial Status=partially_refunded|Refunded Amount=10.00|Fulfillment Status=fulfilled|"+
			"Fulfilled at=2024-03-02 09:00:00 +0100|Discount Code=SPRING|Discount Amount=7.00|Lineitem discount=2.00|Subtotal=43.00|"+
			"Taxes=9.12|Total=57.12|Shipping Method=Post|Payment Method=card|Payment Reference=c1.1|Notes=Ring\ntwice|Tags=a, b|"+
			"Shipping Zip='01067|Shipping Phone='+49 351|Shipping Country=DE|Billing Street=1 Way|Lineitem sku=007|Risk Level=Low")))
	must(t, err)
	same(t, "the order", asJSON(created(t, orders[0])),
		`{"externalId":"#1001","email":"a@example.com","status":"SHIPPED","currency":"EUR",`+
			`"items":[{"sku":"007","name":"Cup","quantity":2,"unitPrice":"10.00","discount":"2.00"},`+
			`{"name":"Lamp","quantity":1,"unitPrice":"30.00"}],`+
			`"charges":[{"type":"SHIPPING","name":"Post","amount":"5.00"},{"type":"TAX","amount":"9.12"},`+
			`{"type":"DISCOUNT","name":"SPRING","amount":"5.00"}],`+
			`"discountTotal":"7.00","shippingTotal":"5.00","taxTotal":"9.12","total":"57.12","refundedTotal":"10.00",`+
			`"shippingAddress":{"postalCode":"01067","country":"DE","phone":"+49 351"},"billingAddress":{"line1":"1 Way"},`+
			`"note":"Ring\ntwice",`+
			`"metadata":{"discountCode":"SPRING","financialStatus":"partially_refunded","fulfillmentStatus":"fulfilled",`+
			`"shippingMethod":"Post","tags":"a, b"},`+
			`"payments":[{"amount":"57.12","at":"2024-03-01T09:00:05.000Z","method":"card","reference":"c1.1"}],`+
			`"refunds":[{"amount":"10.00","at":"2024-03-01T09:00:05.000Z"}],`+
			`"paidAt":"2024-03-01T09:00:05.000Z","shippedAt":"2024-03-02T08:00:00.000Z","createdAt":"2024-03-01T09:00:00.000Z"}`)
	same(t, "unused columns", fmt.Sprint(columns.Unused), "[Risk Level]")
}

func TestEveryKindOfShopifyOrderLandsWithItsTotal(t *testing.T) {
	const unpaid, cancelled = "Paid at=|Financial Status=", "|Cancelled at=2024-03-05 10:00:00 +0100"
	for _, c := range []struct {
		rows         []string
		status, part string
	}{
		{[]string{"Taxes=8.78"}, "PAID", `"taxIncluded":true`},
		{[]string{"Duties=3.00|Total=58.00"}, "PAID", `"feeTotal":"3.00"`},
		{[]string{"Total=57.50", "", "Lineitem name=Tip|Lineitem price=2.50"}, "PAID", `"name":"Tip"`},
		{[]string{"Discount Amount=5.00|Total=50.00"}, "PAID", `"discountTotal":"5.00","shippingTotal":"5.00"`},
		{[]string{"Discount Amount=5.00|Shipping=0.00|Total=50.00"}, "PAID", `"discountAmount":"5"`},
		{[]string{"Discount Amount=60.00|Subtotal=0.00|Total=5.00"}, "PAID", `"discountTotal":"50.00"`},
		{[]string{"Lineitem discount=2.00|Subtotal=48.00|Total=53.00"}, "PAID", `"discountTotal":"2.00"`},
		{
			[]string{"Lineitem discount=2.00|Discount Amount=5.00|Subtotal=43.00|Taxes=2.00|Total=50.00"},
			"PAID", `}],"discountTotal":"7.00"`,
		},
		{[]string{unpaid + "paid|Discount Amount=50.00|Subtotal=0.00|Shipping=0.00|Total=0.00"}, "PAID", `"total":"0.00"`},
		{[]string{"Outstanding Balance=-0.01"}, "PAID", `"payments":[{"amount":"55.00"`},
		{[]string{"Financial Status=partially_paid|Outstanding Balance=15.00"}, "PENDING", `"payments":[{"amount":"40.00"`},
		{[]string{unpaid + "pending|Payment Method=Bank"}, "PENDING", `"paymentMethod":"Bank"`},
		{[]string{unpaid + "authorized"}, "APPROVED", `"authorized"`},
		{[]string{unpaid + "voided" + cancelled}, "CANCELLED", `"cancelledAt":"2024-03-05T09`},
		{[]string{unpaid + "pending|Fulfillment Status=fulfilled"}, "SHIPPED", `"fulfilled"},"createdAt"`},
		{
			[]string{"Financial Status=refunded|Refunded Amount=55.00|Fulfillment Status=fulfilled|Fulfilled at=2024-03-02" + cancelled},
			"CANCELLED", `"refunds":[{"amount":"55.00","at":"2024-03-05T09`,
		},
		{[]string{"Financial Status=refunded|Refunded Amount=55.40"}, "PAID", `"refundedAmount":"55.40"`},
		{[]string{"Fulfillment Status=partial", "Lineitem fulfillment status=fulfilled"}, "PAID", `"items":[{"line":2,"quantity":1}]`},
		{[]string{"", "", "Lineitem quantity=0|Lineitem name=Hat|Lineitem price=9.00"}, "PAID", `"removedItems":"Hat"`},
		{[]string{"Paid at=2023-01-01 00:00:00 +0000"}, "PAID", `"paidAt":"2023-01-01T00:00:00.000Z"}`},
	} {
		orders, _, err := readFiles(t, shopify, shopifyCSV(shopifyOrder(c.rows...)))
		must(t, err)
		contains(t, asJSON(created(t, orders[0])), `"status":"`+c.status+`"`, c.part)
	}
}

func TestAShopifyOrderThatDoesNotAddUpIsRefusedWithBothFigures(t *testing.T) {
	for changes, cause := range map[string]string{
		"Total=56.00": "its Total is 56.00, but its lines, discounts, shipping, duties and taxes add up to 55.00",
		"Lineitem price=9.00|Discount Amount=5.00|Subtotal=45.00|Total=50.00": "add up to 48.00",
		"Taxes=3.00|Total=57.00": "add up to 58.00, or to 55.00 if prices include tax",
		"Total=":                 "its first row is missing",
	} {
		contains(t, read(t, shopify, shopifyCSV(shopifyOrder(changes))), "0, rows 2, 3 (order #1001): ", cause)
	}
}
