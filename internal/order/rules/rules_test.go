package rules

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/orderfeed/orderfeed/internal/api/input"
	"github.com/orderfeed/orderfeed/internal/order/ordertest"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

const oneItem = `"currency":"GBP","items":[{"sku":"A","quantity":2,"unitPrice":1.5}]`

var now = contract.NewTime(time.Date(2021, 1, 9, 12, 0, 0, 0, time.UTC))

func draft(members string) (contract.Order, error) {
	return Draft(input.NewBody([]byte("{" + members + "}")))
}

// existing is version 3 of an order with one item and the members.
func existing(t *testing.T, members string) contract.Order {
	t.Helper()
	order, err := draft(oneItem + "," + members)
	if err != nil {
		t.Fatal(err)
	}
	order.ID, order.Version, order.CreatedAt = "ord_1", 3, now
	return order
}

// outcome is "ok", the faulty fields, or else the error's code.
func outcome(err error) string {
	refusal, refused := errors.AsType[*contract.Error](err)
	if !refused {
		return "ok"
	}
	if len(refusal.Details) == 0 {
		return string(refusal.Code)
	}
	var fields []string
	for _, detail := range refusal.Details {
		fields = append(fields, detail.Field)
	}
	return strings.Join(fields, " ")
}

// readable draws an order in which each single value is valid input.
func readable(t *rapid.T) contract.Order {
	order := ordertest.Draw(t)
	schema.Of(&order).Walk(func(field *schema.Field, record schema.Record) {
		if field.Kind == schema.Text {
			*field.Text(record) = strings.ReplaceAll(*field.Text(record), "\x00", "0")
		}
		if field.Kind == schema.Map {
			for key, text := range *field.Map(record) {
				(*field.Map(record))[key] = strings.ReplaceAll(text, "\x00", "0")
			}
		}
	})
	return order
}

func marshal(t rapid.TB, order contract.Order) []byte {
	body, err := json.Marshal(order)
	if err != nil {
		t.Fatal(err)
	}
	return body
}

func TestEveryFieldThatACallerSetsIsReadAsItWasWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := readable(t)
		var got contract.Order
		r := reader{Body: input.NewBody(marshal(t, want))}
		r.merge(&got)
		formatAmounts(schema.Of(&got), got.Currency)
		got.ID, got.Version, got.UpdatedAt, got.ErasedAt = want.ID, want.Version, want.UpdatedAt, want.ErasedAt
		if err := r.Err(); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got  %+v\nwant %+v\nerror %v", got, want, err)
		}
	})
}

func TestNullInAPatchUnsetsOnlyThatField(t *testing.T) {
	optional := schema.Order.Where(func(field *schema.Field) bool { return field.SetBy == schema.ByCaller && !field.Required })
	rapid.Check(t, func(t *rapid.T) {
		current := ordertest.Draw(t)
		current.CreatedAt = contract.NewTime(time.Time{}.AddDate(0, 0, 1))
		current.Status, current.Payments, current.Shipments, current.Refunds = contract.StatusPending, nil, nil, nil
		for i := range current.Items {
			current.Items[i].Discount = contract.Money(strings.TrimPrefix(string(current.Items[i].Discount), "-"))
		}
		for i := range current.Charges {
			current.Charges[i].Amount = contract.Money(strings.TrimPrefix(string(current.Charges[i].Amount), "-"))
		}
		unset := rapid.SampledFrom(optional).Draw(t, "field")
		next, err := Patch(current, fmt.Appendf(nil, `{%q:null}`, unset.Name))
		if err != nil || unset.IsSet(schema.Of(&next)) {
			t.Fatalf("%s is still set, with the error %v", unset.Name, err)
		}
		for _, field := range schema.Order.Fields {
			if field != unset && field.SetBy != schema.ByServer && !field.Equal(schema.Of(&next), schema.Of(&current)) {
				t.Fatalf("unsetting %s changed %s", unset.Name, field.Name)
			}
		}
	})
}

func TestADraftNamesEveryFault(t *testing.T) {
	long := func(n int) string { return `"` + strings.Repeat("é", n) + `"` }
	huge := `{"sku":"A","quantity":1,"unitPrice":"` + strings.Repeat("9", 32) + `"}`
	for members, want := range map[string]string{
		``:                                "currency items",
		`"currency":"XXX","items":[{},5]`: "currency items[0].sku items[0].quantity items[0].unitPrice items[1]",
		`"currency":"GBP","items":[` + huge + `,` + huge + `]`:                          "items",
		oneItem + `,"externalId":` + long(255):                                          "ok",
		oneItem + `,"externalId":` + long(256):                                          "externalId",
		oneItem + `,"shippingAddress":{"city":` + long(1001) + `,"town":"x"}`:           "shippingAddress.city shippingAddress.town",
		oneItem + `,"metadata":{"a":1,"":"x"}`:                                          "metadata.a metadata.",
		oneItem + `,"status":"LOST","paidAt":"2021-01-01T10:00","deliveryDate":"9 Jan"`: "status paidAt deliveryDate",
		oneItem + `,"id":"1001"`:                                                        "id",
		oneItem + `,"id":"ord_1","version":7,"updatedAt":"2020-01-01"`:                  "ok",
		oneItem + `,"createdAt":"0001-01-01T00:00:00Z"`:                                 "createdAt",
		oneItem + `,"note":"\u0000","metadata":{"a":"\u0000"}`:                          "note metadata.a",
		`"currency":"XDR","items":[{"name":"A","quantity":1,"unitPrice":1}]`:            "ok",
		oneItem + `,"charges":[{"type":"TIP"}]`:                                         "charges[0].type charges[0].amount",
		oneItem + `,"deleted":false`:                                                    "deleted",
		oneItem + `,`:                                                                   "MALFORMED_REQUEST",
	} {
		if _, err := draft(members); outcome(err) != want {
			t.Errorf("%.200s gave %v, want %s", members, err, want)
		}
	}
}

