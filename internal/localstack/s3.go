package localstack

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/orderfeed/orderfeed/internal/storage/objectstore"
)

// S3Config describes an S3 server.
type S3Config struct {
	Dir string
	// Failed, if it has room, receives an error when the server ends unasked. It may be nil.
	Failed chan<- error
}

// S3 is an S3 server that checks signatures and keeps each object as a file.
type S3 struct {
	child
	// command runs the server on the folder's address, with its keys.
	command func() (*exec.Cmd, error)
}

// StartS3 returns once the server answers signed requests.
func StartS3(ctx context.Context, cfg S3Config) (*S3, error) {
	s := &S3{child: child{failed: cfg.Failed}}
	s.command = s.gatewayCommand
	if err := s.open(ctx, "the S3 server", cfg.Dir, s.launch); err != nil {
		return nil, err
	}
	return s, nil
}

// Start brings a stopped server back at the same address.
func (s *S3) Start(ctx context.Context) error { return s.start(ctx, s.launch) }

// Wipe kills the server and starts it again without any bucket, as after the loss of its disk.
func (s *S3) Wipe(ctx context.Context) error {
	s.Kill()
	if err := errors.Join(os.RemoveAll(s.path(objectsFolder)), os.RemoveAll(s.path(metadataFolder))); err != nil {
		return err
	}
	return s.Start(ctx)
}

// Bucket creates a bucket unless it exists, and returns the settings that open it.
func (s *S3) Bucket(ctx context.Context, bucket string) (objectstore.Config, error) {
	err := s.withClient(func(client *minio.Client) error { return client.MakeBucket(ctx, bucket, minio.MakeBucketOptions{}) })
	if err != nil && minio.ToErrorResponse(err).Code != minio.BucketAlreadyOwnedByYou {
		return objectstore.Config{}, fmt.Errorf("create bucket %s: %w", bucket, err)
	}
	return objectstore.Config{
		Driver:    objectstore.DriverMinio,
		Endpoint:  "http://" + s.address(),
		Bucket:    bucket,
		Region:    objectstore.DefaultRegion,
		AccessKey: s.state.SecondPassword,
		SecretKey: s.state.Password,
	}, nil
}

func (s *S3) withClient(use func(*minio.Client) error) error {
	transport, err := minio.DefaultTransport(false)
	if err != nil {
		return err
	}
	defer transport.CloseIdleConnections()
	client, err := minio.New(s.address(), &minio.Options{
		Creds:     credentials.NewStaticV4(s.state.SecondPassword, s.state.Password, ""),
		Region:    objectstore.DefaultRegion,
		Transport: transport,
	})
	if err != nil {
		return err
	}
	return use(client)
}

func (s *S3) gatewayCommand() (*exec.Cmd, error) {
	settings := gateway{Dir: s.dir, Address: s.address(), AccessKey: s.state.SecondPassword, SecretKey: s.state.Password}
	return selfCommand(gatewayArgument, settings)
}

func (s *S3) launch(ctx context.Context, log *os.File) error {
	cmd, err := s.command()
	if err != nil {
		return err
	}
	p, err := spawn(cmd, log)
	if err != nil {
		return err
	}
	err = p.await(ctx, s.address(), func(ctx context.Context) error {
		return s.withClient(func(client *minio.Client) error {
			_, err := client.ListBuckets(ctx)
			return err
		})
	})
	if err != nil {
		return err
	}
	s.adopt(p)
	return nil
}
