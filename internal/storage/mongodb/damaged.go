package mongodb

import (
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"
)

// DecodeReadable decodes those fields of a document that fit their types, and reports whether any did not. Work that
// reads the records of many tenants uses it, so that one damaged record does not fail the others.
func DecodeReadable[Document any](raw bson.Raw, document *Document) (damaged bool) {
	if bson.Unmarshal(raw, document) == nil {
		return false
	}
	fields, _ := raw.Elements() // After an error these are the fields before it.
	for _, field := range fields {
		_ = bson.Unmarshal(bsoncore.BuildDocument(nil, field), document)
	}
	return true
}
