package codec

import (
	"fmt"

	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// Header is what the store keeps with a version besides the order.
type Header struct {
	Tenant   string
	Sequence int64
	// After sums up the tenant's live orders after the version.
	After contract.State
	// Tag tells the version from one that had the same sequence before a restore. PreviousTag is that of the sequence
	// before. Versions of database format 1 have neither.
	Tag, PreviousTag int32
	// PreviousStatus is set if the version changed the status.
	PreviousStatus contract.Status
	// Action and Actor, the id of the API key, say how and by whom the version was made. Versions of database format 1
	// have neither.
	Action contract.Action
	Actor  string
	// CreateKey is the hash of the key under which the order was created, if any.
	CreateKey string
	// Fingerprint stands for what the order's source held when it was last imported, if it was.
	Fingerprint string
}

func (h Header) append(doc []byte, id string) []byte {
	doc = appendText(doc, "_id", h.Tenant+"/"+id)
	doc = appendText(doc, "tenant", h.Tenant)
	doc = bsoncore.AppendInt64Element(doc, "seq", h.Sequence)
	doc = bsoncore.AppendInt64Element(doc, "count", h.After.Count)
	doc = bsoncore.AppendInt64Element(doc, "digest", int64(h.After.Digest))
	doc = bsoncore.AppendInt32Element(doc, "tag", h.Tag)
	doc = bsoncore.AppendInt32Element(doc, "previousTag", h.PreviousTag)
	doc = appendText(doc, "previousStatus", h.PreviousStatus)
	doc = appendText(doc, "action", h.Action)
	doc = appendText(doc, "actor", h.Actor)
	doc = appendText(doc, FingerprintField, h.Fingerprint)
	return appendText(doc, "createKey", h.CreateKey)
}

// Retired is the history's form of a live version that held until the sequence.
func (v Version) Retired(until int64) Version {
	_, _, _, rest := nextElement(elements(v))
	start, doc := bsoncore.AppendDocumentStart(make([]byte, 0, len(v)+32))
	doc = appendText(doc, "_id", HistoryKey(string(v.Key()), v.Number()))
	doc = bsoncore.AppendInt64Element(doc, "until", until)
	return endDocument(append(doc, rest...), start)
}

// HistoryKey is the _id in the history of one version of the order with the live _id.
func HistoryKey(liveKey string, version int64) string {
	return fmt.Sprintf("%s/%012d", liveKey, version)
}
