package tabular

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/internal/order/xlsx"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

var refunds = schema.Order.Field("refunds")

// The fields of an order that repeat on the rows of its items and refunds, so that those can be filtered and summed.
var (
	besideItems   = []string{"id", "externalId", "status", "currency", "paidAt", "createdAt"}
	besideRefunds = []string{"id", "externalId", "currency"}
)

// Workbook has a sheet of orders, one of their items and one of their refunds. Columns are named as in CSV.
type Workbook struct {
	book     xlsx.Workbook
	sheets   []sheet
	renderer codec.FieldRenderer
}

type sheet struct {
	*xlsx.Sheet
	name    string
	columns []Column
	// list has an element for each row, from which the columns that are OfItem come. It is nil if the rows are orders.
	list *schema.Field
}

// NewWorkbook starts a workbook with some of an order's fields. The sheet of a list that is not among them stays empty.
func NewWorkbook(fields []*schema.Field) *Workbook {
	where := func(test func(*schema.Field) bool) []*schema.Field {
		return slices.DeleteFunc(slices.Clone(fields), func(field *schema.Field) bool { return !test(field) })
	}
	ofOrders := Columns(where(func(field *schema.Field) bool { return field != Items && field != refunds }))
	ofItems := Columns(where(func(field *schema.Field) bool { return field == Items || slices.Contains(besideItems, field.Name) }))
	ofRefunds := Columns(where(func(field *schema.Field) bool { return slices.Contains(besideRefunds, field.Name) }))
	for _, field := range refunds.Type.Fields {
		ofRefunds = appendColumns(ofRefunds, Column{OfItem: true}, field)
	}

	w := &Workbook{}
	for _, next := range []sheet{
		{name: "Orders", columns: ofOrders},
		{name: "Items", columns: ofItems, list: Items},
		{name: "Refunds", columns: ofRefunds, list: refunds},
	} {
		header := make([]string, len(next.columns))
		for i, column := range next.columns {
			header[i] = column.Name
		}
		next.Sheet = w.book.AddSheet(next.name, header)
		if next.list == nil || slices.Contains(fields, next.list) {
			w.sheets = append(w.sheets, next)
		}
	}
	return w
}

// Add writes an order's rows. It fails with EXPORT_TOO_LARGE on what a sheet or a cell cannot hold.
func (w *Workbook) Add(order *contract.Order) error {
	for _, sheet := range w.sheets {
		rows := 1
		if sheet.list != nil {
			rows = sheet.list.Len(schema.Of(order))
		}
		for index := range rows {
			if err := w.addRow(sheet, order, index); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *Workbook) addRow(sheet sheet, order *contract.Order, index int) error {
	err := sheet.NextRow()
	if limit, reached := errors.AsType[xlsx.LimitError](err); reached {
		return contract.Errorf(contract.CodeExportTooLarge,
			"The sheet %s %s. Choose fewer orders with a filter, such as a shorter range of dates, or export CSV or Parquet.",
			sheet.name, limit)
	}
	if err != nil {
		return err
	}
	for place := range sheet.columns {
		if err := w.setCell(sheet, place, order, index); err != nil {
			return contract.Errorf(contract.CodeExportTooLarge,
				"In the sheet %s, %s of the order %s %s. Leave its field out with fields, leave the order out with a filter, "+
					"or export CSV or Parquet.", sheet.name, sheet.columns[place].Name, order.ID, err)
		}
	}
	return nil
}

// setCell fails only on a value that a cell cannot hold.
func (w *Workbook) setCell(sheet sheet, place int, order *contract.Order, index int) error {
	switch column := &sheet.columns[place]; {
	case column.Name == LineNumber:
		return sheet.Number(place, strconv.Itoa(index+1))
	case column.Name == LineTotal:
		return sheet.Number(place, string(appendLineTotal(nil, order.Items[index])))
	case column.OfItem:
		return w.setValue(sheet.Sheet, place, column.Field, column.Record(sheet.list.Element(schema.Of(order), index)))
	default:
		return w.setValue(sheet.Sheet, place, column.Field, column.Record(schema.Of(order)))
	}
}

func (w *Workbook) setValue(sheet *xlsx.Sheet, place int, field *schema.Field, record schema.Record) (err error) {
	if !field.NotNull && !field.IsSet(record) {
		return nil
	}
	//exhaustive:enforce
	switch field.Kind {
	case schema.Text, schema.Choice, schema.Currency:
		err = sheet.Text(place, *field.Text(record))
	case schema.Date:
		var day time.Time
		day, err = time.Parse(time.DateOnly, *field.Text(record))
		sheet.Date(place, day)
	case schema.Money:
		err = sheet.Number(place, cmp.Or(*field.Text(record), "0"))
	case schema.Time:
		sheet.Time(place, field.Time(record).Time)
	case schema.Integer:
		err = sheet.Number(place, strconv.FormatInt(*field.Integer(record), 10))
	case schema.Boolean:
		sheet.Boolean(place, *field.Boolean(record))
	case schema.Map, schema.Object, schema.List:
		err = sheet.Text(place, string(w.renderer.JSON(field, record)))
	}
	return err
}

// Size is about what the file would have if it were saved now.
func (w *Workbook) Size() int { return int(w.book.Size()) }

// Save writes the file.
func (w *Workbook) Save(out io.Writer) error { return w.book.Save(out) }

// Discard frees the workbook's temporary space.
func (w *Workbook) Discard() { w.book.Discard() }
