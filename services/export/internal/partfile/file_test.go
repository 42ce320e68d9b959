package partfile

import (
	"bytes"
	"io"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/internal/order/ordertest"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

var tableReaders = map[contract.ExportFormat]func(rapid.TB, []byte) []contract.Order{
	contract.FormatCSV: ordertest.ReadCSV, contract.FormatParquet: ordertest.ReadParquet,
}

func newTable(format contract.ExportFormat) *File {
	request := contract.ExportRequest{Format: format, Compression: contract.CompressionNone, EscapeFormulas: new(false)}
	return New(request, contract.PartOrders, 1<<30)
}

func encode(order contract.Order) codec.Version {
	return codec.Encode(&order, codec.Header{Tenant: "shop"})
}

func finish(t rapid.TB, file *File) []byte {
	t.Helper()
	reader, err := file.Finish()
	if err != nil {
		t.Fatal(err)
	}
	data, err := io.ReadAll(reader)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestEveryFieldComesBackFromATable(t *testing.T) {
	for format, read := range tableReaders {
		t.Run(string(format), rapid.MakeCheck(func(t *rapid.T) {
			orders := rapid.SliceOfN(rapid.Custom(ordertest.Draw), 1, 3).Draw(t, "orders")
			orders[0].Note += rapid.SampledFrom([]string{"", "\r", "\r\n", "\n\r", "a\r\n\r\nb"}).Draw(t, "line breaks")
			file := newTable(format)
			defer file.Recycle()
			for _, order := range orders {
				file.Add(encode(order), 0)
			}
			data := finish(t, file)
			got := read(t, data)
			if len(got) != len(orders) {
				t.Fatalf("got %d orders of %d", len(got), len(orders))
			}
			for i := range orders {
				if got, want := ordertest.AsInTables(got[i]), ordertest.AsInTables(orders[i]); !reflect.DeepEqual(got, want) {
					t.Fatalf("got  %+v\nwant %+v", got, want)
				}
			}
		}))
	}
}

func TestATableFailsOnAStoredFieldThatItHasNoColumnFor(t *testing.T) {
	order := contract.Order{ID: "ord_1", Version: 1, Items: []contract.Item{{SKU: "A", Name: "B", Quantity: 1, UnitPrice: "1"}}}
	later := codec.Version(bytes.Replace(encode(order), []byte("name\x00"), []byte("tint\x00"), 1))
	for format := range tableReaders {
		file := newTable(format)
		file.Add(later, 0)
		file.Add(encode(order), 0)
		if _, err := file.Finish(); !contract.HasCode(err, contract.CodeInvalidState) || !strings.Contains(err.Error(), "items[0].tint") {
			t.Errorf("%s ended with %v", format, err)
		}
	}
}
