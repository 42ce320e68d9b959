package codec

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// LookupField lists the keys by which an order is found: one for its email address and one for each reference. They are
// made from the order, so that one index serves them all and letter case needs no collation. An order with none of these
// values lacks the field.
const LookupField = "lookup"

// referenceFields names the reference in the entries of each list that has one.
var referenceFields = map[string]string{"payments": "reference", "refunds": "reference", "shipments": "trackingNumber"}

// FoldEmail gives one spelling for every letter case of an address, and however its accents are encoded.
func FoldEmail(email string) string {
	// Fold alone swaps the two cases of Cherokee letters.
	return norm.NFC.String(cases.Fold().String(strings.ToUpper(norm.NFD.String(email))))
}

// EmailKey is the key of an email address. Spaces around it do not count, as forms and spreadsheets often leave some.
func EmailKey(email string) string { return "e" + FoldEmail(strings.TrimSpace(email)) }

// ReferenceKey is the key of a payment's or refund's reference, or of a tracking number.
func ReferenceKey(reference string) string { return "r" + reference }

// appendLookup appends the LookupField for an order's elements. It reads them without the schema, so it also serves an
// order that has a field of a later release.
func appendLookup(doc, order []byte) []byte {
	var keys []string
	for len(order) > 0 {
		kind, name, value, rest := nextElement(order)
		order = rest
		if kind == bson.TypeString && string(name) == "email" {
			keys = append(keys, EmailKey(string(stringValue(value))))
		} else if kind == bson.TypeArray && referenceFields[string(name)] != "" {
			keys = appendReferenceKeys(keys, elements(value), referenceFields[string(name)])
		}
	}
	if len(keys) == 0 {
		return doc
	}
	slices.Sort(keys)
	start, doc := bsoncore.AppendArrayElementStart(doc, LookupField)
	for i, key := range slices.Compact(keys) {
		doc = bsoncore.AppendStringElement(doc, strconv.Itoa(i), key)
	}
	return endDocument(doc, start)
}

func appendReferenceKeys(keys []string, entries []byte, field string) []string {
	for len(entries) > 0 {
		_, _, entry, rest := nextElement(entries)
		entries = rest
		if reference, found := bsoncore.Document(entry).Lookup(field).StringValueOK(); found {
			keys = append(keys, ReferenceKey(reference))
		}
	}
	return keys
}

// SameLookup reports whether two versions have the same LookupField.
func (v Version) SameLookup(other Version) bool {
	return bytes.Equal(bson.Raw(v).Lookup(LookupField).Value, bson.Raw(other).Lookup(LookupField).Value)
}
