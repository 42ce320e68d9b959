package codec

import (
	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// FingerprintField holds the Header's Fingerprint.
const FingerprintField = "fingerprint"

// WithFingerprint is the same version with another fingerprint. The seal does not cover that field.
func (v Version) WithFingerprint(fingerprint string) Version {
	start, doc := bsoncore.AppendDocumentStart(make([]byte, 0, len(v)+64))
	order := v.public()
	for rest := elements(v); len(rest) > len(order); {
		_, name, _, after := nextElement(rest)
		if string(name) != FingerprintField {
			doc = append(doc, rest[:len(rest)-len(after)]...)
		}
		if string(name) == "tenant" {
			doc = appendText(doc, FingerprintField, fingerprint)
		}
		rest = after
	}
	return endDocument(append(doc, order...), start)
}

// AppendValue appends bytes that are equal exactly for equal orders, and stay so when the order gains optional fields.
func AppendValue(value []byte, order *contract.Order) []byte { return appendOrder(value, order) }
