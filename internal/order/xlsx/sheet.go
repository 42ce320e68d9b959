package xlsx

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

const (
	// MaxRows is how many rows a sheet holds, with its header.
	MaxRows = 1 << 20
	// maxWidth, in characters, shows any amount in full and keeps a long note from filling the screen.
	maxWidth = 42
	// widthMargin leaves room for the header's filter button.
	widthMargin = 3
)

// Sheet is a table under a header that stays in view and has filter buttons. A row's cells are set from left to right,
// and those that are left out are empty.
type Sheet struct {
	book     *Workbook
	name     string
	columns  []column
	rows     body
	rowCount int
	// rowName is the number of the row that is being written.
	rowName []byte
}

type column struct {
	letters string
	width   int
}

// AddSheet adds a sheet with its header. The names must be plain words.
func (w *Workbook) AddSheet(name string, header []string) *Sheet {
	sheet := &Sheet{book: w, name: name, columns: make([]column, len(header))}
	w.sheets = append(w.sheets, sheet)
	sheet.openRow()
	for i, title := range header {
		sheet.columns[i].letters = columnLetters(i)
		sheet.inlineText(i, title, headerStyle)
	}
	return sheet
}

func columnLetters(index int) string {
	last := string(rune('A' + index%26))
	if index < 26 {
		return last
	}
	return columnLetters(index/26-1) + last
}

// NextRow starts a row.
func (s *Sheet) NextRow() error {
	if s.rowCount == MaxRows {
		return LimitError("would have more than 1,048,576 rows")
	}
	s.rows.block = append(s.rows.block, "</row>"...)
	s.openRow()
	return cmp.Or(s.rows.flushIfFull(), s.book.shared.flushIfFull())
}

func (s *Sheet) openRow() {
	s.rowCount++
	s.rowName = strconv.AppendInt(s.rowName[:0], int64(s.rowCount), 10)
	s.rows.block = append(s.rows.block, `<row r="`...)
	s.rows.block = append(s.rows.block, s.rowName...)
	s.rows.block = append(s.rows.block, `">`...)
}

func (s *Sheet) lastColumn() string { return s.columns[len(s.columns)-1].letters }

func (s *Sheet) area() string { return fmt.Sprintf("A1:%s%d", s.lastColumn(), s.rowCount) }

// start is the XML before the rows.
func (s *Sheet) start() string {
	var widths strings.Builder
	for i, column := range s.columns {
		fmt.Fprintf(&widths, `<col min="%d" max="%[1]d" width="%d" customWidth="1"/>`, i+1, min(column.width, maxWidth)+widthMargin)
	}
	return `<worksheet xmlns="` + mainSpace + `"><dimension ref="` + s.area() + `"/><sheetViews><sheetView workbookViewId="0">` +
		`<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>` +
		`<cols>` + widths.String() + `</cols><sheetData>`
}

// end is the XML after the last cell.
func (s *Sheet) end() string {
	return `</row></sheetData><autoFilter ref="` + s.area() + `"/></worksheet>`
}
