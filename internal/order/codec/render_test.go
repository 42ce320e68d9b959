package codec

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"go.mongodb.org/mongo-driver/v2/bson"
	"pgregory.net/rapid"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

func anyOrder(t *rapid.T) contract.Order {
	awkward := rapid.SampledFrom([]rune("aaaaaaaa \"\\/\x00\x1f\x7f\b\n<&\u0085\u00a0\u2027\u2028\u2029€🎁"))
	text := rapid.OneOf(rapid.Just(""), rapid.String(), rapid.StringOf(awkward))
	order := contract.Order{
		ID: "ord_1", Version: rapid.Int64Min(1).Draw(t, "version"), Deleted: rapid.Bool().Draw(t, "deleted"),
		Status: contract.Status(text.Draw(t, "status")), Total: contract.Money(text.Draw(t, "total")),
	}
	for _, field := range []*string{&order.ExternalID, &order.CustomerID, &order.Currency, &order.DeliveryDate, &order.Note} {
		*field = text.Draw(t, "text")
	}
	for _, name := range contract.AddressFields {
		*order.ShippingAddress.Field(name) = text.Draw(t, name)
	}
	for range rapid.IntRange(0, 12).Draw(t, "items") {
		order.Items = append(order.Items, contract.Item{SKU: "s" + text.Draw(t, "sku"), Name: text.Draw(t, "name"), Quantity: rapid.Int64().Draw(t, "quantity"), UnitPrice: "1.5"})
	}
	if rapid.Bool().Draw(t, "has metadata") {
		order.Metadata = rapid.MapOfN(text.Filter(func(key string) bool { return !strings.Contains(key, "\x00") }), text, 1, 4).Draw(t, "metadata")
	}
	for _, name := range contract.OrderFields {
		if field := order.TimeField(name); field != nil {
			*field = contract.NewTime(time.UnixMilli(rapid.Int64Range(time.Time{}.UnixMilli(), 253402300799999).Draw(t, name)))
		}
	}
	return order
}

func checkRendering(t rapid.TB, order contract.Order) {
	var reference bytes.Buffer
	encoder := json.NewEncoder(&reference)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(order); err != nil {
		t.Fatal(err)
	}
	want := strings.ReplaceAll(strings.TrimSuffix(reference.String(), "\n"), "\u0085", `\u0085`)
	live := Encode(&order, Header{Tenant: "shop", PreviousStatus: contract.StatusPaid, CreateKey: "key"})
	for _, version := range []Version{live, live.Retired(7)} {
		if err := bson.Raw(version).Validate(); err != nil {
			t.Fatal(err)
		}
		for _, buffer := range [][]byte{nil, make([]byte, 0, 2*len(want))} {
			if got := string(version.AppendJSON(buffer)); got != want {
				t.Fatalf("rendered\n%s\nwant\n%s", got, want)
			}
		}
		if content, err := version.Content(); err != nil || content != contract.ContentDigest([]byte(want)) {
			t.Fatalf("the content digest is %s, %v", content, err)
		}
		if got := version.Order(); !reflect.DeepEqual(got, order) {
			t.Fatalf("decoded\n%+v\nwant\n%+v", got, order)
		}
	}
}

func TestTheRendererEqualsEncodingJSONAndDecodingUndoesEncoding(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { checkRendering(t, anyOrder(t)) })
}

func FuzzRender(f *testing.F) {
	f.Add("a plain start, then \u2028 and \"", "k\u0085")
	f.Fuzz(func(t *testing.T, text, key string) {
		if utf8.ValidString(text) && utf8.ValidString(key) && !strings.Contains(key, "\x00") {
			checkRendering(t, contract.Order{ID: "ord_1", Version: 1, Note: text, Metadata: map[string]string{key: text}})
		}
	})
}
