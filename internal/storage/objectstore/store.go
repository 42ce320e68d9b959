// Package objectstore keeps files in one bucket of an S3 server, through either of two drivers that behave alike.
//
// An object appears whole or not at all, and a download serves exactly the bytes that were put: no object carries a
// Content-Encoding, which some HTTP clients would undo.
package objectstore

import (
	"context"
	"fmt"
	"io"
	"mime"
	"time"
)

// Store is one bucket. It is safe for concurrent use. A call tries a few times over a second or so; outlasting an
// outage is the caller's job.
type Store interface {
	// Put stores an object with a single request, replacing any under the same key. A Put that failed may still have
	// stored it.
	Put(ctx context.Context, key string, upload Upload) error
	// PresignGet returns a link, on the public endpoint, that downloads the object as fileName until ttl (a second to
	// seven days) has passed. It does not ask the server, so it does not know whether the object exists.
	PresignGet(ctx context.Context, key, fileName string, ttl time.Duration) (string, error)
	// List returns all the keys that start with prefix.
	List(ctx context.Context, prefix string) ([]string, error)
	// Delete removes any number of objects. A missing one is no error. After an error some may be gone.
	Delete(ctx context.Context, keys []string) error
	// Ping checks that the bucket exists and that the credentials open it.
	Ping(ctx context.Context) error
}

// Upload is the content of an object.
type Upload struct {
	Body        io.ReaderAt
	Size        int64
	ContentType string
	// SHA256 is the hash of the bytes in lower-case hex. If it is set, the server refuses other bytes.
	SHA256 string
}

// attempts is how often either driver sends a request before it gives up.
const attempts = 3

// Open checks the settings and returns the bucket that they name, without asking the server.
func Open(ctx context.Context, cfg Config) (Store, error) {
	if err := cfg.check(); err != nil {
		return nil, err
	}
	tune, err := cfg.transportOptions()
	if err != nil {
		return nil, err
	}
	switch cfg.Driver {
	case DriverAWS, "":
		return openAWS(ctx, cfg, tune)
	case DriverMinio:
		return openMinio(cfg, tune)
	default:
		return nil, fmt.Errorf("ORDERFEED_S3_DRIVER is %q: use %s or %s", cfg.Driver, DriverAWS, DriverMinio)
	}
}

func attachment(fileName string) string {
	return mime.FormatMediaType("attachment", map[string]string{"filename": fileName})
}
