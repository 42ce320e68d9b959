package codec

import (
	"fmt"
	"strings"
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

func stored(t *testing.T, members string) Version {
	t.Helper()
	var raw bson.Raw
	if err := bson.UnmarshalExtJSON([]byte(`{"_id":"shop/ord_1","version":1,`+members+`}`), false, &raw); err != nil {
		t.Fatal(err)
	}
	return Version(raw)
}

func TestDecodingRefusesWhatItWouldLose(t *testing.T) {
	for members, path := range map[string]string{
		`"later":"x"`:  "later",
		`"later":1.5`:  "later",
		`"later":null`: "later",
		`"later":{"$date":"2027-01-01T00:00:00Z"}`:      "later",
		`"items":[{"sku":"A"},{"sku":"B","later":"x"}]`: "items[1].later",
		`"shippingAddress":{"later":[{}]}`:              "shippingAddress.later",
		`"metadata":{"a":"x","b":{"c":"d"}}`:            "metadata.b",
		`"items":["A"]`:                                 "items[0]",
		`"items":[{"sku":"A"},null]`:                    "items[1]",
		`"items":[{"quantity":"1"}]`:                    "items[0].quantity",
		`"note":5`:                                      "note",
		`"paidAt":5`:                                    "paidAt",
		`"id":"ord_2"`:                                  "id",
	} {
		_, err := stored(t, members).Order()
		want := fmt.Sprintf("ord_1 has a stored field %q", path)
		if !contract.HasCode(err, contract.CodeInvalidState) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", members, err)
		}
	}
}

func TestDecodingTakesFieldsInAnyOrderAndNarrowIntegers(t *testing.T) {
	order, err := stored(t, `"note":"n","items":[{"quantity":2,"sku":"A"}],"externalId":"e"`).Order()
	if err != nil || order.Note != "n" || order.ExternalID != "e" || order.Items[0].Quantity != 2 || order.Items[0].SKU != "A" {
		t.Errorf("got %+v, %v", order, err)
	}
}
