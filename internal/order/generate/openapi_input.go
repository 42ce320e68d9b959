package main

import (
	"slices"
	"strings"

	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

// writeOrderInputs describes the bodies of a create, a PUT and a PATCH.
func writeOrderInputs(w *writer) {
	required := schema.Order.Where(isRequired)
	w.object("OrderInput", "A new order, of 512 KiB at most.")
	writeRequired(w, required)
	w.line("      allOf: [%s]", ref("OrderPatch"))
	w.line("      examples:")
	w.line("        - {externalId: '536365', email: ada@example.com, currency: EUR,")
	w.line("          items: [{sku: A1, name: Lantern, quantity: 2, unitPrice: '10.00', discount: '2.00', tax: '3.42'}],")
	w.line("          charges: [{type: SHIPPING, name: Express, amount: '5.00', tax: '0.95'}]}")

	// Validators apply a required list that stands alone, but generated types leave it out. So a typed client can send
	// back the answer of a GET, whose type allows for `fields`.
	w.object("OrderReplacement", "A whole order, of 512 KiB at most. It may be an order as it was read.")
	w.line("      allOf: [%s, {required: [%s]}]", ref("OrderPatch"), strings.Join(schema.Names(required), ", "))
	w.line("      examples:")
	w.line("        - {version: 1, currency: GBP, items: [{sku: 85123A, name: Lantern, quantity: 8, unitPrice: '2.55'}]}")

	w.object("OrderPatch", "The fields of an order in input. Null or empty text unsets a field.")
	writeInputProperties(w, schema.Order)
	w.line("      examples:")
	w.line("        - {note: Leave at the door, metadata: {gift: 'yes', coupon: null}}")
}

func isRequired(field *schema.Field) bool { return field.Required }

// writePartInput describes a type inside the order as input.
func writePartInput(w *writer, owner *schema.Type) {
	// Null unsets an object, but is no element of a list.
	types := "object"
	isObjectField := func(field *schema.Field) bool { return field.Type == owner && field.Kind == schema.Object }
	if slices.ContainsFunc(schema.Order.Fields, isObjectField) {
		types = "[object, 'null']"
	}
	w.line("    %sInput:\n      type: %s", owner.Name, types)
	writeRequired(w, owner.Where(isRequired))
	if owner == schema.Order.Field("items").Type {
		w.line("      description: An item needs a `sku` or a `name`.")
		w.line("      not: {properties: {sku: %[1]s, name: %[1]s}}", "{type: [string, 'null'], maxLength: 0}")
	}
	writeInputProperties(w, owner)
}

func writeInputProperties(w *writer, owner *schema.Type) {
	w.line("      additionalProperties: false\n      properties:")
	for _, field := range owner.Where(func(field *schema.Field) bool { return field != schema.Deleted }) {
		y, description := inputSchema(field), w.descriptions[field]
		switch {
		case field == schema.ID:
			y = y.with("pattern: '^(ord_|$)'")
			description = "An id that was read is ignored. Send your own id as `externalId`."
		case field == schema.Version:
			y = yaml{"type: [integer, 'null']", "minimum: 0"}
			description = "In a change, the version that the order must still have. A create ignores it."
		case field.SetBy == schema.ByServer && field.Kind == schema.Money:
			description = "In a create, it must equal the computed amount. A change ignores it."
		case field.Kind == schema.Money && (owner.Name == "OrderPayment" || owner.Name == "OrderRefund"):
			y = ref("PositiveMoneyInput")
		case field.Kind == schema.List && owner.Name == "OrderShipment":
			y = y.with("minItems: 1")
		case owner.Name == "LineQuantity":
			y = yaml{"type: integer", "minimum: 1"}.with("maximum: %d", field.Max)
		case field.SetBy == schema.ByServer:
			description = "Ignored."
		}
		w.line("        %s: %s", field.Name, y.with("description: %s", quote(description)))
	}
}

func inputSchema(field *schema.Field) (y yaml) {
	typed := func(name string) yaml {
		if field.Required {
			return yaml{"type: " + name}
		}
		return yaml{"type: [" + name + ", 'null']"}
	}
	// A required field must not have its zero value, which is unset.
	ifRequired := func(y yaml, rule string) yaml {
		if field.Required {
			return append(y, rule)
		}
		return y
	}
	//exhaustive:enforce
	switch field.Kind {
	case schema.Text:
		y = ifRequired(withLimit(typed("string"), "maxLength", field), "minLength: 1")
	case schema.Choice:
		choices := strings.Join(field.Choices, ", ")
		if !field.Required {
			choices += ", null"
		}
		y = typed("string").with("enum: [%s]", choices)
	case schema.Currency:
		y = typed("string").with("pattern: '^[A-Za-z]{3}$'")
	case schema.Date:
		y = typed("string").with(`pattern: '^(\d{4}-\d\d-\d\d)?$'`)
	case schema.Money:
		y = ref("OptionalMoneyInput")
		if field.Required {
			y = ref("MoneyInput")
		}
	case schema.Time:
		y = ref("TimeInput")
	case schema.Integer:
		y = ifRequired(typed("integer").with("minimum: %d, maximum: %d", -field.Max, field.Max), "not: {enum: [0]}")
	case schema.Boolean:
		y = typed("boolean")
	case schema.Map:
		y = ref("MetadataInput")
	case schema.Object:
		y = ref(field.Type.Name + "Input")
	case schema.List:
		y = withLimit(typed("array"), "maxItems", field).with("items: %s", ref(field.Type.Name+"Input"))
		y = ifRequired(y, "minItems: 1")
	}
	return y
}
