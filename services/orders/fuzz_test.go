package orders

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/orderfeed/orderfeed/internal/api/input"
	"github.com/orderfeed/orderfeed/internal/order/rules"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func FuzzQuery(f *testing.F) {
	f.Add("status=paid,SHIPPED&fromDate=2020-01-01T00:00:00+01:00&toDate=2021-01-01&ids=a,b&sort=-updatedAt&customerId=%C3%A9")
	f.Fuzz(func(t *testing.T, raw string) {
		query := input.NewQuery(raw, listParams)
		selected := readSelection(query)
		if query.Err() != nil {
			return
		}
		// A cursor carries the selection as JSON, and must match its own request afterwards.
		var carried selection
		encoded, _ := json.Marshal(selected)
		err := json.Unmarshal(encoded, &carried)
		if err != nil || carried != selected || !reflect.DeepEqual(carried.query("t"), selected.query("t")) {
			t.Fatalf("%q is %+v, and %+v in a cursor", raw, selected, carried)
		}
	})
}

func FuzzOrderBody(f *testing.F) {
	f.Add([]byte(`{"currency":"gbp","items":[{"sku":"A","quantity":2,"unitPrice":2.5}],` +
		`"metadata":{"a":"b"},"shippingAddress":{"city":"x"},"paidAt":"2020-01-01"}`))
	f.Add([]byte(`{"keys":["a"],"orders":[{"currency":"EUR","items":[null]}]}`))
	f.Fuzz(func(t *testing.T, raw []byte) {
		if b, err := readBatch(raw); err == nil && len(b.entries) == 0 {
			t.Fatalf("%q is a batch of nothing", raw)
		}
		order, err := rules.Draft(input.NewBody(raw))
		if err != nil {
			if !contract.HasCode(err, contract.CodeMalformedRequest) && !contract.HasCode(err, contract.CodeValidationFailed) {
				t.Fatalf("%q gave %v", raw, err)
			}
			return
		}
		written, _ := json.Marshal(order)
		again, err := rules.Draft(input.NewBody(written))
		if rewritten, _ := json.Marshal(again); err != nil || string(rewritten) != string(written) {
			t.Fatalf("%s sent back gave %s, %v", written, rewritten, err)
		}
	})
}
