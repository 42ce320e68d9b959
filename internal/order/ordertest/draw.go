// Package ordertest fills orders for property tests and reads them back from tables. It walks package schema, so every
// test that uses it covers a new field at once.
package ordertest

import (
	"cmp"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/internal/order/money"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

// currencyDecimals is right for every currency that Draw picks.
const currencyDecimals = 2

var (
	awkward = rapid.SampledFrom([]rune("aaaaaaaa \"\\/,;=\x00\x1f\x7f\b\n<&\u0085\u00a0\u2027\u2028\u2029€🎁"))
	anyText = rapid.OneOf(rapid.StringN(1, 30, -1), rapid.StringOfN(awkward, 1, 40, -1))
	anyKey  = anyText.Filter(func(key string) bool { return !strings.Contains(key, "\x00") })
	// anyTime is after the zero time and before the year 10000.
	anyTime = rapid.Map(rapid.Int64Range(time.Time{}.UnixMilli()+1, 253402300799999), time.UnixMilli)
)

// Draw makes a live order in which any field may be set. Each value is valid, but they need not agree with each other.
func Draw(t *rapid.T) contract.Order {
	var order contract.Order
	fill(t, schema.Of(&order))
	for i := range order.Items {
		if order.Items[i].Name == "" {
			order.Items[i].SKU = cmp.Or(order.Items[i].SKU, "A")
		}
	}
	order.ID, order.Version, order.Deleted = "ord_1", rapid.Int64Min(1).Draw(t, "version"), false
	return order
}

func fill(t *rapid.T, record schema.Record) {
	for _, field := range record.Type().Fields {
		if field.Required || rapid.IntRange(0, 3).Draw(t, "has "+field.Name) > 0 {
			fillField(t, field, record)
		}
	}
}

func fillField(t *rapid.T, field *schema.Field, record schema.Record) {
	most := func(limit int64) int { return int(min(limit, cmp.Or(field.Max, limit))) }
	//exhaustive:enforce
	switch field.Kind {
	case schema.Text:
		text := []rune(anyText.Draw(t, field.Name))
		*field.Text(record) = string(text[:most(int64(len(text)))])
	case schema.Choice:
		*field.Text(record) = rapid.SampledFrom(field.Choices).Draw(t, field.Name)
	case schema.Currency:
		*field.Text(record) = rapid.SampledFrom([]string{"EUR", "GBP", "USD"}).Draw(t, field.Name)
	case schema.Date:
		*field.Text(record) = anyTime.Draw(t, field.Name).UTC().Format(time.DateOnly)
	case schema.Money:
		amount := rapid.StringMatching(`-?[1-9][0-9]{0,12}\.[0-9]{0,6}`).Draw(t, field.Name)
		*field.Money(record) = money.Format(contract.Money(amount), currencyDecimals)
	case schema.Time:
		*field.Time(record) = contract.NewTime(anyTime.Draw(t, field.Name))
	case schema.Integer:
		*field.Integer(record) = cmp.Or(rapid.Int64Range(-field.Max, field.Max).Draw(t, field.Name), 1)
	case schema.Boolean:
		*field.Boolean(record) = true
	case schema.Map:
		*field.Map(record) = rapid.MapOfN(anyKey, rapid.OneOf(rapid.Just(""), anyText), 1, most(4)).Draw(t, field.Name)
	case schema.Object:
		fill(t, field.Object(record))
	case schema.List:
		// Past ten elements, BSON's names for them get longer.
		field.Resize(record, rapid.IntRange(1, most(12)).Draw(t, field.Name))
		for i := range field.Len(record) {
			fill(t, field.Element(record, i))
		}
	}
}

// Decode is the version's order. It marks the test as failed if there is none, and is safe in any goroutine.
func Decode(t testing.TB, version codec.Version) contract.Order {
	t.Helper()
	order, err := version.Order()
	if err != nil {
		t.Error(err)
	}
	return order
}
