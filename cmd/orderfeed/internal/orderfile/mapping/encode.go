package mapping

import (
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

// appendOrder writes the order's JSON. Lists that came as JSON text are copied, and so need not be read here.
func (a *Assembler) appendOrder(to []byte) []byte {
	to = appendFields(append(to, '{'), schema.Of(&a.order))
	for i := range a.table.bindings {
		if b, list := &a.table.bindings[i], a.valueAt(i).text; b.kind == schema.List && list != "" {
			to = append(append(appendName(to, b.field.Name), list...), ',')
		}
	}
	return closeWith(to, '}')
}

// appendFields writes a comma after each field that is set.
func appendFields(to []byte, record schema.Record) []byte {
	for _, field := range record.Type().Fields {
		if field.IsSet(record) {
			to = append(appendValue(appendName(to, field.Name), field, record), ',')
		}
	}
	return to
}

func appendValue(to []byte, field *schema.Field, record schema.Record) []byte {
	//exhaustive:enforce
	switch field.Kind {
	case schema.Text, schema.Choice, schema.Currency, schema.Date, schema.Money:
		to = appendText(to, *field.Text(record))
	case schema.Time:
		to = append(field.Time(record).UTC().AppendFormat(append(to, '"'), time.RFC3339Nano), '"')
	case schema.Integer:
		to = strconv.AppendInt(to, *field.Integer(record), 10)
	case schema.Boolean:
		to = strconv.AppendBool(to, *field.Boolean(record))
	case schema.Map:
		byKey := *field.Map(record)
		to = append(to, '{')
		for _, key := range slices.Sorted(maps.Keys(byKey)) {
			to = append(appendText(append(appendText(to, key), ':'), byKey[key]), ',')
		}
		to = closeWith(to, '}')
	case schema.Object:
		to = closeWith(appendFields(append(to, '{'), field.Object(record)), '}')
	case schema.List:
		to = append(to, '[')
		for i := range field.Len(record) {
			to = append(closeWith(appendFields(append(to, '{'), field.Element(record, i)), '}'), ',')
		}
		to = closeWith(to, ']')
	}
	return to
}

func appendName(to []byte, name string) []byte {
	return append(append(append(to, '"'), name...), '"', ':')
}

func appendText(to []byte, text string) []byte {
	to, _ = jsontext.AppendQuote(to, text) // The sheet's reader has refused invalid UTF-8.
	return to
}

// closeWith puts a bracket in place of the last comma.
func closeWith(to []byte, bracket byte) []byte {
	if to[len(to)-1] == ',' {
		to = to[:len(to)-1]
	}
	return append(to, bracket)
}
