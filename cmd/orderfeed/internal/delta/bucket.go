package delta

import (
	"bytes"
	"context"
	"strings"

	"github.com/orderfeed/orderfeed/internal/storage/objectstore"
)

// bucket is a table under a prefix in S3.
type bucket struct {
	objects      objectstore.UserBucket
	name, prefix string
}

// OpenBucket returns the table under a prefix of a bucket, which it reaches with the standard AWS settings.
func OpenBucket(ctx context.Context, name, prefix string) (Storage, error) {
	objects, err := objectstore.OpenUserBucket(ctx, name)
	if prefix != "" {
		prefix = strings.TrimSuffix(prefix, "/") + "/"
	}
	return bucket{objects: objects, name: name, prefix: prefix}, err
}

func (b bucket) String() string { return "s3://" + b.name + "/" + b.prefix }

func (b bucket) List(ctx context.Context, folder string) ([]objectstore.Entry, error) {
	return b.objects.ListFolder(ctx, b.prefix+folder)
}

func (b bucket) Read(ctx context.Context, path string) ([]byte, error) {
	return b.objects.Get(ctx, b.prefix+path)
}

func (b bucket) Write(ctx context.Context, path string, data []byte) error {
	return b.objects.Put(ctx, b.prefix+path, objectstore.Upload{
		Body: bytes.NewReader(data), Size: int64(len(data)), ContentType: "application/octet-stream", SHA256: hashOf(data),
	})
}

func (b bucket) Create(ctx context.Context, path string, data []byte) error {
	return b.objects.Create(ctx, b.prefix+path, data)
}

func (b bucket) Delete(ctx context.Context, paths []string) error {
	keys := make([]string, len(paths))
	for i, path := range paths {
		keys[i] = b.prefix + path
	}
	return b.objects.Delete(ctx, keys)
}
