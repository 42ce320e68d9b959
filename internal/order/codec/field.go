package codec

import "github.com/orderfeed/orderfeed/pkg/contract/schema"

// FieldRenderer writes the JSON of single fields, in the bytes that they have inside an order's JSON.
type FieldRenderer struct{ stored, json []byte }

// JSON returns the field's value, or nothing if it is unset. The bytes are valid until the next call.
func (r *FieldRenderer) JSON(field *schema.Field, record schema.Record) []byte {
	r.stored = appendFields(r.stored[:0], []*schema.Field{field}, record)
	if len(r.stored) == 0 {
		return nil
	}
	kind, _, value, _ := nextElement(r.stored)
	r.json = appendValue(r.json[:0], kind, value)
	return r.json
}
