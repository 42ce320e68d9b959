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

// merge reads a body onto an order as a JSON Merge Patch: null unsets, objects merge, and all else replaces.
func merge(body *input.Body, order *contract.Order, creating bool) {
	for name := range body.Fields(inputNames...) {
		field := schema.Order.Field(name)
		if field != schema.Version || creating {
			mergeField(body, field, schema.Of(order))
		} else if !body.Null() {
			// In a change, it is the version that the order must still have.
			order.Version = body.Int(0, math.MaxInt64)
		}
	}
}

func mergeField(body *input.Body, field *schema.Field, record schema.Record) {
	if field.SetBy == schema.ByServer {
		body.Raw()
		return
	}
	//exhaustive:enforce
	switch field.Kind {
	case schema.Text:
		*field.Text(record) = body.Text(limitOf(field))
	case schema.Choice:
		*field.Text(record) = input.Parsed(body, input.OneOf(field.Choices...))
	case schema.Currency:
		*field.Text(record) = input.Parsed(body, parseCurrency)
	case schema.Date:
		*field.Text(record) = input.Parsed(body, parseDate)
	case schema.Money:
		*field.Money(record) = input.ParsedNumber(body, money.Parse)
	case schema.Time:
		field.Time(record).Time = input.Parsed(body, input.ParseTime)
	case schema.Integer:
		*field.Integer(record) = body.Int(-field.Max, field.Max)
	case schema.Boolean:
		*field.Boolean(record) = body.Bool()
	case schema.Map:
		mergeMap(body, field, record)
	case schema.Object:
		if body.Null() {
			field.Clear(record)
		} else {
			mergeObject(body, field.Object(record))
		}
	case schema.List:
		readList(body, field, record)
	}
}

// unlimited is for what only the size of the whole order limits. The store checks that size.
const unlimited = math.MaxInt

func limitOf(field *schema.Field) int { return cmp.Or(int(field.Max), unlimited) }

func mergeObject(body *input.Body, object schema.Record) {
	faultsBefore := len(body.Faults)
	isObject := body.Kind() == '{' || body.Kind() == 'n'
	for name := range body.Fields(object.Type().Names...) {
		mergeField(body, object.Type().Field(name), object)
	}
	if isObject {
		requireFields(body, object, faultsBefore)
	}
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

func readList(body *input.Body, field *schema.Field, record schema.Record) {
	const usualLength = 4
	field.Clear(record)
	length := 0
	for i := range body.Elements(limitOf(field)) {
		if i == field.Len(record) {
			field.Resize(record, max(usualLength, 2*i))
		}
		mergeObject(body, field.Element(record, i))
		length++
	}
	field.SetLen(record, length)
}

// mergeMap makes a new map, as the old one may belong to the order's current version too.
func mergeMap(body *input.Body, field *schema.Field, record schema.Record) {
	if body.Null() {
		field.Clear(record)
		return
	}
	merged := map[string]string{}
	maps.Copy(merged, *field.Map(record))
	for key := range body.Members() {
		switch {
		case key == "" || utf8.RuneCountInString(key) > schema.MaxKey || strings.ContainsRune(key, 0):
			body.Raw()
			body.Fault("a key must have 1 to %d characters, and no NUL", schema.MaxKey)
		case body.Null():
			delete(merged, key)
		default:
			merged[key] = body.Text(unlimited)
		}
	}
	if len(merged) > limitOf(field) {
		body.Fault("must have at most %d keys", field.Max)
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
