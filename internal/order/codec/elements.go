package codec

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"go.mongodb.org/mongo-driver/v2/bson"
)

// These read the few BSON types that the store writes. The driver's readers allocate for each element and check again
// what MongoDB has checked, which would be most of an export's time.

// elements returns a document's elements, without its length and its final zero.
func elements(document []byte) []byte { return document[4 : len(document)-1] }

// readable marks the BSON types that nextElement reads. It panics on any other.
var readable = [256]bool{
	bson.TypeString: true, bson.TypeEmbeddedDocument: true, bson.TypeArray: true,
	bson.TypeInt64: true, bson.TypeDateTime: true, bson.TypeInt32: true, bson.TypeBoolean: true,
}

func nextElement(elements []byte) (kind bson.Type, name, value, rest []byte) {
	kind = bson.Type(elements[0])
	end := bytes.IndexByte(elements, 0)
	name, rest = elements[1:end], elements[end+1:]
	var size int
	switch kind {
	case bson.TypeString:
		size = 4 + int(binary.LittleEndian.Uint32(rest))
	case bson.TypeEmbeddedDocument, bson.TypeArray:
		size = int(binary.LittleEndian.Uint32(rest))
	case bson.TypeInt64, bson.TypeDateTime:
		size = 8
	case bson.TypeInt32:
		size = 4
	case bson.TypeBoolean:
		size = 1
	default:
		panic(fmt.Sprintf("stored order has a field %q of BSON type %s, which Orderfeed never writes", name, kind))
	}
	return kind, name, rest[:size], rest[size:]
}

func stringValue(value []byte) []byte { return value[4 : len(value)-1] }

// intValue reads an integer of either width, or a time as Unix milliseconds.
func intValue(value []byte) int64 {
	if len(value) == 4 {
		return int64(int32(binary.LittleEndian.Uint32(value)))
	}
	return int64(binary.LittleEndian.Uint64(value))
}
