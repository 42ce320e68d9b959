package objectstore

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/orderfeed/orderfeed/internal/base/background"
)

// slowDriver takes one byte a second.
type slowDriver struct{ driver }

func (slowDriver) put(ctx context.Context, _ string, upload Upload) (string, error) {
	body := io.NewSectionReader(upload.Body, 0, upload.Size)
	for background.Sleep(ctx, time.Second) {
		if count, _ := body.Read(make([]byte, 1)); count == 0 {
			return "", nil
		}
	}
	return "", ctx.Err()
}

func TestAnUploadThatKeepsMovingMayOutlastTheStallLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := Store{driver: slowDriver{}}
		data := make([]byte, 2*background.StallLimit/time.Second)
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		background.Loop(ctx, slog.New(slog.DiscardHandler), t.Name(), time.Second, nil, func(ctx context.Context) error {
			defer stop()
			if err := store.Put(ctx, "part", Upload{Body: bytes.NewReader(data), Size: int64(len(data))}); err != nil {
				t.Error(err)
			}
			return nil
		})
	})
}
