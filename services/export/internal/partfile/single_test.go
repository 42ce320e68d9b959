package partfile

import (
	"bytes"
	"crypto/rand"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/orderfeed/orderfeed/internal/order/ordertest"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func singleFile(t *testing.T, request contract.ExportRequest) *File {
	request.SingleFile, request.Compression = true, contract.CompressionNone
	file := New(request, contract.PartOrders, 1)
	t.Cleanup(file.Recycle)
	return file
}

func TestOneFileForASpreadsheetFailsAfterTheLastRowOfASheet(t *testing.T) {
	items := slices.Repeat([]contract.Item{{SKU: "A", Quantity: 1, UnitPrice: "1"}}, 4096)
	// With the header, 256 of these are one row too many.
	version := encode(contract.Order{ID: "ord_1", Version: 1, Items: items})
	for name, test := range map[string]struct {
		request contract.ExportRequest
		fails   bool
	}{
		"a workbook": {contract.ExportRequest{Format: contract.FormatXLSX}, true},
		"CSV":        {contract.ExportRequest{Format: contract.FormatCSV}, true},
		"exact CSV":  {contract.ExportRequest{Format: contract.FormatCSV, EscapeFormulas: new(false)}, false},
	} {
		test.request.Fields = []string{"items"}
		file := singleFile(t, test.request)
		for range 256 {
			if file.Full() {
				t.Fatalf("%s is full after %d orders", name, file.Records)
			}
			file.Add(version, 0)
		}
		if _, err := file.Finish(); contract.HasCode(err, contract.CodeExportTooLarge) != test.fails {
			t.Errorf("%s ended with %v", name, err)
		}
	}
}

func TestASingleFileFailsAtItsSizeAndIsNotCut(t *testing.T) {
	file := singleFile(t, contract.ExportRequest{Format: contract.FormatJSONL})
	file.output.limit = 1000
	file.Add(encode(contract.Order{ID: "ord_1", Version: 1, Note: strings.Repeat("n", 1000)}), 0)
	if _, err := file.Finish(); !contract.HasCode(err, contract.CodeExportTooLarge) {
		t.Errorf("it ended with %v", err)
	}
}

func TestASingleParquetFileLeavesMemoryOneRowGroupAtATime(t *testing.T) {
	file := singleFile(t, contract.ExportRequest{Format: contract.FormatParquet})
	var notes []string
	for range 100 {
		notes = append(notes, strings.Repeat(rand.Text(), 10_000))
		file.Add(encode(contract.Order{ID: "ord_1", Version: 1, Note: notes[len(notes)-1]}), 0)
	}
	data := finish(t, file)
	read, err := parquet.OpenFile(bytes.NewReader(data), int64(len(data)))
	if err != nil || len(read.RowGroups()) != 2 {
		t.Fatalf("want two row groups: %v", err)
	}
	var got []string
	for _, order := range ordertest.ReadParquet(t, data) {
		got = append(got, order.Note)
	}
	if !slices.Equal(got, notes) {
		t.Errorf("the %d notes differ from those written", len(got))
	}
}
