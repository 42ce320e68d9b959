package rules

import (
	"fmt"
	"math/big"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/orderfeed/orderfeed/internal/api/input"
	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

func create(body []byte) (contract.Order, error) {
	order, err := Draft(input.NewBody(body))
	if err != nil {
		return order, err
	}
	return Dated(order, now)
}

func mustCreate(t rapid.TB, body string) contract.Order {
	t.Helper()
	order, err := create([]byte(body))
	if err != nil {
		t.Fatal(err)
	}
	return order
}

// post applies the route below the order that has the name.
func post(order contract.Order, route, body string) (contract.Order, error) {
	if i := slices.IndexFunc(Steps, func(step Step) bool { return string(step.Name) == route }); i >= 0 {
		return Steps[i].Take(order, []byte(body), now)
	}
	i := slices.IndexFunc(EntryLists, func(list EntryList) bool { return list.Name() == route })
	return EntryLists[i].Add(order, []byte(body), now)
}

func mustPost(t *testing.T, order contract.Order, route, body string) contract.Order {
	t.Helper()
	next, err := post(order, route, body)
	if err != nil {
		t.Fatalf("%s %.100s: %v", route, body, err)
	}
	return next
}

// exact reads an amount without the library that the rules use.
func exact(amount contract.Money) *big.Rat {
	if value, valid := new(big.Rat).SetString(string(amount)); valid {
		return value
	}
	return new(big.Rat)
}

func TestTheTotalsAddUp(t *testing.T) {
	positive := rapid.Map(rapid.StringMatching(`[0-9]{1,20}\.[0-9]{0,6}`), func(text string) contract.Money { return contract.Money(text) })
	signed := rapid.OneOf(positive, rapid.Map(positive, func(amount contract.Money) contract.Money { return "-" + amount }))
	none := rapid.Just[contract.Money]("")
	rapid.Check(t, func(t *rapid.T) {
		given := contract.Order{Currency: "EUR", TaxIncluded: rapid.Bool().Draw(t, "taxIncluded")}
		want := map[string]*big.Rat{}
		for _, field := range totalFields {
			want[field.Name] = new(big.Rat)
		}
		add := func(name string, amount *big.Rat) { want[name].Add(want[name], amount) }
		for range rapid.IntRange(1, 4).Draw(t, "items") {
			item := contract.Item{
				Name: "A", Quantity: rapid.SampledFrom([]int64{-3, 1, 999_999}).Draw(t, "quantity"), UnitPrice: signed.Draw(t, "price"),
				Discount: rapid.OneOf(none, positive).Draw(t, "discount"), Tax: rapid.OneOf(none, signed).Draw(t, "tax"), TaxRate: "0.2",
			}
			given.Items = append(given.Items, item)
			add("total", new(big.Rat).Mul(exact(item.UnitPrice), big.NewRat(item.Quantity, 1)))
			add("discountTotal", exact(item.Discount))
			add("taxTotal", exact(item.Tax))
		}
		for _, kind := range rapid.SliceOfN(rapid.SampledFrom(contract.ChargeTypes), 0, 5).Draw(t, "charges") {
			charge := contract.Charge{Type: kind, Amount: positive.Draw(t, "amount"), Tax: rapid.OneOf(none, signed).Draw(t, "tax")}
			given.Charges = append(given.Charges, charge)
			add(strings.ToLower(string(kind))+"Total", exact(charge.Amount))
			add("taxTotal", exact(charge.Tax))
		}
		add("total", new(big.Rat).Neg(want["discountTotal"]))
		add("total", want["shippingTotal"])
		add("total", want["feeTotal"])
		if !given.TaxIncluded {
			add("total", want["taxTotal"])
		}
		order := mustCreate(t, string(marshal(t, given)))
		for _, field := range totalFields {
			got, leftOut := *field.Money(schema.Of(&order)), want[field.Name].Sign() == 0 && field.Name != "total"
			if exact(got).Cmp(want[field.Name]) != 0 || (got == "") != leftOut {
				t.Fatalf("%s is %q, want %s", field.Name, got, want[field.Name].FloatString(6))
			}
		}
		if order.Items[0].TaxRate != "0.2" {
			t.Fatalf("the rate became %s", order.Items[0].TaxRate)
		}
	})
}

func TestACreateGetsTheStatusThatItImpliesOrIsRefused(t *testing.T) {
	const (
		paid     = `"payments":[{"amount":1},{"amount":2}]`
		partPaid = `"payments":[{"amount":1}]`
		partSent = `"shipments":[{"items":[{"line":1,"quantity":1}]}]`
	)
	for members, want := range map[string]string{
		`"approvedAt":"2021-01-09"`:                           "APPROVED",
		`"paidAt":"2021-01-09"`:                               "PAID",
		`"shippedAt":"2021-01-09"`:                            "SHIPPED",
		`"deliveredAt":"2021-01-09"`:                          "DELIVERED",
		`"cancelledAt":"2021-01-09","shippedAt":"2021-01-09"`: "CANCELLED",
		paid:                           "PAID",
		partPaid:                       "PENDING",
		partSent:                       "APPROVED",
		`"shipments":[{}]`:             "SHIPPED",
		`"status":"DELIVERED",` + paid: "DELIVERED",
		`"status":"PAID","refunds":[{"amount":3}]`:      "PAID",
		`"total":3,"taxTotal":"0.00"`:                   "PENDING",
		`"status":"PENDING","paidAt":"2021-01-09"`:      "status",
		`"status":"PAID","cancelledAt":"2021-01-09"`:    "status",
		`"status":"CANCELLED","shippedAt":"2021-01-09"`: "status",
		`"status":"APPROVED",` + paid:                   "status",
		`"status":"PAID",` + partPaid:                   "status",
		`"paidAt":"2021-01-09",` + partPaid:             "paidAt",
		`"status":"SHIPPED",` + partSent:                "status",
		`"total":"8.50","shippingTotal":"5.50"`:         "shippingTotal total",
		`"refundedTotal":1,` + paid:                     "refundedTotal",
		`"payments":[{"amount":2},{"amount":2}]`:        "payments[1].amount",
		`"refunds":[{"amount":2}],` + partPaid:          "refunds[0].amount",
		`"shipments":[{},{}]`:                           "shipments[1].items",
		`"shipments":[{"items":[]}]`:                    "shipments[0].items",
		`"charges":[{"type":"DISCOUNT","amount":-1}]`:   "charges[0].amount",
		`"paidAt":"2021-01-08T12:00:00Z"`:               "PAID",
		`"paidAt":"2021-01-08T11:59:59.999Z"`:           "paidAt",
		`"createdAt":"2021-01-10T12:00:00Z"`:            "PENDING",
		`"createdAt":"2021-01-10T12:00:00.001Z"`:        "createdAt",
		`"payments":[{"amount":1,"at":"2020-01-01"}]`:   "payments[0].at",
	} {
		if !strings.Contains(members, "createdAt") {
			members += `,"createdAt":"` + now.String() + `"`
		}
		order, err := create([]byte("{" + oneItem + "," + members + "}"))
		got := outcome(err)
		if err == nil {
			got = string(order.Status)
		}
		if got != want {
			t.Errorf("%s gave %s, want %s: %v", members, got, want, err)
		}
	}
}

func TestEntriesTakeAnOrderThroughItsLife(t *testing.T) {
	order := mustCreate(t, `{"currency":"EUR","items":[{"sku":"A","quantity":3,"unitPrice":4},{"sku":"B","quantity":-1,"unitPrice":2}]}`)
	for _, step := range [][3]string{
		{"refunds", `{"amount":1}`, "amount"},
		{"shipments", `{}`, "INVALID_STATE"},
		{"payments", `{}`, "amount"},
		{"payments", `{"amount":0}`, "amount"},
		{"payments", `{"amount":"10.000001"}`, "amount"},
		{"payments", `{"amount":4,"at":"2021-01-11"}`, "at"},
		{"payments", `{"amount":4,"at":"2021-01-09"}`, "PENDING"},
		{"refunds", `{"amount":1,"items":[{"line":1,"quantity":3}]}`, "PENDING"},
		{"refunds", `{"amount":1,"items":[{"line":1,"quantity":1}]}`, "items[0].quantity"},
		{"approval", ``, "APPROVED"},
		{"shipments", `{"items":[{"line":3,"quantity":1}]}`, "items[0].line"},
		{"shipments", `{"items":[{"line":2,"quantity":1}]}`, "items[0].quantity"},
		{"shipments", `{"items":[{"line":1,"quantity":-1}]}`, "items[0].quantity"},
		{"shipments", `{"items":[{"line":1,"quantity":2},{"line":1,"quantity":2}]}`, "items[1].quantity"},
		{"shipments", `{"items":[{"line":1,"quantity":1}]}`, "APPROVED"},
		{"shipment", ``, "SHIPPED"},
		{"shipments", `{"items":[{"line":1,"quantity":1}]}`, "items[0].quantity"},
		{"shipments", `{}`, "INVALID_STATE"},
		{"payment", ``, "SHIPPED"},
		{"payments", `{"amount":1}`, "amount"},
		{"refunds", `{"amount":"9.01"}`, "amount"},
		{"refunds", `{"amount":9}`, "SHIPPED"},
	} {
		next, err := post(order, step[0], step[1])
		got := outcome(err)
		if err == nil {
			order, got = next, string(next.Status)
		}
		if got != step[2] {
			t.Fatalf("%v gave %s: %v", step, got, err)
		}
	}
	got := fmt.Sprint(order.Total, " ", order.RefundedTotal, " ", order.Payments[1].Amount, " ", order.Shipments[1].Items)
	if got != "10.00 10.00 6.00 [{1 2}]" || order.PaidAt != now || order.ShippedAt != now {
		t.Errorf("got %+v", order)
	}
}

func TestWhatWasReadCanBeSentBackAfterAnyRequests(t *testing.T) {
	requests := rapid.SampledFrom([][2]string{
		{"approval"}, {"payment"}, {"shipment"}, {"delivery"}, {"cancellation"},
		{"payments", `{"amount":1}`}, {"payments", `{"amount":2,"at":"2021-01-09"}`},
		{"shipments", `{"carrier":"DHL"}`}, {"shipments", `{"items":[{"line":1,"quantity":1}]}`},
		{"refunds", `{"amount":1,"items":[{"line":1,"quantity":1}]}`}, {"refunds", `{"amount":2}`},
	})
	rapid.Check(t, func(t *rapid.T) {
		const layout = `{"status":%q,"currency":"EUR","items":[{"name":"A","quantity":%d,"unitPrice":%s,"taxRate":"0.10"}]}`
		order := mustCreate(t, fmt.Sprintf(layout,
			rapid.SampledFrom(contract.Statuses).Draw(t, "status"), rapid.SampledFrom([]int{2, -2}).Draw(t, "quantity"),
			rapid.SampledFrom([]string{"1.5", "0", "-1.5"}).Draw(t, "price")))
		for _, request := range rapid.SliceOfN(requests, 5, 20).Draw(t, "requests") {
			if next, err := post(order, request[0], request[1]); err == nil {
				order = next
			}
			read := marshal(t, order)
			check := func(got contract.Order, err error) {
				if err != nil || string(marshal(t, got)) != string(read) {
					t.Fatalf("%s came back as %s, %v", read, marshal(t, got), err)
				}
			}
			check(create(read))
			check(Replace(order, read))
			check(Patch(order, read))
		}
	})
}

func TestAnOrderCreatedAsPaidStaysPaid(t *testing.T) {
	order := mustPost(t, mustCreate(t, `{"status":"PAID",`+oneItem+`}`), "shipment", "")
	if _, err := post(order, "payment", ""); outcome(err) != "INVALID_STATE" {
		t.Errorf("a second payment gave %v", err)
	}
	mustPost(t, order, "refunds", `{"amount":3}`)
}

func TestAnEditKeepsEntriesAndWhatTheyRestOn(t *testing.T) {
	const item = `"currency":"GBP","items":[{"sku":"A","quantity":2,"unitPrice":1.5,"tax":1,"metadata":{"a":"b"}}]`
	current := mustCreate(t, `{`+item+`,"taxIncluded":true,"charges":[{"type":"FEE","amount":1}],"payments":[{"amount":1}]}`)
	next, err := Replace(current, []byte(`{"total":"9",`+oneItem+`}`))
	if err != nil || string(marshal(t, next)) != string(marshal(t, current)) {
		t.Errorf("a PUT without the new fields gave %+v, %v", next, err)
	}
	for members, want := range map[string]string{
		`"payments":[]`: "payments", `"payments":[{"amount":2}]`: "payments", `"refunds":[{"amount":1}]`: "refunds", `"refunds":[]`: "ok",
		`"charges":[]`: "INVALID_STATE", `"taxIncluded":false`: "INVALID_STATE",
	} {
		for _, edit := range []func(contract.Order, []byte) (contract.Order, error){Replace, Patch} {
			if _, err := edit(current, []byte("{"+item+","+members+"}")); outcome(err) != want {
				t.Errorf("%s gave %v, want %s", members, err, want)
			}
		}
	}
}

func TestAnOrderThatACreateWouldNowRefuseStaysEditable(t *testing.T) {
	current := existing(t, `"note":"n"`)
	current.Note, current.Items[0].Name, current.Metadata = "a\x00", "b\x00", map[string]string{"k": "c\x00"}
	current.PaidAt, current.CreatedAt = contract.NewTime(now.AddDate(-9, 0, 0)), contract.NewTime(now.AddDate(9, 0, 0))
	read := marshal(t, current)
	if next, err := Replace(current, read); err != nil || string(marshal(t, next)) != string(read) {
		t.Errorf("a PUT gave %+v, %v", next, err)
	}
	for patch, want := range map[string]string{`{"currency":"EUR"}`: "ok", `{"note":"b\u0000"}`: "note", `{"email":"a\u0000"}`: "email"} {
		if _, err := Patch(current, []byte(patch)); outcome(err) != want {
			t.Errorf("%s gave %v", patch, err)
		}
	}
	paid := mustPost(t, mustPost(t, current, "payment", ""), "refunds", `{"amount":3}`)
	if paid.PaidAt != current.PaidAt || paid.Status != contract.StatusPaid || paid.Payments != nil {
		t.Errorf("paying gave %+v", paid)
	}
}

func TestAnOrderWithFullListsCanStillBeSettled(t *testing.T) {
	longest := `"` + strings.Repeat(`\u0001`, 255) + `"`
	item := fmt.Sprintf(`{"sku":"A","quantity":%d,"unitPrice":1}`, schema.MaxInteger)
	for name, body := range map[string]string{
		"by count": `{"status":"APPROVED",` + oneItem + `,"payments":[` + strings.Repeat(`{"amount":0.001},`, 990) + `{"amount":0.001}]}`,
		"by bytes": `{"status":"APPROVED","currency":"EUR","items":[` + strings.Repeat(item+",", contract.MaxOrderItems-1) + item + `]}`,
	} {
		order, texts := mustCreate(t, body), `"method":`+longest+`,"reference":`+longest
		for {
			next, err := post(order, "payments", `{"amount":0.001,`+texts+`}`)
			if contract.HasCode(err, contract.CodePayloadTooLarge) {
				break
			} else if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			order = next
		}
		order = mustPost(t, order, "payment", "")
		order = mustPost(t, order, "shipments", `{"carrier":`+longest+`,"trackingNumber":`+longest+`}`)
		order = mustPost(t, order, "refunds", fmt.Sprintf(`{"amount":%q,"reason":"%s"}`, order.Total, strings.Repeat(`\u0001`, 1000)))
		entries := contract.Order{Payments: order.Payments, Shipments: order.Shipments, Refunds: order.Refunds}
		size := len(codec.Encode(&entries, codec.Header{}).AppendJSON(nil))
		if size > contract.MaxEntryBytes || len(order.Payments) > 1000 {
			t.Errorf("%s: %d bytes, %d payments", name, size, len(order.Payments))
		}
		mustCreate(t, string(marshal(t, order)))
	}
}
