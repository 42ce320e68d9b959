package codec

import (
	"bytes"
	"maps"
	"slices"
	"strconv"

	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"

	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

// Encode makes the live form of an order's version.
func Encode(order *contract.Order, header Header) Version {
	fields := appendOrder(make([]byte, 0, 1024+192*len(order.Items)+len(order.Note)), order)
	start, doc := bsoncore.AppendDocumentStart(make([]byte, 0, headerBytes+len(fields)))
	return endVersion(header.append(doc, order.ID), start, fields)
}

// headerBytes is room for what usually comes before the order in a version.
const headerBytes = 448

// Holds reports whether the version has exactly this order.
func (v Version) Holds(order *contract.Order) bool {
	return bytes.Equal(appendOrder(nil, order), v.public())
}

// storedFields follow the version, which marks the start of the order in a document. The id is part of the _id.
var storedFields = schema.Order.Where(func(field *schema.Field) bool { return field != schema.ID && field != schema.Version })

func appendOrder(doc []byte, order *contract.Order) []byte {
	doc = bsoncore.AppendInt64Element(doc, schema.Version.Name, order.Version)
	return appendFields(doc, storedFields, schema.Of(order))
}

// appendFields leaves out what JSON leaves out, as the JSON is made from these bytes alone.
func appendFields(doc []byte, fields []*schema.Field, record schema.Record) []byte {
	for _, field := range fields {
		//exhaustive:enforce
		switch field.Kind {
		case schema.Text, schema.Choice, schema.Currency, schema.Date, schema.Money:
			doc = appendText(doc, field.Name, *field.Text(record))
		case schema.Time:
			doc = appendTime(doc, field.Name, *field.Time(record))
		case schema.Integer:
			if value := *field.Integer(record); value != 0 || !field.OmitEmpty {
				doc = bsoncore.AppendInt64Element(doc, field.Name, value)
			}
		case schema.Boolean:
			if value := *field.Boolean(record); value || !field.OmitEmpty {
				doc = bsoncore.AppendBooleanElement(doc, field.Name, value)
			}
		case schema.Map:
			doc = appendMap(doc, field.Name, *field.Map(record))
		case schema.Object:
			if field.IsSet(record) {
				doc = appendObject(doc, field.Name, field.Object(record))
			}
		case schema.List:
			doc = appendList(doc, field, record)
		}
	}
	return doc
}

func appendObject(doc []byte, name string, object schema.Record) []byte {
	start, doc := bsoncore.AppendDocumentElementStart(doc, name)
	return endDocument(appendFields(doc, object.Type().Fields, object), start)
}

func appendList(doc []byte, field *schema.Field, record schema.Record) []byte {
	if field.Len(record) == 0 {
		return doc
	}
	start, doc := bsoncore.AppendArrayElementStart(doc, field.Name)
	for i := range field.Len(record) {
		doc = appendObject(doc, strconv.Itoa(i), field.Element(record, i))
	}
	return endDocument(doc, start)
}

func appendMap(doc []byte, name string, values map[string]string) []byte {
	if len(values) == 0 {
		return doc
	}
	keys := slices.AppendSeq(make([]string, 0, 8), maps.Keys(values))
	slices.Sort(keys)
	start, doc := bsoncore.AppendDocumentElementStart(doc, name)
	for _, key := range keys {
		doc = bsoncore.AppendStringElement(doc, key, values[key])
	}
	return endDocument(doc, start)
}

func appendText[Text ~string](doc []byte, name string, text Text) []byte {
	if text == "" {
		return doc
	}
	return bsoncore.AppendStringElement(doc, name, string(text))
}

func appendTime(doc []byte, name string, t contract.Time) []byte {
	if t.IsZero() {
		return doc
	}
	return bsoncore.AppendTimeElement(doc, name, t.Time)
}

func endDocument(doc []byte, start int32) []byte {
	doc, _ = bsoncore.AppendDocumentEnd(doc, start) // It fails only on a start that the driver did not give.
	return doc
}
