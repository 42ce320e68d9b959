package tabular

import (
	"strconv"

	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

// ByteOrderMark starts a CSV file for spreadsheets, which would otherwise not take it as UTF-8.
const ByteOrderMark = "\uFEFF"

// CSV writes a row for each item, or for each order if it has no columns of items. Rows have no line end.
type CSV struct {
	groups         []columnGroup
	hasItems       bool
	escapeFormulas bool
	order          *contract.Order
	renderer       codec.FieldRenderer
}

// columnGroup is adjacent columns that fill the same rows from the same source.
type columnGroup struct {
	columns              []Column
	ofItem, firstRowOnly bool
	// cells are the order's. They are made once and copied to each of its rows.
	cells []byte
}

// NewCSV makes a table of some of an order's fields. With escapeFormulas, a spreadsheet runs none of its text.
func NewCSV(fields []*schema.Field, rows contract.ExportRows, escapeFormulas bool) *CSV {
	t := &CSV{escapeFormulas: escapeFormulas}
	for i, column := range columnsFor(fields, rows) {
		next := columnGroup{ofItem: column.OfItem, firstRowOnly: column.FirstRowOnly()}
		if i == 0 || t.groups[len(t.groups)-1].ofItem != next.ofItem || t.groups[len(t.groups)-1].firstRowOnly != next.firstRowOnly {
			t.groups = append(t.groups, next)
		}
		last := &t.groups[len(t.groups)-1]
		last.columns = append(last.columns, column)
		t.hasItems = t.hasItems || column.OfItem
	}
	return t
}

// AppendHeader appends the names of the columns, after a ByteOrderMark if formulas are escaped.
func (t *CSV) AppendHeader(row []byte) []byte {
	if t.escapeFormulas {
		row = append(row, ByteOrderMark...)
	}
	for _, group := range t.groups {
		for _, column := range group.columns {
			row = append(append(row, column.Name...), ',')
		}
	}
	return row[:len(row)-1]
}

// Load starts an order. It returns how many rows the order has, and how many bytes repeat in each of them.
func (t *CSV) Load(order *contract.Order) (rows, repeatedBytes int) {
	t.order = order
	for i := range t.groups {
		group := &t.groups[i]
		if !group.ofItem {
			group.cells = t.appendCells(group.cells[:0], group.columns, schema.Of(order), 0)
		}
		if !group.firstRowOnly {
			repeatedBytes += len(group.cells)
		}
	}
	if t.hasItems {
		return len(order.Items), repeatedBytes
	}
	return 1, repeatedBytes
}

// AppendRow appends one row of the loaded order, counted from 0.
func (t *CSV) AppendRow(row []byte, index int) []byte {
	for i := range t.groups {
		switch group := &t.groups[i]; {
		case group.ofItem:
			row = t.appendCells(row, group.columns, Items.Element(schema.Of(t.order), index), index)
		case group.firstRowOnly && index > 0:
			for range group.columns {
				row = append(row, ',')
			}
		default:
			row = append(row, group.cells...)
		}
	}
	return row[:len(row)-1]
}

// appendCells writes a comma after every cell.
func (t *CSV) appendCells(row []byte, columns []Column, from schema.Record, index int) []byte {
	for i := range columns {
		switch column := &columns[i]; {
		case column.Field != nil:
			row = t.appendValue(row, column.Field, column.Record(from))
		case column.Name == LineNumber:
			row = strconv.AppendInt(row, int64(index)+1, 10)
		case column.Name == LineTotal:
			row = appendLineTotal(row, t.order.Items[index])
		}
		row = append(row, ',')
	}
	return row
}

func (t *CSV) appendValue(row []byte, field *schema.Field, record schema.Record) []byte {
	//exhaustive:enforce
	switch field.Kind {
	case schema.Text, schema.Choice, schema.Currency:
		row = t.appendText(row, *field.Text(record))
	case schema.Date:
		row = append(row, *field.Text(record)...)
	case schema.Money:
		amount := *field.Money(record)
		if amount == "" && field.NotNull {
			amount = "0"
		}
		row = append(row, amount...)
	case schema.Time:
		if at := field.Time(record); !at.IsZero() {
			row = codec.AppendTime(row, at.Time)
		}
	case schema.Integer:
		if value := *field.Integer(record); value != 0 || field.NotNull {
			row = strconv.AppendInt(row, value, 10)
		}
	case schema.Boolean:
		row = strconv.AppendBool(row, *field.Boolean(record))
	case schema.Map, schema.Object, schema.List:
		if json := t.renderer.JSON(field, record); len(json) > 0 {
			row = append(t.appendQuoted(append(row, '"'), string(json)), '"')
		}
	}
	return row
}
