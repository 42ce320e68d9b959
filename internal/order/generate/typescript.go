package main

import "github.com/orderfeed/orderfeed/pkg/contract/schema"

func writeTypeScript(w *writer) {
	w.line("// %s", notice)
	for _, owner := range distinctTypes(anyField) {
		w.line("\ninterface %s {", owner.Name)
		for _, field := range owner.Fields {
			// The server gives these to every order and every tombstone.
			inEveryOrder := field.Tombstone && field.SetBy != schema.ByCaller && field != schema.Deleted
			name := field.Name
			if field.OmitEmpty && !inEveryOrder {
				name += "?"
			}
			w.line("  /** %s */\n  %s: %s;", w.descriptions[field], name, typeScriptType(field))
		}
		w.line("}")
	}
}

func typeScriptType(field *schema.Field) (name string) {
	//exhaustive:enforce
	switch field.Kind {
	case schema.Text, schema.Choice, schema.Currency, schema.Date, schema.Money, schema.Time:
		name = "string"
	case schema.Integer:
		name = "number"
	case schema.Boolean:
		name = "boolean"
	case schema.Map:
		name = "Record<string, string>"
	case schema.Object:
		name = field.Type.Name
	case schema.List:
		name = field.Type.Name + "[]"
	}
	return name
}
