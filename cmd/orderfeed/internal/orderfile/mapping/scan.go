package mapping

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/orderfile/cell"
	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/orderfile/sheet"
	"github.com/orderfeed/orderfeed/internal/api/input"
	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

// Scanner is the first pass over a table. It packs the cells that are needed, and finds the values that need a flag.
//
// A packed row is its number, and then the index of a binding and its text for each cell. The index after the last
// binding's stands for a fault of the whole row.
type Scanner struct {
	table *Table
	// ids are the bindings that can name a row's order, the best first.
	ids []int
	// id and packed are the current row's. last has the order's own cells since the id changed, which are packed once.
	id, packed, joined []byte
	last               [][]byte
	// width is that of the header, or of the first row if that only adds blank cells.
	width     int
	seenShort bool
	// emptyColumns are the unused ones that have had no value yet.
	emptyColumns []int
	// doubts has the first cell of each kind that may need a flag.
	doubts []doubt
}

// Scanner starts the first pass.
func (t *Table) Scanner() *Scanner {
	s := &Scanner{table: t, last: make([][]byte, len(t.bindings)), emptyColumns: t.unusedColumns()}
	for _, path := range []string{idPath, externalIDPath} {
		if t.has(path) {
			s.ids = append(s.ids, t.byPath[path])
		}
	}
	return s
}

// Scan returns the id of the row's order and the packed row, both valid until the next call. It returns no packed row
// for a blank one, or for the header again, as in joined files.
func (s *Scanner) Scan(row *sheet.Row) (id, packed []byte) {
	if sheet.IsBlank(row.Cells...) || s.isHeader(row) {
		return nil, nil
	}
	idFault := s.readID(row)
	s.packed = binary.AppendUvarint(s.packed[:0], uint64(row.Number))
	if fault := cmp.Or(s.checkWidth(row), idFault); fault != "" {
		s.pack(len(s.table.bindings), []byte(fault))
	}
	for i := range s.table.bindings {
		b := &s.table.bindings[i]
		text := s.text(b, row)
		if len(text) == 0 || !b.ofItem && bytes.Equal(text, s.last[i]) {
			continue
		}
		if !b.ofItem {
			s.last[i] = append(s.last[i][:0], text...)
		}
		s.observe(b, text, row.Number)
		s.pack(i, text)
	}
	s.emptyColumns = slices.DeleteFunc(s.emptyColumns, func(column int) bool {
		return column < len(row.Cells) && len(row.Cells[column]) > 0
	})
	return s.id, s.packed
}

func (s *Scanner) pack(index int, text []byte) {
	s.packed = binary.AppendUvarint(s.packed, uint64(index))
	s.packed = binary.AppendUvarint(s.packed, uint64(len(text)))
	s.packed = append(s.packed, text...)
}

func (s *Scanner) isHeader(row *sheet.Row) bool {
	for i, heading := range s.table.header {
		if i >= len(row.Cells) || string(bytes.TrimSpace(bytes.TrimPrefix(row.Cells[i], []byte("\ufeff")))) != heading {
			return false
		}
	}
	return true
}

func (s *Scanner) readID(row *sheet.Row) (fault string) {
	var id []byte
	for _, i := range s.ids {
		if len(id) == 0 {
			id = s.text(&s.table.bindings[i], row)
		}
	}
	if len(id) > 0 && bytes.Equal(id, s.id) {
		return ""
	}
	if len(id) == 0 && len(s.id) > 0 && s.mayContinue(row) {
		return "has no externalId, and may be an item of this order; fill in its externalId"
	}
	s.id = append(s.id[:0], id...)
	for i := range s.last {
		s.last[i] = s.last[i][:0]
	}
	return ""
}

