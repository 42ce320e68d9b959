package objectstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

type minioStore struct {
	client    *minio.Client
	presigner *minio.Client
	bucket    string
}

func openMinio(cfg Config, tune func(*http.Transport)) (Store, error) {
	if cfg.Endpoint == "" || cfg.AccessKey == "" {
		return nil, errors.New("the minio driver needs ORDERFEED_S3_ENDPOINT, ORDERFEED_S3_ACCESS_KEY and ORDERFEED_S3_SECRET_KEY")
	}
	client, err := minioClient(cfg, cfg.Endpoint, tune)
	if err != nil {
		return nil, fmt.Errorf("ORDERFEED_S3_ENDPOINT: %w", err)
	}
	presigner, err := minioClient(cfg, cmp.Or(cfg.PublicEndpoint, cfg.Endpoint), tune)
	if err != nil {
		return nil, fmt.Errorf("ORDERFEED_S3_PUBLIC_ENDPOINT: %w", err)
	}
	return &minioStore{client: client, presigner: presigner, bucket: cfg.Bucket}, nil
}

func minioClient(cfg Config, endpoint string, tune func(*http.Transport)) (*minio.Client, error) {
	u, err := url.Parse(endpoint)
	if err != nil {
		return nil, err
	}
	secure := u.Scheme == "https"
	transport, err := minio.DefaultTransport(secure)
	if err != nil {
		return nil, err
	}
	tune(transport)
	return minio.New(u.Host, &minio.Options{
		Creds:      credentials.NewStaticV4(cfg.AccessKey, cfg.SecretKey, ""),
		Secure:     secure,
		Transport:  transport,
		MaxRetries: attempts,
		// Without a region the client would ask the server for it, even to presign.
		Region: cmp.Or(cfg.Region, DefaultRegion),
	})
}

func (s *minioStore) Put(ctx context.Context, key string, upload Upload) error {
	// Core sends one request and signs the given hash; DisableContentSha256 stops it from hashing chunks as well.
	_, err := minio.Core{Client: s.client}.PutObject(ctx, s.bucket, key,
		io.NewSectionReader(upload.Body, 0, upload.Size), upload.Size, "", upload.SHA256,
		minio.PutObjectOptions{ContentType: upload.ContentType, DisableContentSha256: true})
	if err != nil {
		return fmt.Errorf("put %s: %w", key, err)
	}
	return nil
}

func (s *minioStore) PresignGet(ctx context.Context, key, fileName string, ttl time.Duration) (string, error) {
	link, err := s.presigner.PresignedGetObject(ctx, s.bucket, key, ttl,
		url.Values{"response-content-disposition": {attachment(fileName)}})
	if err != nil {
		return "", fmt.Errorf("presign %s: %w", key, err)
	}
	return link.String(), nil
}

func (s *minioStore) List(ctx context.Context, prefix string) (keys []string, err error) {
	for object := range s.client.ListObjectsIter(ctx, s.bucket, minio.ListObjectsOptions{Prefix: prefix, Recursive: true}) {
		if object.Err != nil {
			return nil, fmt.Errorf("list %s: %w", prefix, object.Err)
		}
		keys = append(keys, object.Key)
	}
	// The client ends a cancelled listing as if it were complete.
	return keys, ctx.Err()
}

func (s *minioStore) Delete(ctx context.Context, keys []string) error {
	objects := make(chan minio.ObjectInfo, len(keys))
	for _, key := range keys {
		objects <- minio.ObjectInfo{Key: key}
	}
	close(objects)
	var first error
	for failure := range s.client.RemoveObjects(ctx, s.bucket, objects, minio.RemoveObjectsOptions{}) {
		if first == nil {
			first = fmt.Errorf("delete %s: %w", failure.ObjectName, failure.Err)
		}
	}
	return cmp.Or(first, ctx.Err())
}

func (s *minioStore) Ping(ctx context.Context) error {
	exists, err := s.client.BucketExists(ctx, s.bucket)
	if err != nil {
		return fmt.Errorf("reach bucket %s: %w", s.bucket, err)
	}
	if !exists {
		return fmt.Errorf("bucket %s does not exist", s.bucket)
	}
	return nil
}
