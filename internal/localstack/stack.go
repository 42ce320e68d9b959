// Package localstack runs MongoDB, NATS and an S3 server on this computer (Linux or macOS), out of one folder. For
// tests it also runs MongoDB and NATS as clusters, which start from empty folders.
//
// Every store listens on loopback only and demands generated credentials. Data, credentials and ports outlive
// restarts. No process that the package starts outlives the one that started it, however that ends.
package localstack

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"

	"github.com/orderfeed/orderfeed/internal/storage/objectstore"
)

// name is that of the stack's database, its bucket and the stores' users.
const name = "orderfeed"

// Config says where a stack lives.
type Config struct {
	// Dir holds the data, credentials and logs. It is created if need be.
	Dir string
	// Progress is told of slow steps, such as installing MongoDB. It may be nil.
	Progress io.Writer
}

// Stack is the three running stores.
type Stack struct {
	MongoURI          string
	NATSURL           string
	NATSSubscriberURL string
	S3                objectstore.Config
	// Secret is the server's own secret: 32 random bytes in hex.
	Secret string

	lock   *flock.Flock
	mongo  *Mongo
	nats   *NATS
	s3     *S3
	failed chan error
}

// Start returns once all three stores accept writes. The context bounds only the start; Stop ends the stack.
func Start(ctx context.Context, cfg Config) (*Stack, error) {
	if cfg.Dir == "" {
		return nil, errors.New("the local stack needs a folder")
	}
	if err := os.MkdirAll(cfg.Dir, 0o700); err != nil {
		return nil, err
	}
	s := &Stack{lock: flock.New(filepath.Join(cfg.Dir, "lock")), failed: make(chan error, 2)}
	locked, err := s.lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("lock %s: %w", cfg.Dir, err)
	}
	if !locked {
		return nil, fmt.Errorf("the folder %s is in use by another Orderfeed: stop that one, or choose another folder", cfg.Dir)
	}
	if err := s.start(ctx, cfg); err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	return s, nil
}

func (s *Stack) start(ctx context.Context, cfg Config) (err error) {
	s.Secret, err = loadSecret(filepath.Join(cfg.Dir, "secret"))
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		s.mongo, err = StartMongo(ctx, MongoConfig{Dir: filepath.Join(cfg.Dir, "mongodb"), Progress: cfg.Progress, Failed: s.failed})
		return err
	})
	group.Go(func() (err error) {
		s.nats, err = StartNATS(ctx, NATSConfig{Dir: filepath.Join(cfg.Dir, "nats")})
		return err
	})
	group.Go(func() (err error) {
		s.s3, err = StartS3(ctx, S3Config{Dir: filepath.Join(cfg.Dir, "s3"), Failed: s.failed})
		if err != nil {
			return err
		}
		s.S3, err = s.s3.Bucket(ctx, name)
		return err
	})
	if err := group.Wait(); err != nil {
		return err
	}
	s.MongoURI, s.NATSURL, s.NATSSubscriberURL = s.mongo.URI, s.nats.URL, s.nats.SubscriberURL
	return nil
}

func loadSecret(path string) (string, error) {
	saved, err := os.ReadFile(path)
	if !errors.Is(err, os.ErrNotExist) {
		return string(saved), err
	}
	random := make([]byte, 32)
	rand.Read(random)
	secret := hex.EncodeToString(random)
	return secret, WritePrivateFile(path, []byte(secret))
}

// Env returns the settings that name the stack's stores, as NAME=value. No value needs quoting in a shell.
func (s *Stack) Env() []string {
	return []string{
		"ORDERFEED_MONGO_URI=" + s.MongoURI,
		"ORDERFEED_NATS_URL=" + s.NATSURL,
		"ORDERFEED_NATS_SUBSCRIBER_URL=" + s.NATSSubscriberURL,
		"ORDERFEED_SECRET=" + s.Secret,
		"ORDERFEED_S3_DRIVER=" + s.S3.Driver,
		"ORDERFEED_S3_ENDPOINT=" + s.S3.Endpoint,
		"ORDERFEED_S3_PUBLIC_ENDPOINT=" + s.S3.Endpoint,
		"ORDERFEED_S3_BUCKET=" + s.S3.Bucket,
		"ORDERFEED_S3_REGION=" + s.S3.Region,
		"ORDERFEED_S3_ACCESS_KEY=" + s.S3.AccessKey,
		"ORDERFEED_S3_SECRET_KEY=" + s.S3.SecretKey,
	}
}

// Failed delivers an error, which names a log, when a store's process ends without being told to.
func (s *Stack) Failed() <-chan error { return s.failed }

// Stop shuts the stores down, waits for them and frees the folder. Calling it again does nothing.
func (s *Stack) Stop() error {
	var group errgroup.Group
	if s.mongo != nil {
		group.Go(s.mongo.Stop)
	}
	if s.nats != nil {
		group.Go(s.nats.Stop)
	}
	if s.s3 != nil {
		group.Go(s.s3.Stop)
	}
	return errors.Join(group.Wait(), s.lock.Unlock())
}
