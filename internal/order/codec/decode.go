package codec

import (
	"bytes"
	"strconv"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

// Order decodes the version. It fails with INVALID_STATE on a field that this release does not know, because whatever
// was made from the order would lack that field.
func (v Version) Order() (order contract.Order, err error) {
	err = v.Decode(&order)
	return order, err
}

// Decode is Order for a caller that reads many in turn. It overwrites the order, and the memory of its items and
// metadata. All the order's strings share one allocation.
func (v Version) Decode(order *contract.Order) error {
	v = v[:len(v):len(v)]
	d := decoder{copied: string(v)}
	clear(order.Items)
	clear(order.Metadata)
	*order = contract.Order{ID: d.share(v.ID()), Items: order.Items[:0], Metadata: order.Metadata}
	if path, unknown := d.readFields(schema.Of(order), v.public()); unknown {
		return contract.Errorf(contract.CodeInvalidState,
			"Order %s has a stored field %q that this release of Orderfeed cannot read, and would lose. "+
				"Ask the server's operator to upgrade it.", order.ID, path)
	}
	return nil
}

// decoder has a copy of a version that has no spare capacity.
type decoder struct{ copied string }

// share returns the copy of a slice of the version. The slice's capacity tells where it starts.
func (d decoder) share(part []byte) string { return d.copied[len(d.copied)-cap(part):][:len(part)] }

// readFields stops at the first field that it does not know by name and type, and returns its path.
func (d decoder) readFields(record schema.Record, members []byte) (path string, unknown bool) {
	expected := record.Type().Fields
	for len(members) > 0 {
		if !readable[members[0]] {
			return string(members[1:bytes.IndexByte(members, 0)]), true
		}
		stored, name, value, rest := nextElement(members)
		members = rest
		// Fields are stored in the order of their definition, so the search goes on from the last one.
		for len(expected) > 0 && expected[0].Name != string(name) {
			expected = expected[1:]
		}
		var field *schema.Field
		if len(expected) > 0 {
			field, expected = expected[0], expected[1:]
		} else {
			field = record.Type().Field(string(name))
		}
		if field == nil || field == schema.ID {
			return string(name), true
		}
		if stored == bson.TypeString && field.IsString() { // Most values are, and a call for each would be slow.
			*field.Text(record) = d.share(stringValue(value))
		} else if inner, unknown := d.readValue(field, record, stored, value); unknown {
			return field.Name + inner, true
		}
	}
	return "", false
}

// readValue is like readFields. Its path starts after the field's name.
func (d decoder) readValue(field *schema.Field, record schema.Record, stored bson.Type, value []byte) (path string, unknown bool) {
	//exhaustive:enforce
	switch field.Kind {
	case schema.Text, schema.Choice, schema.Currency, schema.Date, schema.Money:
		// readFields has taken those that are stored as strings.
	case schema.Time:
		if stored == bson.TypeDateTime {
			field.Time(record).Time = time.UnixMilli(intValue(value)).UTC()
			return "", false
		}
	case schema.Integer:
		if stored == bson.TypeInt64 || stored == bson.TypeInt32 {
			*field.Integer(record) = intValue(value)
			return "", false
		}
	case schema.Boolean:
		if stored == bson.TypeBoolean {
			*field.Boolean(record) = value[0] != 0
			return "", false
		}
	case schema.Map:
		if stored == bson.TypeEmbeddedDocument {
			return d.readMap(field.Map(record), elements(value))
		}
	case schema.Object:
		return d.readObject(field.Object(record), stored, value)
	case schema.List:
		if stored == bson.TypeArray {
			return d.readList(field, record, elements(value))
		}
	}
	return "", true
}

func (d decoder) readObject(object schema.Record, stored bson.Type, value []byte) (path string, unknown bool) {
	if stored != bson.TypeEmbeddedDocument {
		return "", true
	}
	if inner, unknown := d.readFields(object, elements(value)); unknown {
		return "." + inner, true
	}
	return "", false
}

func (d decoder) readMap(into *map[string]string, members []byte) (path string, unknown bool) {
	if *into == nil {
		*into = map[string]string{}
	}
	for len(members) > 0 {
		if bson.Type(members[0]) != bson.TypeString {
			return "." + string(members[1:bytes.IndexByte(members, 0)]), true
		}
		_, key, value, rest := nextElement(members)
		(*into)[d.share(key)] = d.share(stringValue(value))
		members = rest
	}
	return "", false
}

func (d decoder) readList(field *schema.Field, record schema.Record, members []byte) (path string, unknown bool) {
	length := 0
	for rest := members; len(rest) > 0; length++ {
		if !readable[rest[0]] {
			return "[" + strconv.Itoa(length) + "]", true
		}
		_, _, _, rest = nextElement(rest)
	}
	field.SetLen(record, length)
	for i := range length {
		stored, _, value, rest := nextElement(members)
		if inner, unknown := d.readObject(field.Element(record, i), stored, value); unknown {
			return "[" + strconv.Itoa(i) + "]" + inner, true
		}
		members = rest
	}
	return "", false
}
