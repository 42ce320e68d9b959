package main

import "github.com/orderfeed/orderfeed/pkg/contract/schema"

func editable(field *schema.Field) bool { return field.SetBy == schema.ByCaller }

func writePatch(w *writer) {
	w.line("// %s\n\npackage client\n", notice)
	w.line(`import "github.com/orderfeed/orderfeed/pkg/contract"`)
	// A patch replaces a list whole, so its elements need no patch type.
	merged := func(field *schema.Field) bool { return editable(field) && field.Kind == schema.Object }
	for _, owner := range distinctTypes(merged) {
		w.line("\n// %[1]sPatch is a JSON Merge Patch of a contract.%[1]s.\ntype %[1]sPatch struct {", owner.Name)
		for _, field := range owner.Where(editable) {
			goType, description := field.GoType.String(), w.descriptions[field]
			//exhaustive:enforce
			switch field.Kind {
			case schema.Text, schema.Choice, schema.Currency, schema.Date, schema.Money, schema.Time, schema.Integer, schema.Boolean:
			case schema.Map:
				goType = "MetadataPatch"
			case schema.Object:
				goType = field.Type.Name + "Patch"
			case schema.List:
				description += " It replaces the whole list."
			}
			w.line("// %s\n%s Change[%s] `json:\"%s,omitzero\"`", description, field.GoName, goType, field.Name)
		}
		w.line("}")
	}
}
