// Package rules decides what an order may hold and how it may change. It touches no store: each function takes an
// order and a request, and gives the next order or the error that names every fault.
package rules

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/orderfeed/orderfeed/internal/api/input"
	"github.com/orderfeed/orderfeed/internal/order/money"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

// inputNames are the fields that a body may have. What a client has read it can send back, but for a tombstone.
var inputNames = schema.Names(schema.LiveFields(nil))

var (
	skuField          = itemsField.Type.Field("sku")
	nameField         = itemsField.Type.Field("name")
	shippedItemsField = shipmentsField.Type.Field("items")
)

// reader reads a body onto an order, or onto one of its entries.
type reader struct {
	*input.Body
	// current is the order that the body changes. It is nil if all that is read is new.
	current *contract.Order
	// emptied are the order's fields that the body gave as [] or false, which is not the same as leaving them out.
	emptied []*schema.Field
	// stored is the current order's text. It is collected when it is first needed.
	stored map[fieldText]bool
}

type fieldText struct {
	field *schema.Field
	text  string
}

// merge reads the body as a JSON Merge Patch: null unsets, objects merge, and all else replaces.
func (r *reader) merge(order *contract.Order) {
	for name := range r.Fields(inputNames...) {
		switch field := schema.Order.Field(name); {
		case field == schema.ID:
			input.ParsedNumber(r.Body, checkID)
		case field == schema.Version && r.current != nil:
			// In a change, it is the version that the order must still have.
			if !r.Null() {
				order.Version = r.Int(0, math.MaxInt64)
			}
		case field.SetBy == schema.ByServer && (field.Kind != schema.Money || r.current != nil):
			// Only a create has its totals read, to compare them.
			r.Raw()
		default:
			explicit := r.Kind() == '[' || r.Kind() == 'f'
			r.mergeField(field, schema.Of(order))
			if explicit && !field.IsSet(schema.Of(order)) {
				r.emptied = append(r.emptied, field)
			}
		}
	}
}

// checkID lets an id that was read be sent back. Any other is the caller's own, and would be lost.
func checkID(id string) (string, error) {
	if !strings.HasPrefix(id, "ord_") {
		return "", errors.New("is set by the server; send your own id as externalId")
	}
	return id, nil
}

func (r *reader) mergeField(field *schema.Field, record schema.Record) {
	//exhaustive:enforce
	switch field.Kind {
	case schema.Text:
		*field.Text(record) = r.text(field, limitOf(field))
	case schema.Choice:
		*field.Text(record) = input.Parsed(r.Body, input.OneOf(field.Choices...))
	case schema.Currency:
		*field.Text(record) = input.Parsed(r.Body, parseCurrency)
	case schema.Date:
		*field.Text(record) = input.Parsed(r.Body, parseDate)
	case schema.Money:
		*field.Money(record) = r.money(field)
	case schema.Time:
		field.Time(record).Time = input.Parsed(r.Body, r.parseTime)
	case schema.Integer:
		*field.Integer(record) = r.integer(field)
	case schema.Boolean:
		*field.Boolean(record) = r.Bool()
	case schema.Map:
		r.mergeMap(field, record)
	case schema.Object:
		if r.Null() {
			field.Clear(record)
		} else {
			r.mergeObject(field.Object(record))
		}
	case schema.List:
		r.readList(field, record)
	}
}

func (r *reader) text(field *schema.Field, limit int) string {
	text := r.Text(limit)
	if hasNUL(text) && !r.isStored(field, text) {
		r.Fault("must not hold the character U+0000 (NUL)")
	}
	return text
}

func hasNUL(text string) bool { return strings.IndexByte(text, 0) >= 0 }

// isStored reports whether the current order has the text in the field. Earlier releases took U+0000.
func (r *reader) isStored(field *schema.Field, text string) bool {
	if r.stored == nil && r.current != nil {
		r.stored = map[fieldText]bool{}
		schema.Of(r.current).Walk(func(field *schema.Field, record schema.Record) {
			if field.Kind == schema.Text {
				r.stored[fieldText{field, *field.Text(record)}] = true
			}
			if field.Kind == schema.Map {
				for _, value := range *field.Map(record) {
					r.stored[fieldText{field, value}] = true
				}
			}
		})
	}
	return r.stored[fieldText{field, text}]
}

