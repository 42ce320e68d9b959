package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/orderfeed/orderfeed/e2e/upgrade/fixture"
	"github.com/orderfeed/orderfeed/internal/localstack"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/internal/storage/objectstore"
)

// stores are what the recorded servers talk to.
type stores struct {
	stack *localstack.Stack
	// nats replaces the stack's server, which cannot be stopped alone.
	nats     *localstack.NATS
	natsDir  string
	receiver *fixture.Receiver
	// s3Proxy passes on uploadsLeft uploads, and leaves later ones without an answer.
	s3Proxy     *httptest.Server
	uploadsLeft atomic.Int64
	cleanups    []func() error
}

func (s *stores) start(ctx context.Context, dir string) (err error) {
	s.stack, err = localstack.Start(ctx, localstack.Config{Dir: filepath.Join(dir, "stack"), Progress: os.Stderr})
	if err != nil {
		return err
	}
	s.cleanups = append(s.cleanups, s.stack.Stop)
	s.natsDir = filepath.Join(dir, "nats")
	s.nats, err = localstack.StartNATS(ctx, localstack.NATSConfig{Dir: s.natsDir})
	if err != nil {
		return err
	}
	s.cleanups = append(s.cleanups, s.nats.Stop)
	s.receiver, err = fixture.StartReceiver()
	if err != nil {
		return err
	}
	s.cleanups = append(s.cleanups, s.receiver.Close)
	return s.startS3Proxy()
}

func (s *stores) startS3Proxy() error {
	target, err := url.Parse(s.stack.S3.Endpoint)
	if err != nil {
		return err
	}
	proxy := httputil.NewSingleHostReverseProxy(target)
	s.uploadsLeft.Store(math.MaxInt64)
	s.s3Proxy = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPut {
			left := s.uploadsLeft.Add(-1)
			if left < 0 {
				_, _ = io.Copy(io.Discard, r.Body) // The server notices a closed connection only after the body.
				<-r.Context().Done()
				return
			}
		}
		proxy.ServeHTTP(w, r)
	}))
	s.cleanups = append(s.cleanups, s.s3Proxy.Config.Close)
	return nil
}

func (s *stores) stop() (err error) {
	for _, cleanup := range s.cleanups {
		err = errors.Join(err, cleanup())
	}
	return err
}

func (r *recorder) stopNATS(ctx context.Context) (err error) {
	r.Messages, err = fixture.ReadStream(ctx, r.nats.URL)
	return errors.Join(err, r.nats.Stop())
}

func (r *recorder) copyStores(ctx context.Context) error {
	r.kill()
	r.RecordedAt = time.Now()
	db, err := mongodb.Connect(ctx, r.stack.MongoURI)
	if err != nil {
		return err
	}
	defer func() { _ = db.Client().Disconnect(ctx) }()
	natsStore := os.DirFS(filepath.Join(r.natsDir, "data"))
	return errors.Join(
		fixture.SaveDatabase(ctx, db, r.dir),
		os.CopyFS(filepath.Join(r.dir, fixture.NATSFolder), natsStore),
		r.copyBucket(ctx),
	)
}

func (r *recorder) copyBucket(ctx context.Context) error {
	bucket, err := objectstore.Open(ctx, r.stack.S3)
	if err != nil {
		return err
	}
	keys, err := bucket.List(ctx, "exports/")
	if err != nil {
		return fmt.Errorf("list the bucket: %w", err)
	}
	for _, key := range keys {
		link, err := bucket.PresignGet(ctx, key, "object", time.Minute)
		if err != nil {
			return err
		}
		data, contentType, err := fixture.Download(ctx, link.URL)
		if err != nil {
			return err
		}
		r.Objects = append(r.Objects, fixture.Object{Key: key, ContentType: contentType, Data: data})
	}
	return nil
}