// mayContinue reports whether a row without an id looks like one more item of the order above, which must then not land
// without it. A row of sums names no item, and a row of another order has other cells.
func (s *Scanner) mayContinue(row *sheet.Row) bool {
	var named, counted, hasOwnCells, aboveHasOwnCells bool
	for i := range s.table.bindings {
		b := &s.table.bindings[i]
		text := s.text(b, row)
		if b.ofItem {
			named = named || len(text) > 0 && (b.path == skuPath || b.path == namePath)
			counted = counted || b.path == quantityPath && (len(text) > 0 || b.constant.text != "")
			continue
		}
		if len(text) > 0 && len(s.last[i]) > 0 && !bytes.Equal(text, s.last[i]) {
			return false
		}
		hasOwnCells = hasOwnCells || len(text) > 0
		aboveHasOwnCells = aboveHasOwnCells || len(s.last[i]) > 0 && !slices.Contains(s.ids, i)
	}
	// With a label the row may be an order of its own, unless it lacks all that the table tells of an order.
	return named && counted && (!s.table.rules.Labelled || aboveHasOwnCells && !hasOwnCells)
}

// checkWidth finds a row of CSV whose cells may have moved. Some programs leave out the blank cells at a row's end.
func (s *Scanner) checkWidth(row *sheet.Row) (fault string) {
	if row.Numeric != nil {
		return ""
	}
	cells, columns := len(row.Cells), len(s.table.header)
	if s.width == 0 {
		s.width = max(cells, columns)
	}
	switch {
	case cells > s.width || cells > columns && !sheet.IsBlank(row.Cells[columns:]...):
		return fmt.Sprintf("has %d cells, and the header has %d; a cell that holds the separator needs quotes", cells, columns)
	case cells < columns && row.Unended && !s.seenShort:
		return fmt.Sprintf("has only %d of %d cells, and the file ends in it; it may be truncated", cells, columns)
	}
	s.seenShort = s.seenShort || cells < columns
	return ""
}

// text is valid until the next call.
func (s *Scanner) text(b *binding, row *sheet.Row) []byte {
	if len(b.columns) == 1 && row.Numeric == nil {
		return s.cell(b, row, b.columns[0])
	}
	s.joined = s.joined[:0]
	for _, column := range b.columns {
		text := s.cell(b, row, column)
		if len(s.joined) > 0 && len(text) > 0 {
			s.joined = append(s.joined, ' ')
		}
		s.joined = append(s.joined, text...)
		if len(text) > 0 && column < len(row.Numeric) && row.Numeric[column] && isNumber(b.kind) {
			s.joined = append(s.joined, cell.StoredSuffix...)
		}
	}
	return s.joined
}

func isNumber(kind schema.Kind) bool { return kind == schema.Money || kind == schema.Integer }

func (s *Scanner) cell(b *binding, row *sheet.Row, column int) []byte {
	if column >= len(row.Cells) {
		return nil
	}
	if b.ofItem && isNumber(b.kind) && b.path != unitPricePath && slices.Contains(row.Merged, column) {
		return nil // A quantity or an amount that several rows share must not count for each.
	}
	text := row.Cells[column]
	if len(text) == 0 || s.table.exact && b.keepsSpaces {
		return text
	}
	if trimmed := bytes.TrimSpace(text); len(trimmed) == 0 || !b.keepsSpaces {
		text = trimmed
	}
	// Programs write ="007" so that Excel keeps the zeros.
	if len(text) >= 3 && text[0] == '=' && text[1] == '"' && bytes.IndexByte(text[2:], '"') == len(text)-3 {
		return text[2 : len(text)-1]
	}
	return text
}

func describeCell(row int, b *binding, text string, fault error) string {
	return fmt.Sprintf("row %d, column %q: %q %s", row, b.heading, b.show(text), fault)
}

// show makes a packed cell fit for a message.
func (b *binding) show(text string) string {
	if isNumber(b.kind) {
		text = strings.TrimSuffix(text, cell.StoredSuffix)
	}
	return input.Clip(text)
}

// Unused follows the last Scan. It lists the columns that fill no field: those with values, and those without.
func (s *Scanner) Unused() (filled, empty []string) {
	for _, column := range s.table.unusedColumns() {
		heading, isEmpty := s.table.header[column], slices.Contains(s.emptyColumns, column)
		switch {
		case s.table.isServers(column), isEmpty && heading == "":
		case isEmpty:
			empty = append(empty, heading)
		case heading == "":
			filled = append(filled, fmt.Sprint("column ", column+1))
		default:
			filled = append(filled, heading)
		}
	}
	return filled, empty
}