func (r *reader) money(field *schema.Field) contract.Money {
	if field.Rate {
		return input.ParsedNumber(r.Body, money.ParseRate)
	}
	return input.ParsedNumber(r.Body, money.Parse)
}

func (r *reader) integer(field *schema.Field) int64 {
	faultsBefore, isNumber := len(r.Faults), r.Kind() == '0'
	value := r.Int(-field.Max, field.Max)
	if len(r.Faults) > faultsBefore && isNumber && field.Name == "quantity" {
		r.Faults[faultsBefore].Reason += "; for a fraction, count in a smaller unit, such as grams"
	}
	return value
}

// parseTime refuses the zero time in what is new. It stands for no time, so another would take its place.
func (r *reader) parseTime(text string) (time.Time, error) {
	parsed, err := input.ParseTime(text)
	if err == nil && parsed.IsZero() && r.current == nil {
		return parsed, errors.New("must be after 0001-01-01T00:00:00Z; for no time, send null or leave it out")
	}
	return parsed, err
}

// unlimited is for what only the size of the whole order limits. The store checks that size.
const unlimited = math.MaxInt

func limitOf(field *schema.Field) int { return cmp.Or(int(field.Max), unlimited) }

func (r *reader) mergeObject(object schema.Record) {
	faultsBefore := len(r.Faults)
	isObject := r.Kind() == '{' || r.Kind() == 'n'
	for name := range r.Fields(object.Type().Names...) {
		r.mergeField(object.Type().Field(name), object)
	}
	if !isObject {
		return
	}
	if object.Type() == itemsField.Type && !skuField.IsSet(object) && !nameField.IsSet(object) {
		r.Require(skuField.Name, faultsBefore, "is required, unless the item has a name")
	}
	requireFields(r.Body, object, faultsBefore)
}

// requireFields notes each required field that is unset, unless it got another fault after the first faultsBefore.
func requireFields(body *input.Body, record schema.Record, faultsBefore int) {
	for _, field := range record.Type().Fields {
		if !field.Required || field.IsSet(record) {
			continue
		}
		reason := "is required"
		if field.Kind == schema.Integer {
			reason = "is required, and must not be 0"
		}
		if field.Kind == schema.List {
			reason = "must have at least one item"
		}
		body.Require(field.Name, faultsBefore, reason)
	}
}

func (r *reader) readList(field *schema.Field, record schema.Record) {
	const usualLength = 4
	field.Clear(record)
	length, isArray := 0, r.Kind() == '['
	for i := range r.Elements(limitOf(field)) {
		if i == field.Len(record) {
			field.Resize(record, max(usualLength, 2*i))
		}
		r.mergeObject(field.Element(record, i))
		length++
	}
	field.SetLen(record, length)
	if field == shippedItemsField && isArray && length == 0 {
		r.Fault("must have at least one item; leave it out to ship all that is left")
	}
}

// mergeMap makes a new map, as the old one may belong to the order's current version too.
func (r *reader) mergeMap(field *schema.Field, record schema.Record) {
	if r.Null() {
		field.Clear(record)
		return
	}
	merged := map[string]string{}
	maps.Copy(merged, *field.Map(record))
	for key := range r.Members() {
		switch {
		case key == "" || utf8.RuneCountInString(key) > schema.MaxKey || hasNUL(key):
			r.Raw()
			r.Fault("a key must have 1 to %d characters, and no U+0000 (NUL)", schema.MaxKey)
		case r.Null():
			delete(merged, key)
		default:
			merged[key] = r.text(field, unlimited)
		}
	}
	if len(merged) > limitOf(field) {
		r.Fault("must have at most %d keys", field.Max)
	}
	*field.Map(record) = merged
}

func parseDate(text string) (string, error) {
	text = strings.TrimSpace(text)
	if _, err := time.Parse(time.DateOnly, text); err != nil {
		return "", errors.New("must be a date as YYYY-MM-DD, such as 2027-01-09")
	}
	return text, nil
}
