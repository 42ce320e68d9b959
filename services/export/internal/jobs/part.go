package jobs

import (
	"github.com/orderfeed/orderfeed/internal/storage/objectstore"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// Part is a file that is ready. Parts are numbered as they become ready, so an empty range leaves no hole.
type Part struct {
	JobID   string            `bson:"job"`
	Index   int               `bson:"index"`
	Kind    contract.PartKind `bson:"kind"`
	Key     string            `bson:"key"`
	Records int64             `bson:"records"`
	Bytes   int64             `bson:"bytes"`
	SHA256  string            `bson:"sha256"`

	// Parts of database format 1 lack the remaining fields.
	ETag string `bson:"etag,omitempty"`
	// SignedDigest and SignedContent have the bits of the two digests of the versions that start in the part.
	SignedDigest  int64 `bson:"digest"`
	SignedContent int64 `bson:"content"`
	// Range is set if the part has all of the job's orders in that range, each of them whole. Only then can it be reused.
	Range *IDRange `bson:"range,omitempty"`
	// Writer is the Store's Writer in the process that wrote the file.
	Writer string `bson:"writer,omitempty"`
}

// IDRange is a range of order ids. It excludes After and includes Through, and "" is no bound.
type IDRange struct {
	After   string `bson:"after"`
	Through string `bson:"through"`
}

// Object is the part's file in the bucket.
func (p Part) Object() objectstore.Object {
	return objectstore.Object{Key: p.Key, Size: p.Bytes, SHA256: p.SHA256, ETag: p.ETag}
}

// StoredAs is the part with that object as its file.
func (p Part) StoredAs(object objectstore.Object) Part {
	p.Key, p.Bytes, p.SHA256, p.ETag = object.Key, object.Size, object.SHA256, object.ETag
	return p
}
