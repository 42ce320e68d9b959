package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/orderfeed/orderfeed/internal/order/tabular"
	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

const fieldsPage = `# The fields of an order

This page lists every field of an order. [The API](api.md#orders) has the rules for times and edits, and [Amounts](amounts.md) has
those for money. [Export files](export-files.md#the-types-of-the-columns) gives the types of the columns.

| In the column | The word | Means |
|---|---|---|
| Set by | caller | You can set the field in a create, and change it in an edit. |
| | create | You can set the field in a create. After that, only the server changes it. |
| | server | The server sets the field, and ignores your value. A create does check the totals that you give. |
| Notes | personal | The field is personal data, which an [erasure](erasure.md) removes. |
| | tombstone | The field stays when the order is deleted. |
| | never null | If the field is not set, CSV, XLSX and Parquet have 0, false, an empty text or an empty list. |

If a field has no limit of its own, only the size of the whole order limits it.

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
