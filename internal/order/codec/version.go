// Package codec is the stored form of an order's version. It turns an order into BSON and back, and BSON straight into
// the JSON that every reader gets. It touches no store.
package codec

import (
	"bytes"
	"strings"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// Version is one stored version of an order, or its tombstone, as BSON. Its fields come in this order:
//
//	_id         TENANT/ID, and in the history TENANT/ID/VERSION
//	until       in the history, the sequence at which the next version took over; a tombstone's own sequence
//	tenant…     the Header
//	lookup      the keys by which the order is found
//	checksum…   the seal, which shows a change from outside
//	version…    the fields of contract.Order, in its order
//
// Methods without an error may panic on a document that was damaged from outside.
type Version bson.Raw

// Text is a top-level string, or "" if there is none.
func (v Version) Text(field string) string {
	text, _ := bson.Raw(v).Lookup(field).StringValueOK()
	return text
}

// Int is a top-level integer of any width, or 0 if there is none.
func (v Version) Int(field string) int64 {
	number, _ := bson.Raw(v).Lookup(field).AsInt64OK()
	return number
}

// Key is the _id. It shares the Version's memory.
func (v Version) Key() []byte {
	_, name, key, _ := nextElement(elements(v))
	// Only a projection from an index can have it elsewhere than first.
	if string(name) != "_id" {
		key = bson.Raw(v).Lookup("_id").Value
	}
	return stringValue(key)
}

// Tenant is the order's owner.
func (v Version) Tenant() string {
	tenant, _, _ := strings.Cut(string(v.Key()), "/")
	return tenant
}

// ID is the order's id. It shares the Version's memory.
func (v Version) ID() []byte {
	id := v.Key()
	id = id[bytes.IndexByte(id, '/')+1:]
	if end := bytes.IndexByte(id, '/'); end >= 0 {
		return id[:end]
	}
	return id
}

// Number is the order's version.
func (v Version) Number() int64 {
	_, _, value, _ := nextElement(v.public())
	return intValue(value)
}

// Sequence is the version's place in its tenant's commit order.
func (v Version) Sequence() int64 { return v.Int("seq") }

// Tag is the Header's.
func (v Version) Tag() int32 { return int32(v.Int("tag")) }

// PreviousTag is the Header's.
func (v Version) PreviousTag() int32 { return int32(v.Int("previousTag")) }

// Digest is what the version adds to the digest of a set of orders.
func (v Version) Digest() contract.Digest { return contract.OrderDigest(v.ID(), v.Number()) }

// UpdatedAt is when the version was made.
func (v Version) UpdatedAt() time.Time {
	at, _ := bson.Raw(v).Lookup("updatedAt").TimeOK()
	return at.UTC()
}

// public returns the elements from version on.
func (v Version) public() []byte {
	for rest := elements(v); ; {
		_, name, _, after := nextElement(rest)
		if string(name) == "version" {
			return rest
		}
		rest = after
	}
}
