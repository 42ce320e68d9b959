package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/orderfeed/orderfeed/internal/order/tabular"
	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

const fieldsPage = `# The fields of an order

[The API](api.md#orders) has the rules of times and edits, and [Amounts](amounts.md) those of money.
[Export files](export-files.md#the-types-of-the-columns) has the types of the columns.

- **Set by:** *caller* is a create or an edit. *create* is a create, and after that only the server. *server* ignores input,
  except that a create checks the totals that it is given.
- **Limit:** where none is given, only the size of the whole order limits a field.
- **Notes:** a *personal* field is personal data. A *tombstone* field stays when the order is deleted. A *never null* field
  has 0, false or an empty list in CSV, XLSX and Parquet where it is unset.

| Field | Kind | Limit | Set by | Notes | CSV column | Description |
|---|---|---|---|---|---|---|`

func writeFieldTable(w *writer) {
	w.line("<!-- %s -->\n%s", notice, fieldsPage)
	writeFieldRows(w, schema.Order, "", schema.ByCaller)
}

func writeFieldRows(w *writer, owner *schema.Type, prefix string, parentSetBy schema.Setter) {
	for _, field := range owner.Fields {
		setBy := field.SetBy
		if setBy == schema.ByCaller {
			setBy = parentSetBy
		}
		description := w.descriptions[field]
		if field.Kind == schema.Choice {
			description += " One of " + codeList(field.Choices) + "."
		}
		w.line("| `%s` | %s | %s | %s | %s | %s | %s |",
			prefix+field.Name, field.Kind, limit(field), setBy, notes(field), csvColumn(field), description)
		if field.Kind == schema.Object {
			writeFieldRows(w, field.Type, prefix+field.Name+".", setBy)
		}
		if field.Kind == schema.List {
			writeFieldRows(w, field.Type, prefix+field.Name+"[].", setBy)
		}
	}
}

var limitLayouts = map[schema.Kind]string{
	schema.Text: "%d characters", schema.Integer: "±%d", schema.Map: "%d keys", schema.List: "%d elements",
}

func limit(field *schema.Field) string {
	if field.Max == 0 || field.SetBy == schema.ByServer {
		return ""
	}
	return fmt.Sprintf(limitLayouts[field.Kind], field.Max)
}

func notes(field *schema.Field) string {
	var set []string
	for note, applies := range map[string]bool{
		"required": field.Required, "personal": field.Personal, "tombstone": field.Tombstone, "never null": field.NotNull,
	} {
		if applies {
			set = append(set, note)
		}
	}
	slices.Sort(set)
	return strings.Join(set, ", ")
}

func csvColumn(field *schema.Field) string {
	var names []string
	for _, column := range tabular.Columns(schema.Order.Fields) {
		if column.Field == field || column.Field == nil && field == tabular.Items {
			names = append(names, column.Name)
		}
	}
	return codeList(names)
}

func codeList(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return "`" + strings.Join(names, "`, `") + "`"
}
