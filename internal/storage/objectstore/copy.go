package objectstore

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// ErrSourceLost says that the object to be copied is gone, or no longer has its bytes.
var ErrSourceLost = errors.New("the object is no longer as it was stored")

// Object is a stored object, with what proves a copy of it.
type Object struct {
	Key  string
	Size int64
	// SHA256 is in lower-case hex. ETag is what the server answered when it stored the object.
	SHA256, ETag string
}

// Copy makes a second object with the source's bytes, inside the server. A Copy that failed may still have stored
// something under the key.
func (s Store) Copy(ctx context.Context, source Object, key string) (Object, error) {
	etag, err := s.driver.copy(ctx, source.Key, key)
	copied := Object{Key: key, Size: source.Size, SHA256: source.SHA256, ETag: bareETag(etag)}
	switch answer := s.driver.refusal(err); {
	case answer.status == http.StatusNotFound || answer.code == "InvalidArgument": // The latter is SeaweedFS's word for it.
		err = ErrSourceLost
	case err == nil && (copied.ETag == "" || copied.ETag != source.ETag):
		// An ETag is mostly a hash of the bytes. Where it is not, as with keys from KMS, only reading the copy proves it.
		err = s.checkBytes(ctx, copied)
	}
	if err != nil {
		return Object{}, fmt.Errorf("copy %s: %w", source.Key, err)
	}
	return copied, nil
}

func (s Store) checkBytes(ctx context.Context, object Object) error {
	body, err := s.driver.get(ctx, object.Key)
	if err != nil {
		return err
	}
	defer body.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, io.LimitReader(body, object.Size+1)); err != nil {
		return err
	}
	if hex.EncodeToString(sum.Sum(nil)) != object.SHA256 {
		return ErrSourceLost
	}
	return nil
}

// bareETag drops the quotes, which only some answers have.
func bareETag(etag string) string { return strings.Trim(etag, `"`) }
