package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

// yaml has the members of a YAML mapping that is written on one line.
type yaml []string

func (y yaml) with(layout string, args ...any) yaml { return append(y, fmt.Sprintf(layout, args...)) }
func (y yaml) String() string                       { return "{" + strings.Join(y, ", ") + "}" }

func ref(name string) yaml { return yaml{"$ref: '#/components/schemas/" + name + "'"} }

// quote is how YAML and SQL both write a string.
func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

func writeOpenAPI(w *writer) {
	writeOrderSchemas(w)
	writeOrderInputs(w)
	writeNameList(w, "FieldList", "names of an order's fields", schema.Order.Names)
	statuses := schema.Order.Field("status").Choices
	writeNameList(w, "StatusList", "statuses", slices.Concat(statuses, strings.Fields(strings.ToLower(strings.Join(statuses, " ")))))
	written := map[string]bool{}
	for _, owner := range distinctTypes(anyField) {
		if owner != schema.Order {
			w.line("    %s:\n      type: object", owner.Name)
			writeRequired(w, owner.Where(func(field *schema.Field) bool { return !field.OmitEmpty }))
			writeOutputProperties(w, owner.Fields)
			writePartInput(w, owner)
		}
		for _, field := range owner.Fields {
			if name := field.GoType.Name(); field.Kind == schema.Choice && !written[name] {
				written[name] = true
				w.line("    %s: {type: string, enum: [%s]}", name, strings.Join(field.Choices, ", "))
			}
		}
	}
}

// writeOrderSchemas describes the forms in which the server shows an order.
func writeOrderSchemas(w *writer) {
	live := schema.LiveFields(nil)
	w.object("Order", "One version of a live order: the same bytes in a GET, a page, an event and a JSON Lines export. "+
		"Unset fields are omitted.")
	writeRequired(w, schema.Order.Where(inEveryLiveOrder))
	writeOutputProperties(w, live)
	w.line("        deleted: {type: boolean, enum: [false], description: Never present. Test it to tell an order from a tombstone.}")

	w.object("Tombstone", "What is left of a deleted order.")
	writeRequired(w, schema.Order.Where(func(field *schema.Field) bool { return field.Tombstone && field.SetBy != schema.ByCaller }))
	writeOutputProperties(w, slices.DeleteFunc(live, func(field *schema.Field) bool { return !field.Tombstone }))
	w.line("        deleted: {type: boolean, enum: [true]}")

	identity := []*schema.Field{schema.ID, schema.Version}
	w.object("PartialOrder", "Some fields of an order or a tombstone, as `fields` selects them.")
	writeRequired(w, identity)
	writeOutputProperties(w, schema.Order.Fields)

	w.object("OrderReceipt", "The answer to a change of an order, for a key without `orders:read`.")
	w.line("      additionalProperties: false")
	writeRequired(w, identity)
	writeOutputProperties(w, identity)
}

func inEveryLiveOrder(field *schema.Field) bool {
	return field.Required || slices.Contains([]string{"id", "version", "status", "total", "createdAt", "updatedAt"}, field.Name)
}

// object starts the schema of an object.
func (w *writer) object(name, description string) {
	w.line("    %s:\n      type: object\n      description: %s", name, quote(description))
}

func writeNameList(w *writer, name, what string, names []string) {
	w.line("    %s:\n      type: string\n      description: Comma-separated %s.", name, what)
	w.line("      pattern: '^((%s)(, ?|$))+$'", strings.Join(names, "|"))
}

func writeOutputProperties(w *writer, fields []*schema.Field) {
	w.line("      properties:")
	for _, field := range fields {
		w.line("        %s: %s", field.Name, outputSchema(field).with("description: %s", quote(w.descriptions[field])))
	}
}

func writeRequired(w *writer, fields []*schema.Field) {
	if len(fields) > 0 {
		w.line("      required: [%s]", strings.Join(schema.Names(fields), ", "))
	}
}

func outputSchema(field *schema.Field) (y yaml) {
	//exhaustive:enforce
	switch field.Kind {
	case schema.Text:
		y = yaml{"type: string"}
	case schema.Choice, schema.Money, schema.Time, schema.Object:
		y = ref(field.GoType.Name())
	case schema.Currency:
		y = yaml{"type: string", "pattern: '^[A-Z]{3}$'"}
	case schema.Date:
		y = yaml{"type: string", "format: date"}
	case schema.Integer:
		y = yaml{"type: integer"}
	case schema.Boolean:
		y = yaml{"type: boolean"}
	case schema.Map:
		y = yaml{"type: object", "additionalProperties: {type: string}"}
	case schema.List:
		y = withLimit(yaml{"type: array", "minItems: 1"}, "maxItems", field).with("items: %s", ref(field.Type.Name))
	}
	if field == schema.ID {
		return y.with("pattern: '^ord_'")
	}
	if field == schema.Version {
		return y.with("minimum: 1")
	}
	return y
}

func withLimit(y yaml, keyword string, field *schema.Field) yaml {
	if field.Max == 0 {
		return y
	}
	return y.with("%s: %d", keyword, field.Max)
}
