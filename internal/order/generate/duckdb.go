package main

import (
	"strconv"
	"strings"

	"github.com/orderfeed/orderfeed/internal/order/tabular"
	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

// duckDBType takes the kind apart from the field, as a calculated column has none.
func duckDBType(kind schema.Kind, field *schema.Field) (name string) {
	//exhaustive:enforce
	switch kind {
	case schema.Text, schema.Choice, schema.Currency:
		name = "VARCHAR"
	case schema.Date:
		name = "DATE"
	case schema.Money:
		name = "DECIMAL(38,6)"
	case schema.Time:
		name = "TIMESTAMPTZ"
	case schema.Integer:
		name = "BIGINT"
	case schema.Boolean:
		name = "BOOLEAN"
	case schema.Map:
		name = "MAP(VARCHAR, VARCHAR)"
	case schema.Object:
		name = duckDBStruct(field.Type)
	case schema.List:
		name = duckDBStruct(field.Type) + "[]"
	}
	return name
}

// duckDBStruct quotes every name, as one may be a keyword of SQL.
func duckDBStruct(owner *schema.Type) string {
	var members []string
	for _, field := range owner.Fields {
		members = append(members, `"`+field.Name+`" `+duckDBType(field.Kind, field))
	}
	return "STRUCT(" + strings.Join(members, ", ") + ")"
}

// csvType leaves JSON as text.
func csvType(column tabular.Column) string {
	if column.Kind == schema.Map || column.Kind == schema.List {
		return "VARCHAR"
	}
	return duckDBType(column.Kind, column.Field)
}

// csvTypes has a DuckDB struct's members for those of the field's CSV columns that are not text.
func csvTypes(field *schema.Field) (members []string) {
	for _, column := range tabular.Columns([]*schema.Field{field}) {
		if name := csvType(column); name != "VARCHAR" {
			members = append(members, quote(column.Name)+": "+quote(name))
		}
	}
	return members
}

func jsonType(field *schema.Field) string {
	return quote(field.Name) + ": " + quote(duckDBType(field.Kind, field))
}

func writeConsoleColumns(w *writer) {
	w.line("// %s\n", notice)
	w.line("/** The DuckDB types of each field of an order, in JSON and in those of its CSV columns that are not text. */")
	w.line("export const columnTypes = [")
	for _, field := range schema.LiveFields(nil) {
		w.line("  { field: %q,\n    json: `%s`,\n    csv: `%s` },", field.Name, jsonType(field), strings.Join(csvTypes(field), ", "))
	}
	w.line("];\n")
	var ofItems []string
	for _, column := range tabular.Columns([]*schema.Field{tabular.Items}) {
		ofItems = append(ofItems, strconv.Quote(column.Name))
	}
	w.line("/** The CSV columns that belong to an item, and not to its order. */")
	w.line("export const itemColumns = [\n%s];", wrap(ofItems))
}

func writeLoadRecipes(w *writer) {
	var json, csv []string
	for _, field := range schema.LiveFields(nil) {
		json = append(json, jsonType(field))
	}
	for _, column := range tabular.Columns(schema.LiveFields(nil)) {
		csv = append(csv, column.Name+" "+csvType(column))
	}
	w.line("```sql\n-- DuckDB needs a file to read, so the manifest stands in if there are no orders.")
	w.line("SET VARIABLE parts = (SELECT coalesce(list(file), ['manifest.json']) FROM glob('orders-*.jsonl*'));")
	w.line("CREATE TABLE orders AS FROM read_json(getvariable('parts'), format = 'newline_delimited', columns = {")
	w.line("%s})\nWHERE filename != 'manifest.json';\n```\n", wrap(json))
	w.line("```sql\nCREATE TABLE orders AS SELECT unnest(line::STRUCT(\n%s))", wrap(append(csv, tabular.Items.Name+" VARCHAR")))
	w.line(`FROM read_csv('orders-*.csv*', all_varchar = true, header = true, skip = 0, delim = ',', quote = '"', escape = '"',`)
	w.line("  comment = '', max_line_size = 4000000) AS line;\n```")
}

// wrap joins the members with commas, on indented lines.
func wrap(members []string) string {
	const width = 120
	lines := []string{"  " + members[0]}
	for _, member := range members[1:] {
		last := &lines[len(lines)-1]
		*last += ","
		if len(*last)+len(member) < width {
			*last += " " + member
		} else {
			lines = append(lines, "  "+member)
		}
	}
	return strings.Join(lines, "\n")
}
