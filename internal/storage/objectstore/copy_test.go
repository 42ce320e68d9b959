package objectstore_test

import (
	"bytes"
	"errors"
	"testing"
	"time"

	"github.com/orderfeed/orderfeed/internal/storage/objectstore"
)

func TestACopyHasItsSourcesBytesOrFails(t *testing.T) {
	everywhere(t, func(t *testing.T, cfg objectstore.Config) {
		ctx, store, content := t.Context(), open(t, cfg), randomBytes(50_000)
		source, err := store.PutObject(ctx, "a b+c/source", upload(content))
		check(t, err)
		copied, err := store.Copy(ctx, source, "copy")
		check(t, err)
		if copied.ETag == "" || copied.ETag != source.ETag {
			t.Errorf("the copy had to be read, as the ETags are %q and %q", source.ETag, copied.ETag)
		}
		// With keys from KMS, every object has an ETag of its own.
		copied.ETag = "other"
		_, err = store.Copy(ctx, copied, "second")
		check(t, err)

		wantLost := func(what string) {
			if _, err := store.Copy(ctx, source, "third"); !errors.Is(err, objectstore.ErrSourceLost) {
				t.Errorf("the source was %s: got %v", what, err)
			}
		}
		check(t, store.Put(ctx, source.Key, upload(make([]byte, len(content)))))
		wantLost("replaced")
		check(t, store.Delete(ctx, []string{source.Key, copied.Key}))
		wantLost("deleted")

		got := get(t, link(t, store, "second", time.Minute), "")
		if !bytes.Equal(got.body, content) || got.header.Get("Content-Type") != "application/gzip" {
			t.Errorf("got %d bytes with %v", len(got.body), got.header)
		}
	})
}
