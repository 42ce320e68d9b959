package main

import (
	"fmt"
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
	written := map[string]bool{}
	for _, owner := range distinctTypes(anyField) {
		writeOutputSchema(w, owner)
		writeInputSchema(w, owner)
		for _, field := range owner.Fields {
			if name := field.GoType.Name(); field.Kind == schema.Choice && !written[name] {
				written[name] = true
				w.line("    %s: {type: string, enum: [%s]}", name, strings.Join(field.Choices, ", "))
			}
		}
	}
}

func writeOutputSchema(w *writer, owner *schema.Type) {
	w.line("    %s:\n      type: object", owner.Name)
	if owner == schema.Order {
		w.line("      description: >-")
		w.line("        One version of an order: the same bytes in a GET, a page, an event and a JSON Lines export. Unset fields are")
		w.line("        omitted. A tombstone has only %s.", codeList(schema.Names(schema.TombstoneFields(nil))))
	}
	writeRequired(w, owner.Where(func(field *schema.Field) bool {
		return !field.OmitEmpty || field == schema.ID || field == schema.Version
	}))
	w.line("      properties:")
	for _, field := range owner.Fields {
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

func writeInputSchema(w *writer, owner *schema.Type) {
	required := owner.Where(func(field *schema.Field) bool { return field.Required })
	if owner != schema.Order {
		types := "[object, 'null']"
		if len(required) > 0 {
			types = "object"
		}
		w.line("    %sInput:\n      type: %s", owner.Name, types)
		writeRequired(w, required)
		writeInputProperties(w, owner.Fields)
		return
	}
	w.line("    OrderInput:\n      type: object")
	w.line("      description: A whole order, of 512 KiB at most.")
	writeRequired(w, required)
	w.line("      allOf: [%s]", ref("OrderPatch"))
	w.line("      examples:")
	w.line("        - {externalId: '536365', currency: GBP, items: [{sku: 85123A, name: Lantern, quantity: 6, unitPrice: '2.55'}]}")
	w.line("    OrderPatch:\n      type: object")
	writeInputProperties(w, owner.Fields)
	w.line("      examples:")
	w.line("        - {note: Leave at the door, metadata: {gift: 'yes', coupon: null}}")
}

func writeInputProperties(w *writer, fields []*schema.Field) {
	w.line("      additionalProperties: false\n      properties:")
	for _, field := range fields {
		y, hint := inputSchema(field)
		description := strings.TrimSpace(w.descriptions[field] + " " + hint)
		switch {
		case field == schema.Version:
			y = yaml{"type: [integer, 'null']"}
			description = "In a change, the version that the order must still have. A create ignores it."
		case field == schema.Deleted:
			description = "Refused; a tombstone is not input."
		case field.SetBy == schema.ByServer:
			description = "Ignored."
		}
		w.line("        %s: %s", field.Name, y.with("description: %s", quote(description)))
	}
}

// inputSchema also returns what a caller should know about input of the field's kind.
func inputSchema(field *schema.Field) (y yaml, hint string) {
	typed := func(types ...string) yaml {
		if !field.Required {
			types = append(types, "'null'")
		}
		if len(types) == 1 {
			return yaml{"type: " + types[0]}
		}
		return yaml{"type: [" + strings.Join(types, ", ") + "]"}
	}
	//exhaustive:enforce
	switch field.Kind {
	case schema.Text:
		y = withLimit(typed("string"), "maxLength", field)
	case schema.Choice:
		y, hint = typed("string"), "A "+field.GoType.Name()+" in any letter case."
	case schema.Currency:
		y, hint = typed("string"), "In any letter case."
	case schema.Date:
		y, hint = typed("string"), "As YYYY-MM-DD."
	case schema.Money:
		y, hint = typed("string", "number"), "Up to 6 decimals, read exactly."
	case schema.Time:
		y, hint = typed("string"), "An RFC 3339 time with any offset."
	case schema.Integer:
		y = typed("integer").with("minimum: %d, maximum: %d", -field.Max, field.Max)
	case schema.Boolean:
		y = typed("boolean")
	case schema.Map:
		y = ref("MetadataInput")
	case schema.Object:
		y = ref(field.Type.Name + "Input")
	case schema.List:
		y = withLimit(typed("array"), "maxItems", field).with("items: %s", ref(field.Type.Name+"Input"))
		if field.Required {
			y = y.with("minItems: 1")
		}
	}
	return y, hint
}
