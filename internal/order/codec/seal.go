package codec

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"sync"

	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"

	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// A version's seal is two fields that stand just before the order. "content" is the content digest of its JSON as it was
// committed. "checksum" is a CRC of the id and of the BSON from "content" on. While the CRC fits, the JSON need not be
// made and hashed again to know that it is unchanged.
const (
	checksumField = "checksum"
	contentField  = "content"
)

var (
	castagnoli  = crc32.MakeTable(crc32.Castagnoli)
	jsonBuffers = sync.Pool{New: func() any { return new([]byte) }}
)

// seal points into a version. Its values are nil if the version lacks them.
type seal struct {
	checksum, content []byte
	// covered runs from the content field to the version's end.
	covered []byte
}

func (v Version) seal() (found seal) {
	for rest := elements(v); ; {
		_, name, value, after := nextElement(rest)
		switch string(name) {
		case checksumField:
			found.checksum = value
		case contentField:
			found.content, found.covered = value, rest
			return found
		case "version":
			return found
		}
		rest = after
	}
}

func (s seal) sum(id []byte) int32 {
	return int32(crc32.Update(crc32.Checksum(id, castagnoli), castagnoli, s.covered))
}

func appendBlankSeal(doc []byte) []byte {
	return bsoncore.AppendInt64Element(bsoncore.AppendInt32Element(doc, checksumField, 0), contentField, 0)
}

func (v Version) fillSeal() {
	blank := v.seal()
	binary.LittleEndian.PutUint64(blank.content, uint64(v.hashJSON()))
	binary.LittleEndian.PutUint32(blank.checksum, uint32(blank.sum(v.ID())))
}

func (v Version) hashJSON() contract.Digest {
	json := jsonBuffers.Get().(*[]byte)
	defer jsonBuffers.Put(json)
	*json = v.AppendJSON((*json)[:0])
	return contract.ContentDigest(*json)
}

// SealedContent is the content digest with which the version was committed, whatever it holds now.
func (v Version) SealedContent() contract.Digest { return contract.Digest(v.Int(contentField)) }

// Content returns the content digest with which the version was committed. It fails with DIGEST_MISMATCH, naming the
// order, if the version now holds anything else.
func (v Version) Content() (contract.Digest, error) {
	content, intact, err := v.compareWithSeal()
	if err != nil || !intact {
		return content, contract.Errorf(contract.CodeDigestMismatch,
			"Order %s is not as it was committed: the database was changed from outside. "+
				"Ask its operator to run `orderfeed check`.", v.ID())
	}
	return content, nil
}

func (v Version) compareWithSeal() (content contract.Digest, intact bool, err error) {
	defer background.Recover(&err)
	stored := v.seal()
	if stored.content == nil {
		return 0, false, nil
	}
	content = contract.Digest(intValue(stored.content))
	if stored.checksum != nil && int32(intValue(stored.checksum)) == stored.sum(v.ID()) {
		return content, true, nil
	}
	// Other BSON can give the same JSON, as when mongoimport has narrowed the integers.
	return content, v.hashJSON() == content, nil
}

// Resealed is the version with lookup keys and a seal for what it holds now.
// It fails if that is not a readable order.
func (v Version) Resealed() (_ Version, err error) {
	defer background.Recover(&err)
	if v.Int("version") < 1 || v.Sequence() < 1 || v.Text("tenant") != v.Tenant() || v.UpdatedAt().IsZero() {
		return nil, errors.New("the document lacks its version, sequence, tenant or time")
	}
	return v.withOrder(v.public()), nil
}

// withOrder is the version's header with an order's elements, and with lookup keys and a seal for them.
func (v Version) withOrder(order []byte) Version {
	start, doc := bsoncore.AppendDocumentStart(make([]byte, 0, len(v)+32))
	for rest, orderBytes := elements(v), len(v.public()); len(rest) > orderBytes; {
		_, name, _, after := nextElement(rest)
		if string(name) != checksumField && string(name) != contentField && string(name) != LookupField {
			doc = append(doc, rest[:len(rest)-len(after)]...)
		}
		rest = after
	}
	return endVersion(doc, start, order)
}

// endVersion completes a document that has its header: with the lookup keys, the seal and the order's elements.
func endVersion(doc []byte, start int32, order []byte) Version {
	doc = appendBlankSeal(appendLookup(doc, order))
	version := Version(endDocument(append(doc, order...), start))
	version.fillSeal()
	return version
}
