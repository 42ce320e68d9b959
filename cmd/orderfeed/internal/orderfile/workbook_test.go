package orderfile

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/orderfile/mapping"
	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/orderfile/sheet"
)

// salesWorkbook has the rows of sales on its second sheet, with numbers and dates stored as such.
func salesWorkbook(t *testing.T, from1904 bool, change func(*excelize.File)) string {
	t.Helper()
	book := excelize.NewFile()
	must(t, book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &from1904}))
	must(t, book.SetCellValue("Sheet1", "A1", "Read me first"))
	_, err := book.NewSheet("Sales")
	must(t, err)
	at := func(day, hour, minute int) time.Time { return time.Date(2019, 1, day, hour, minute, 0, 0, time.UTC) }
	for i, row := range [][]any{
		{"Invoice", "Date", "SKU", "Product", "Qty", "Price", "Postage"},
		{"007", at(3, 10, 16), 42, "Café cup", "6", 2.55},
		{"008", at(25, 0, 0), "B1", "Mug", -1.0, "1234,5", 0},
		{"007", at(3, 10, 15), "A2", "Lamp", 1, nil, 4.9},
	} {
		must(t, book.SetSheetRow("Sales", fmt.Sprint("B", i+3), &row))
	}
	must(t, book.SetCellDefault("Sales", "G6", "731.93999999999994"))
	padded, err := book.NewStyle(&excelize.Style{CustomNumFmt: new("0000")})
	must(t, err)
	must(t, book.SetCellStyle("Sales", "D4", "D4", padded))
	change(book)
	file, err := book.WriteToBuffer()
	must(t, err)
	return file.String()
}

func TestAWorkbookGivesWhatItsCSVGives(t *testing.T) {
	for _, from1904 := range []bool{false, true} {
		same(t, "the workbook", read(t, salesMapping, salesWorkbook(t, from1904, func(*excelize.File) {})), salesOrders)
	}
	book := salesWorkbook(t, false, func(book *excelize.File) {
		must(t, book.SetCellValue("Sales", "G5", 1.234))
		must(t, book.SetCellFormula("Sales", "H4", "1+1"))
	})
	contains(t, read(t, salesMapping, book), `"unitPrice":"1.234"`, `0, sheet "Sales", rows 4, 6 (order 007): row 4, column "Postage"`)
	_, columns, err := readFiles(t, salesMapping, book)
	must(t, err)
	same(t, "skipped sheets", fmt.Sprint(columns.SkippedSheets), "[Sheet1]")
	contains(t, read(t, salesMapping.With(mapping.Mapping{Sheet: "Sale"}), book), "Sheet1, Sales")
	contains(t, read(t, mapping.Mapping{}, book), `sheet "Sales"`, "--map externalId=Invoice")
	contains(t, read(t, salesMapping, book[:len(book)/2]), "may be truncated")
}

func TestAMergedCellCountsForEachOfItsRowsButAnItemsAmountOnlyOnce(t *testing.T) {
	book := excelize.NewFile()
	for i, row := range [][]any{
		{"externalId", "currency", "sku", "quantity", "unitPrice", "itemDiscount"},
		{1, "EUR", "A", 1, 5, 2}, {nil, nil, "B", 2}, {}, {2, nil, "C", 3, 1}, {nil, nil, "D", nil, 1},
	} {
		must(t, book.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &row))
	}
	for _, corners := range [][2]string{{"A5", "A6"}, {"D5", "D6"}, {"A2", "A4"}, {"B2", "B6"}, {"E2", "E3"}, {"F2", "G3"}} {
		must(t, book.MergeCell("Sheet1", corners[0], corners[1]))
	}
	file, err := book.WriteToBuffer()
	must(t, err)
	same(t, "the workbook", read(t, mapping.Mapping{}, file.String()),
		`{"externalId":"1","currency":"EUR","items":[{"sku":"A","quantity":1,"unitPrice":"5","discount":"2"},`+
			`{"sku":"B","quantity":2,"unitPrice":"5"}]}`+"\n"+
			`0, sheet "Sheet1", rows 5, 6 (order 2): row 6, column "quantity": has no number, and each row needs items.quantity`)
}

func TestAWorkbookThatUnpacksTooFarIsRefused(t *testing.T) {
	book := salesWorkbook(t, false, func(*excelize.File) {})
	original, err := zip.NewReader(strings.NewReader(book), int64(len(book)))
	must(t, err)
	withSheet := func(write func(archive *zip.Writer, name string)) string {
		var file bytes.Buffer
		archive := zip.NewWriter(&file)
		for _, entry := range original.File {
			if strings.HasSuffix(entry.Name, "sheet2.xml") {
				write(archive, entry.Name)
			} else {
				must(t, archive.Copy(entry))
			}
		}
		must(t, archive.Close())
		return file.String()
	}
	contains(t, read(t, salesMapping, withSheet(func(archive *zip.Writer, name string) {
		_, err := archive.CreateRaw(&zip.FileHeader{Name: name, UncompressedSize64: sheet.MaxUnpackedBytes})
		must(t, err)
	})), "more than the limit of 1 GiB")
	contains(t, read(t, salesMapping, withSheet(func(archive *zip.Writer, name string) {
		entry, err := archive.Create(name)
		must(t, err)
		_, err = io.WriteString(entry, "<worksheet><sheetData><row><c><v>"+strings.Repeat("1", 2*sheet.MaxRowBytes))
		must(t, err)
	})), "longer than 4 MiB")
}
