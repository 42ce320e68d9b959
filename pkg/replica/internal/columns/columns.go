// Package columns derives the typed columns of the SQL targets from the order's definition, so that every target has
// the same names and a new field needs no code.
package columns

import (
	"slices"
	"strings"
	"unicode"

	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

// Column is one value of an order, or of an element of one of its lists. A map or a list is JSON.
type Column struct {
	Name  string
	Field *schema.Field
	// Path has the JSON names that lead to the value from the order or the element.
	Path []string
}

// List is one of the order's lists, with a row for each element. Its key is OrderID and Position.
type List struct {
	// Name is that of the table or view, such as order_items.
	Name  string
	Field *schema.Field
	// Position names the column with the element's place in the list, counted from 1.
	Position string
	Columns  []Column
}

// OrderID names the column of a List that has its order's id.
const OrderID = "order_id"

var items = schema.Order.Field("items")

var (
	// Order has the order's own columns. It starts with id and version.
	Order = flatten("", nil, slices.DeleteFunc(schema.LiveFields(nil), isList))
	// Items is the list of the order's lines.
	Items = describeList(items, "line")
	// OtherLists are the charges, payments, shipments and refunds.
	OtherLists = describeOtherLists()
)

func isList(field *schema.Field) bool { return field.Kind == schema.List }

func describeOtherLists() (lists []List) {
	for _, field := range schema.Order.Where(isList) {
		if field != items {
			lists = append(lists, describeList(field, "number"))
		}
	}
	return lists
}

func describeList(field *schema.Field, position string) List {
	return List{
		Name: "order_" + snakeCase(field.Name), Field: field, Position: position,
		Columns: flatten("", nil, field.Type.Fields),
	}
}

// flatten gives an object a column for each of its fields, so shippingAddress.city is shipping_city.
func flatten(prefix string, path []string, fields []*schema.Field) (columns []Column) {
	for _, field := range fields {
		name := prefix + snakeCase(field.Name)
		fieldPath := append(slices.Clone(path), field.Name)
		if field.Kind == schema.Object {
			columns = append(columns, flatten(strings.TrimSuffix(name, "_address")+"_", fieldPath, field.Type.Fields)...)
		} else {
			columns = append(columns, Column{Name: name, Field: field, Path: fieldPath})
		}
	}
	return columns
}

func snakeCase(name string) string {
	var snake strings.Builder
	for _, letter := range name {
		if unicode.IsUpper(letter) {
			snake.WriteByte('_')
		}
		snake.WriteRune(unicode.ToLower(letter))
	}
	return snake.String()
}

// Unset is the column's value, as plain text, where the JSON leaves the field out. isNull says that it has none.
func (c Column) Unset() (text string, isNull bool) {
	switch kind := c.Field.Kind; {
	case kind == schema.Boolean:
		return "false", false
	case c.Field.NotNull && (kind == schema.Money || kind == schema.Integer):
		return "0", false
	case c.Field.NotNull && c.Field.IsString():
		return "", false
	default:
		return "", true
	}
}
