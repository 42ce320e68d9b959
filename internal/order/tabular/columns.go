// Package tabular maps orders to the rows and columns of CSV, XLSX and Parquet. Every column follows from package
// schema.
package tabular

import (
	"slices"
	"strings"

	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

// Items is the list that has a row for each element in CSV. Other lists are JSON text.
var Items = schema.Order.Field("items")

// The CSV columns that are calculated from an item.
const (
	LineNumber = "lineNumber"
	LineTotal  = "lineTotal"
)

// releasedColumns keep their places, as some programs read CSV by position. Any other column follows them. Append the
// new ones here when a release is made.
var releasedColumns = []string{
	"id", "version", "externalId", "customerId", "status", "currency",
	LineNumber, "sku", "name", "quantity", "unitPrice", LineTotal, "total",
	"shippingName", "shippingLine1", "shippingLine2", "shippingCity", "shippingRegion", "shippingPostalCode", "shippingCountry",
	"deliveryDate", "note", "metadata",
	"approvedAt", "paidAt", "shippedAt", "deliveredAt", "cancelledAt", "createdAt", "updatedAt", "deleted",
}

// unprefixed are the fields of an item whose columns do not start with "item".
var unprefixed = []string{"sku", "name", "quantity", "unitPrice"}

// Column is one column of CSV.
type Column struct {
	Name string
	Kind schema.Kind
	// OfItem says that the value is the row's item's, and not its order's.
	OfItem bool
	// Field is nil for LineNumber and LineTotal. Objects lead to it from the order or the item.
	Field   *schema.Field
	Objects []*schema.Field
}

// Columns returns the CSV columns of some of an order's fields, with a row for each item.
func Columns(fields []*schema.Field) []Column { return columnsFor(fields, contract.RowsItems) }

// columnsFor makes the items a list like any other if the rows are orders.
func columnsFor(fields []*schema.Field, rows contract.ExportRows) []Column {
	var columns []Column
	for _, field := range fields {
		if field != Items || rows == contract.RowsOrders {
			columns = appendColumns(columns, Column{}, field)
			continue
		}
		columns = append(columns,
			Column{Name: LineNumber, Kind: schema.Integer, OfItem: true},
			Column{Name: LineTotal, Kind: schema.Money, OfItem: true})
		for _, inner := range Items.Type.Fields {
			parent := Column{Name: "item", OfItem: true}
			if slices.Contains(unprefixed, inner.Name) {
				parent.Name = ""
			}
			columns = appendColumns(columns, parent, inner)
		}
	}
	slices.SortStableFunc(columns, func(a, b Column) int { return place(a) - place(b) })
	return columns
}

// appendColumns gives an object a column for each of its fields, so shippingAddress.city is shippingCity.
func appendColumns(columns []Column, parent Column, field *schema.Field) []Column {
	column := parent
	column.Name, column.Kind, column.Field = field.Name, field.Kind, field
	if parent.Name != "" {
		column.Name = parent.Name + strings.ToUpper(field.Name[:1]) + field.Name[1:]
	}
	if field.Kind != schema.Object {
		return append(columns, column)
	}
	column.Name = strings.TrimSuffix(column.Name, "Address")
	column.Objects = append(slices.Clone(parent.Objects), field)
	for _, inner := range field.Type.Fields {
		columns = appendColumns(columns, column, inner)
	}
	return columns
}

func place(column Column) int {
	if i := slices.Index(releasedColumns, column.Name); i >= 0 {
		return i
	}
	return len(releasedColumns)
}

// FirstRowOnly reports whether only an order's first row has the value. That holds for the order's own amounts, so that
// their columns can be summed, and for its lists, which hold amounts too.
func (c *Column) FirstRowOnly() bool {
	return !c.OfItem && (c.Kind == schema.Money || c.Kind == schema.List)
}

// Record returns the record that has the column's Field, given the order or the item.
func (c *Column) Record(from schema.Record) schema.Record {
	for _, object := range c.Objects {
		from = object.Object(from)
	}
	return from
}
