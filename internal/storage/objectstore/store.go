// Package objectstore keeps files in one bucket of an S3 server, through either of two drivers that behave alike.
//
// An object appears whole or not at all, and a download serves exactly the bytes that were put: no object carries a
// Content-Encoding, which some HTTP clients would undo. A deleted object leaves no version behind.
package objectstore

import (
	"context"
	"fmt"
	"io"
	"mime"
	"time"

	"github.com/orderfeed/orderfeed/internal/base/background"
)

// attempts is how often either driver sends a request before it gives up.
const attempts = 3

// Store is one bucket. It is safe for concurrent use. A call makes a few attempts, and an attempt fails when no byte
// has moved for 15 seconds. The caller must retry to outlast an outage.
type Store struct {
	driver driver
	bucket string
}

// driver sends S3's requests with one client library.
type driver interface {
	put(ctx context.Context, key string, upload Upload) (etag string, err error)
	copy(ctx context.Context, from, to string) (etag string, err error)
	get(ctx context.Context, key string) (io.ReadCloser, error)
	// head reads an object's metadata.
	head(ctx context.Context, key string) error
	presignGet(ctx context.Context, key, fileName string, ttl time.Duration) (Link, error)
	// listCurrent returns the objects that can be downloaded, without version ids.
	listCurrent(ctx context.Context, prefix string) ([]version, error)
	// listVersions returns every version and delete marker.
	listVersions(ctx context.Context, prefix string) ([]version, error)
	// remove deletes one batch. It reports whether the server added or removed a delete marker.
	remove(ctx context.Context, batch []version) (marker bool, err error)
	ping(ctx context.Context) error
	// refusal extracts the server's answer from an error. It is zero if the server did not answer.
	refusal(err error) refusal
}

// refusal is an error response of the S3 server.
type refusal struct {
	status int
	code   string
}

// Upload is the content of an object.
type Upload struct {
	Body        io.ReaderAt
	Size        int64
	ContentType string
	// SHA256 is the hash of the bytes in lower-case hex. If it is set, most servers refuse other bytes.
	SHA256 string
}

// Link downloads one object without credentials.
type Link struct {
	URL string
	// ExpiresAt is a time until which the link works.
	ExpiresAt time.Time
}

// Open checks the settings and returns the bucket that they name, without asking the server.
func Open(ctx context.Context, cfg Config) (Store, error) { return open(ctx, cfg, stallTimeout) }

func open(ctx context.Context, cfg Config, stallTimeout time.Duration) (Store, error) {
	if err := cfg.check(); err != nil {
		return Store{}, err
	}
	tune, err := transportOptions(cfg.CAFile, stallTimeout)
	if err != nil {
		return Store{}, err
	}
	store := Store{bucket: cfg.Bucket}
	switch cfg.Driver {
	case DriverAWS, "":
		store.driver, err = openAWS(ctx, cfg, tune)
	case DriverMinio:
		store.driver, err = openMinio(cfg, tune)
	default:
		err = fmt.Errorf("ORDERFEED_S3_DRIVER is %q: use %s or %s", cfg.Driver, DriverAWS, DriverMinio)
	}
	return store, err
}

// Put stores an object with a single request, replacing any under the same key. A Put that failed may still have
// stored it.
func (s Store) Put(ctx context.Context, key string, upload Upload) error {
	_, err := s.PutObject(ctx, key, upload)
	return err
}

// PutObject is Put for an object that may be copied later. The upload needs its SHA256.
func (s Store) PutObject(ctx context.Context, key string, upload Upload) (Object, error) {
	upload.Body = watchedBody{ReaderAt: upload.Body, onRead: func() { background.Alive(ctx) }}
	etag, err := s.driver.put(ctx, key, upload)
	if err != nil {
		return Object{}, fmt.Errorf("put %s: %w", key, err)
	}
	return Object{Key: key, Size: upload.Size, SHA256: upload.SHA256, ETag: bareETag(etag)}, nil
}

// watchedBody reports each read, so that a long upload over a slow link does not count as a stalled job.
type watchedBody struct {
	io.ReaderAt
	onRead func()
}

func (b watchedBody) ReadAt(buffer []byte, offset int64) (int, error) {
	b.onRead()
	return b.ReaderAt.ReadAt(buffer, offset)
}

// PresignGet returns a link, on the public endpoint, that downloads the object as fileName. The link lasts for ttl (a
// second to seven days), or less if the credentials that sign it end sooner. PresignGet does not ask the S3 server, so
// it does not know whether the object exists.
func (s Store) PresignGet(ctx context.Context, key, fileName string, ttl time.Duration) (Link, error) {
	link, err := s.driver.presignGet(ctx, key, fileName, ttl)
	if err != nil {
		return Link{}, fmt.Errorf("presign %s: %w", key, err)
	}
	return link, nil
}

// Ping checks that the bucket exists and that the credentials open it.
func (s Store) Ping(ctx context.Context) error {
	if err := s.driver.ping(ctx); err != nil {
		return fmt.Errorf("reach bucket %s: %w", s.bucket, err)
	}
	return nil
}

// linkExpiry is the earliest end of a link that is signed after this call. A signature counts whole seconds.
func linkExpiry(ttl time.Duration) time.Time {
	return time.Now().Truncate(time.Second).Add(ttl.Truncate(time.Second))
}

func attachment(fileName string) string {
	return mime.FormatMediaType("attachment", map[string]string{"filename": fileName})
}
