package partfile

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

const itemColumns = "lineNumber,sku,name,quantity,unitPrice,lineTotal"

// csvTable has a row for each item, or for each order if items are not among its fields. Every cell is written with a
// comma after it, and a row drops its last.
type csvTable struct {
	text
	// before and after are the fields on either side of the items.
	before, after  []string
	items          bool
	escapeFormulas bool
	// An order's own cells are made once and copied to each of its rows.
	cells, json []byte
}

func newCSV(out text, fields []string, escapeFormulas bool) *csvTable {
	table := &csvTable{text: out, before: fields, escapeFormulas: escapeFormulas}
	if i := slices.Index(fields, "items"); i >= 0 {
		table.before, table.after, table.items = fields[:i], fields[i+1:], true
	}
	var header []string
	for _, field := range fields {
		switch field {
		case "items":
			header = append(header, itemColumns)
		case "shippingAddress":
			for _, name := range contract.AddressFields {
				header = append(header, "shipping"+strings.ToUpper(name[:1])+name[1:])
			}
		default:
			header = append(header, field)
		}
	}
	table.block = append(table.block, strings.Join(header, ",")...)
	table.endLine()
	return table
}

func (t *csvTable) add(version codec.Version, row int) int {
	order := version.Order()
	t.cells = t.appendFields(t.cells[:0], t.before, &order, version)
	split := len(t.cells)
	t.cells = t.appendFields(t.cells, t.after, &order, version)
	if !t.items {
		t.endRow(t.cells)
		return 0
	}
	for first := row; row < len(order.Items); row++ {
		// Thousands of rows that each repeat a long note would otherwise make one order gigabytes.
		if row > first && t.size()+len(t.cells) > t.limit+Overshoot {
			return row
		}
		t.block = t.appendItem(append(t.block, t.cells[:split]...), row, order.Items[row])
		t.endRow(t.cells[split:])
	}
	return 0
}

func (t *csvTable) endRow(cells []byte) {
	t.block = append(t.block, cells...)
	t.block = t.block[:len(t.block)-1]
	t.endLine()
}

func (t *csvTable) appendItem(row []byte, index int, item contract.Item) []byte {
	row = append(strconv.AppendInt(row, int64(index)+1, 10), ',')
	row = append(t.appendText(row, item.SKU), ',')
	row = append(t.appendText(row, item.Name), ',')
	row = append(strconv.AppendInt(row, item.Quantity, 10), ',')
	row = append(append(row, item.UnitPrice...), ',')
	return append(appendLineTotal(row, item), ',')
}

func (t *csvTable) appendFields(row []byte, fields []string, order *contract.Order, version codec.Version) []byte {
	for _, field := range fields {
		switch field {
		case "version":
			row = strconv.AppendInt(row, order.Version, 10)
		case "total":
			row = append(row, order.Total...)
		case "deliveryDate":
			row = append(row, order.DeliveryDate...)
		case "deleted":
			row = strconv.AppendBool(row, order.Deleted)
		case "shippingAddress":
			for _, name := range contract.AddressFields {
				row = append(t.appendText(row, *order.ShippingAddress.Field(name)), ',')
			}
			continue
		case "metadata":
			t.json = version.AppendJSON(t.json[:0], "metadata")
			if _, object, found := bytes.Cut(t.json, []byte(`"metadata":`)); found {
				row = append(t.appendQuoted(append(row, '"'), string(object[:len(object)-1])), '"')
			}
		default:
			if text, isText := textField(order, field); isText {
				row = t.appendText(row, text)
			} else if at := order.TimeField(field); !at.IsZero() {
				row = codec.AppendTime(row, at.Time)
			}
		}
		row = append(row, ',')
	}
	return row
}

// formulaStarts are what makes a spreadsheet run a cell, with the full-width forms that East Asian versions take too.
const formulaStarts = "=+-@\t\r\n＝＋－＠"

// cellEnds are where a spreadsheet that expects semicolons starts a new cell, as it then ignores our quotes.
const cellEnds = ";\r\n"

// needsQuotes marks the quote and whatever a reader may split cells at.
var needsQuotes = [256]bool{',': true, '"': true, '\r': true, '\n': true, ';': true, '\t': true}

func (t *csvTable) appendText(row []byte, text string) []byte {
	quoted := false
	for i := 0; i < len(text) && !quoted; i++ {
		quoted = needsQuotes[text[i]]
	}
	if quoted {
		row = append(row, '"')
	}
	if t.escapeFormulas && looksLikeFormula(text) {
		row = append(row, '\'')
	}
	if !quoted {
		return append(row, text...)
	}
	return append(t.appendQuoted(row, text), '"')
}

// looksLikeFormula looks past spaces, which an import may trim.
func looksLikeFormula(text string) bool {
	if text == "" || 'A' <= text[0] && text[0] <= 'z' {
		return false
	}
	first, _ := utf8.DecodeRuneInString(strings.TrimLeft(text, " "))
	return first != utf8.RuneError && strings.ContainsRune(formulaStarts, first)
}

// appendQuoted appends text inside a quoted cell.
func (t *csvTable) appendQuoted(row []byte, text string) []byte {
	for i := range len(text) {
		row = append(row, text[i])
		if !needsQuotes[text[i]] {
			continue
		}
		if rest := text[i+1:]; text[i] == '"' {
			row = append(row, '"')
		} else if t.escapeFormulas && strings.IndexByte(cellEnds, text[i]) >= 0 && looksLikeFormula(rest) && strings.IndexByte(cellEnds, rest[0]) < 0 {
			row = append(row, '\'')
		}
	}
	return row
}