func TestADeliveryDateIsAtMostADayBeforeTheCreation(t *testing.T) {
	for date, want := range map[string]string{"2021-01-08": "ok", "2021-01-07": "deliveryDate"} {
		if _, err := Dated(contract.Order{DeliveryDate: date}, now); outcome(err) != want {
			t.Errorf("%s gave %v", date, err)
		}
	}
}

func TestAPatchMergesAndLeavesTheCurrentOrderAlone(t *testing.T) {
	const members = `"metadata":{"a":"1","b":"2"},"shippingAddress":{"name":"Ann","city":"York"}`
	current := existing(t, members)
	next, err := Patch(current, []byte(`{"currency":"kwd","metadata":{"a":null,"c":""},"shippingAddress":{"city":"Leeds"}}`))
	if err != nil || next.Items[0].UnitPrice != "1.500" || next.Total != "3.000" {
		t.Errorf("got %+v, %v", next, err)
	}
	if fmt.Sprint(next.Metadata) != "map[b:2 c:]" || next.ShippingAddress != (contract.Address{Name: "Ann", City: "Leeds"}) {
		t.Errorf("got %+v", next)
	}
	if !reflect.DeepEqual(current, existing(t, members)) {
		t.Errorf("the current order became %+v", current)
	}
}

func TestAPutReplacesOnlyWhatACallerMayChange(t *testing.T) {
	current := existing(t, `"status":"PAID","paidAt":"2021-01-09","note":"n"`)
	want := current
	want.Note = ""
	if got, err := Replace(current, []byte("{"+oneItem+"}")); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestAnEditCannotChangeWhatIsFixed(t *testing.T) {
	current := existing(t, `"status":"PAID","paidAt":"2021-01-09"`)
	for patch, want := range map[string]string{
		`{"version":3,"status":"paid","paidAt":"2021-01-09T01:00+01"}`: "ok",
		`{` + oneItem + `}`: "ok",
		`{"version":2}`:     "VERSION_MISMATCH",
		`{"paidAt":null,"createdAt":"2020-01-01","status":"SHIPPED"}`: "status createdAt paidAt",
		`{"currency":"EUR"}`: "INVALID_STATE",
		`{"items":[{"sku":"B","quantity":2,"unitPrice":1.5}]}`: "INVALID_STATE",
	} {
		if _, err := Patch(current, []byte(patch)); outcome(err) != want {
			t.Errorf("%s gave %v, want %s", patch, err, want)
		}
	}
}

func TestADeletionHonoursTheVersionInItsBody(t *testing.T) {
	for body, want := range map[string]string{``: "ok", `{"version":3}`: "ok", `{"version":2}`: "VERSION_MISMATCH"} {
		if err := CheckDeletion(existing(t, `"note":"n"`), []byte(body)); outcome(err) != want {
			t.Errorf("%q gave %v", body, err)
		}
	}
}

func TestEachStepLeadsOnlyFromItsStatusesAndSetsItsTime(t *testing.T) {
	want := []string{
		"approval PENDING APPROVED approvedAt",
		"payment PENDING PAID paidAt", "payment APPROVED PAID paidAt",
		"payment SHIPPED SHIPPED paidAt", "payment DELIVERED DELIVERED paidAt",
		"shipment APPROVED SHIPPED shippedAt", "shipment PAID SHIPPED shippedAt",
		"delivery SHIPPED DELIVERED deliveredAt",
		"cancellation PENDING CANCELLED cancelledAt", "cancellation APPROVED CANCELLED cancelledAt",
		"cancellation PAID CANCELLED cancelledAt",
	}
	var got []string
	for _, step := range Steps {
		for _, from := range contract.Statuses {
			next, err := step.Take(contract.Order{Status: from}, nil, now)
			if err != nil {
				continue
			}
			set := schema.Order.Where(func(field *schema.Field) bool { return field.Kind == schema.Time && field.IsSet(schema.Of(&next)) })
			got = append(got, fmt.Sprint(step.Name, " ", from, " ", next.Status, " ", strings.Join(schema.Names(set), ",")))
			if _, err := step.Take(next, nil, now); err == nil {
				t.Errorf("the %s of a %s order can be repeated", step.Name, from)
			}
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("the possible steps are\n%s", strings.Join(got, "\n"))
	}
}

func TestAStepMergesMetadataAndTakesNullAsNone(t *testing.T) {
	for body, want := range map[string]string{`{"metadata":null}`: "map[a:1]", `{"metadata":{"b":"2"}}`: "map[a:1 b:2]"} {
		next, err := Steps[0].Take(existing(t, `"metadata":{"a":"1"}`), []byte(body), now)
		if err != nil || fmt.Sprint(next.Metadata) != want {
			t.Errorf("%s gave %v, %v", body, next.Metadata, err)
		}
	}
}
