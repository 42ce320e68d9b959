package partfile

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/orderfeed/orderfeed/internal/order/sample"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// Spark and Delta Lake skip each page whose bounds rule out a filter's value, so wrong bounds lose rows.
func TestEveryParquetValueLiesWithinTheBoundsOfItsPage(t *testing.T) {
	file := newTable(contract.FormatParquet)
	for batch := range sample.Batches(1, 3000) {
		for i, order := range batch {
			order.ID, order.Version, order.Total = "ord_1", 1, contract.Money(fmt.Sprint(i-500))
			if i%50 == 0 {
				long := strings.Repeat("é🎁", 3000) + fmt.Sprint(i)
				order.Note, order.Items[0].Name, order.Metadata["long"] = long, long, long
			}
			file.Add(encode(order), 0)
		}
	}
	data := finish(t, file)
	read, err := parquet.OpenFile(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	for i, chunk := range read.RowGroups()[0].ColumnChunks() {
		index, err := chunk.ColumnIndex()
		if err != nil {
			t.Fatal(err)
		}
		pages, compare := chunk.Pages(), chunk.Type().Compare
		for number := range index.NumPages() {
			page, err := pages.ReadPage()
			if err != nil {
				t.Fatal(err)
			}
			least, most, hasValues := page.Bounds()
			if hasValues && (compare(least, index.MinValue(number)) < 0 || compare(most, index.MaxValue(number)) > 0) {
				t.Errorf("page %d of %v has values outside its bounds", number, read.Schema().Columns()[i])
			}
		}
	}
}
