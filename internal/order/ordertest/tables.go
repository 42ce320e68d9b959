package ordertest

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/shopspring/decimal"
	"pgregory.net/rapid"

	"github.com/orderfeed/orderfeed/internal/order/money"
	"github.com/orderfeed/orderfeed/internal/order/tabular"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// AsInTables is the order as a table gives it back: amounts in their shortest form, and 0 for those that are never null.
// It changes the order's lists in place.
func AsInTables(order contract.Order) contract.Order {
	schema.Of(&order).Walk(func(field *schema.Field, record schema.Record) {
		if field.Kind != schema.Money {
			return
		}
		amount := field.Money(record)
		if *amount == "" && field.NotNull {
			*amount = "0"
		}
		*amount = money.Format(*amount, 0)
	})
	return order
}

// Cells splits a CSV file into rows of cells, without its byte-order mark.
func Cells(t rapid.TB, data []byte) [][]string {
	t.Helper()
	// encoding/csv drops a carriage return before a line feed, even inside a cell. So it gets a byte that UTF-8 never has.
	const standIn = "\xff"
	text := strings.ReplaceAll(strings.TrimPrefix(string(data), tabular.ByteOrderMark), "\r", standIn)
	table, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	must(t, err)
	for _, row := range table {
		for i, cell := range row {
			row[i] = strings.ReplaceAll(cell, standIn, "\r")
		}
	}
	return table
}

// ReadCSV rebuilds the orders of a file with every column and without escaped formulas. It checks each row's line
// number and line total.
func ReadCSV(t rapid.TB, data []byte) (orders []contract.Order) {
	t.Helper()
	table := Cells(t, data)
	columns := tabular.Columns(schema.LiveFields(nil))
	for _, row := range table[1:] {
		cell := func(name string) string { return row[slices.Index(table[0], name)] }
		if cell(tabular.LineNumber) == "1" {
			orders = append(orders, contract.Order{})
		}
		order := &orders[len(orders)-1]
		order.Items = append(order.Items, contract.Item{})
		last := len(order.Items) - 1
		for _, column := range columns {
			from := schema.Of(order)
			if column.OfItem {
				from = tabular.Items.Element(from, last)
			}
			if column.FirstRowOnly() && last > 0 {
				if cell(column.Name) != "" {
					t.Fatalf("%s is repeated in %q", column.Name, row)
				}
			} else if column.Field != nil {
				readCell(t, column.Field, column.Record(from), cell(column.Name))
			}
		}
		lineTotal := decimal.RequireFromString(cell(tabular.LineTotal))
		if cell(tabular.LineNumber) != strconv.Itoa(last+1) || !lineTotal.Equal(money.Line(order.Items[last])) {
			t.Fatalf("wrong line number or line total in %q", row)
		}
	}
	return orders
}

func readCell(t rapid.TB, field *schema.Field, record schema.Record, cell string) {
	if cell == "" {
		if field.NotNull && field.Kind != schema.Text && field.Type == nil {
			t.Fatalf("the cell of %s is empty", field.Name)
		}
		field.Clear(record)
		return
	}
	//exhaustive:enforce
	switch field.Kind {
	case schema.Text, schema.Choice, schema.Currency, schema.Date, schema.Money:
		*field.Text(record) = cell
	case schema.Time:
		must(t, field.Time(record).UnmarshalText([]byte(cell)))
	case schema.Integer, schema.Boolean, schema.Map, schema.Object, schema.List:
		must(t, json.Unmarshal([]byte(cell), field.Pointer(record)))
	}
}

// ReadParquet rebuilds the orders of a file. The library assembles the rows, by the schema that the file declares.
func ReadParquet(t rapid.TB, data []byte) []contract.Order {
	t.Helper()
	rows, err := parquet.Read[any](bytes.NewReader(data), int64(len(data)))
	must(t, err)
	orders := make([]contract.Order, len(rows))
	for i, row := range rows {
		readGroup(schema.Of(&orders[i]), row)
	}
	return orders
}

func readGroup(record schema.Record, group any) {
	for name, value := range group.(map[string]any) {
		if value != nil {
			readValue(record.Type().Field(name), record, value)
		}
	}
}

func readValue(field *schema.Field, record schema.Record, value any) {
	//exhaustive:enforce
	switch field.Kind {
	case schema.Text, schema.Choice, schema.Currency:
		*field.Text(record) = fmt.Sprintf("%s", value)
	case schema.Date:
		*field.Text(record) = time.Unix(0, 0).UTC().AddDate(0, 0, int(value.(int32))).Format(time.DateOnly)
	case schema.Money:
		*field.Money(record) = contract.Money(value.(*big.Float).Text('f', money.Decimals)) // It has over 200 bits.
	case schema.Time:
		*field.Time(record) = contract.NewTime(time.UnixMilli(value.(int64)))
	case schema.Integer:
		*field.Integer(record) = value.(int64)
	case schema.Boolean:
		*field.Boolean(record) = value.(bool)
	case schema.Map:
		*field.Map(record) = map[string]string{}
		for key, text := range value.(map[string]any) {
			(*field.Map(record))[key] = fmt.Sprintf("%s", text) // A string, or bytes.
		}
	case schema.Object:
		readGroup(field.Object(record), value)
	case schema.List:
		field.Resize(record, len(value.([]any)))
		for i, element := range value.([]any) {
			readGroup(field.Element(record, i), element)
		}
	}
}
