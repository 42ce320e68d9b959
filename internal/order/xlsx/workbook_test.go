package xlsx

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
	"pgregory.net/rapid"
)

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// rowsOf saves the workbook, and reads its sheet "One" with another library, without the header.
func rowsOf(t rapid.TB, book *Workbook) [][]string {
	t.Helper()
	var saved bytes.Buffer
	must(t, book.Save(&saved))
	file, err := excelize.OpenReader(&saved)
	must(t, err)
	defer file.Close()
	rows, err := file.GetRows("One")
	must(t, err)
	return rows[1:]
}

func TestAnyTextComesBackUnchanged(t *testing.T) {
	piece := rapid.OneOf(rapid.StringN(1, 3, -1), rapid.SampledFrom([]string{
		"_", "_x", "_x0041", "_x0041_", "_x005F_", "x005F_", "\x00", "\x1f", "\uFFFF", "\r", "\n", "\t", " ", "=", "&lt;", "<", "0",
	}))
	rapid.Check(t, func(t *rapid.T) {
		var book Workbook
		defer book.Discard()
		sheet := book.AddSheet("One", []string{"text"})
		var texts []string
		for range 20 {
			texts = append(texts, strings.Join(rapid.SliceOfN(piece, 1, 6).Draw(t, "pieces"), ""))
			must(t, sheet.NextRow())
			must(t, sheet.Text(0, texts[len(texts)-1]))
		}
		rows := rowsOf(t, &book)
		for i, text := range texts {
			if rows[i][0] != text {
				t.Fatalf("%q became %q", text, rows[i][0])
			}
		}
	})
}

func TestACellRefusesWhatItWouldCutOrRound(t *testing.T) {
	var book Workbook
	defer book.Discard()
	sheet := book.AddSheet("One", []string{"value"})
	for number, fits := range map[string]bool{
		"-999999999.999999": true, "1000000000.000001": false, "9007199254740991": false, "123456789012345.00": true,
		"10000000000000000000000.00": true, "0.000001": true, "0": true,
	} {
		if err := sheet.Number(0, number); errors.As(err, new(LimitError)) == fits {
			t.Errorf("%s gave %v", number, err)
		}
	}
	for text, fits := range map[string]bool{
		strings.Repeat("é", 32_767): true, strings.Repeat("a", 32_768): false, strings.Repeat("🎁", 16_384): false,
	} {
		if err := sheet.Text(0, text); errors.As(err, new(LimitError)) == fits {
			t.Errorf("%d bytes of %.1s gave %v", len(text), text, err)
		}
	}
}

func TestASheetRefusesTheRowAfterItsLast(t *testing.T) {
	var book Workbook
	defer book.Discard()
	sheet := book.AddSheet("One", []string{"value"})
	for range 1_048_575 {
		must(t, sheet.NextRow())
	}
	if err := sheet.NextRow(); !errors.As(err, new(LimitError)) {
		t.Errorf("got %v", err)
	}
}

func TestLargeSheetsWaitInFilesThatHaveNoName(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)
	var book Workbook
	defer book.Discard()
	sheet := book.AddSheet("One", []string{"number", "text"})
	text := func(row int) string { return fmt.Sprintf("\x01%0100d", row) }
	const count = 5000
	for row := range count {
		must(t, errors.Join(sheet.NextRow(), sheet.Number(0, strconv.Itoa(row)+".50"), sheet.Text(1, text(row))))
	}
	if names, _ := os.ReadDir(folder); len(names) > 0 || book.Size() == 0 {
		t.Errorf("%d bytes are on disk, in %v", book.Size(), names)
	}
	rows := rowsOf(t, &book)
	for row := range count {
		if rows[row][0] != strconv.Itoa(row)+".50" || rows[row][1] != text(row) {
			t.Fatalf("row %d is %q", row, rows[row])
		}
	}
}

func TestATimeIsShownWithItsMilliseconds(t *testing.T) {
	var book Workbook
	defer book.Discard()
	sheet := book.AddSheet("One", []string{"time"})
	must(t, sheet.NextRow())
	sheet.Time(0, time.Date(2024, time.December, 31, 23, 59, 59, 0, time.UTC))
	if shown := rowsOf(t, &book)[0][0]; shown != "2024-12-31 23:59:59.000" {
		t.Errorf("it is shown as %s", shown)
	}
}
