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
	"github.com/minio/minio-go/v7/pkg/s3utils"
)

type minioDriver struct {
	client    *minio.Client
	presigner *minio.Client
	bucket    string
}

func openMinio(cfg Config, tune func(*http.Transport)) (driver, error) {
	if cfg.Endpoint == "" || cfg.AccessKey == "" {
		return nil, errors.New("the minio driver needs ORDERFEED_S3_ENDPOINT, ORDERFEED_S3_ACCESS_KEY and ORDERFEED_S3_SECRET_KEY")
	}
	if err := s3utils.CheckValidBucketName(cfg.Bucket); err != nil {
		return nil, fmt.Errorf("ORDERFEED_S3_BUCKET: %w", err)
	}
	client, err := minioClient(cfg, cfg.Endpoint, tune)
	if err != nil {
		return nil, fmt.Errorf("ORDERFEED_S3_ENDPOINT: %w", err)
	}
	presigner, err := minioClient(cfg, cmp.Or(cfg.PublicEndpoint, cfg.Endpoint), tune)
	if err != nil {
		return nil, fmt.Errorf("ORDERFEED_S3_PUBLIC_ENDPOINT: %w", err)
	}
	return &minioDriver{client: client, presigner: presigner, bucket: cfg.Bucket}, nil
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

func (d *minioDriver) put(ctx context.Context, key string, upload Upload) (string, error) {
	// Core sends one request and signs the given hash; DisableContentSha256 stops it from hashing chunks as well.
	result, err := minio.Core{Client: d.client}.PutObject(ctx, d.bucket, key,
		io.NewSectionReader(upload.Body, 0, upload.Size), upload.Size, "", upload.SHA256,
		minio.PutObjectOptions{ContentType: upload.ContentType, DisableContentSha256: true})
	return result.ETag, err
}

func (d *minioDriver) copy(ctx context.Context, from, to string) (string, error) {
	result, err := d.client.CopyObject(ctx,
		minio.CopyDestOptions{Bucket: d.bucket, Object: to}, minio.CopySrcOptions{Bucket: d.bucket, Object: from})
	return result.ETag, err
}

func (d *minioDriver) get(ctx context.Context, key string) (io.ReadCloser, error) {
	body, _, _, err := minio.Core{Client: d.client}.GetObject(ctx, d.bucket, key, minio.GetObjectOptions{})
	return body, err
}

func (d *minioDriver) head(ctx context.Context, key string) error {
	_, err := d.client.StatObject(ctx, d.bucket, key, minio.StatObjectOptions{})
	return err
}

func (d *minioDriver) presignGet(ctx context.Context, key, fileName string, ttl time.Duration) (Link, error) {
	expiresAt := linkExpiry(ttl)
	query := url.Values{"response-content-disposition": {attachment(fileName)}}
	link, err := d.presigner.PresignedGetObject(ctx, d.bucket, key, ttl, query)
	if err != nil {
		return Link{}, err
	}
	return Link{URL: link.String(), ExpiresAt: expiresAt}, nil
}

func (d *minioDriver) listCurrent(ctx context.Context, prefix string) ([]version, error) {
	return d.list(ctx, minio.ListObjectsOptions{Prefix: prefix, Recursive: true})
}

func (d *minioDriver) listVersions(ctx context.Context, prefix string) ([]version, error) {
	return d.list(ctx, minio.ListObjectsOptions{Prefix: prefix, Recursive: true, WithVersions: true})
}

func (d *minioDriver) list(ctx context.Context, options minio.ListObjectsOptions) (found []version, err error) {
	for object := range d.client.ListObjectsIter(ctx, d.bucket, options) {
		if object.Err != nil {
			return nil, object.Err
		}
		found = append(found, version{key: object.Key, id: object.VersionID, marker: object.IsDeleteMarker})
	}
	// The client ends a cancelled listing as if it were complete.
	return found, ctx.Err()
}

func (d *minioDriver) remove(ctx context.Context, batch []version) (marker bool, err error) {
	objects := make(chan minio.ObjectInfo, len(batch))
	for _, v := range batch {
		objects <- minio.ObjectInfo{Key: v.key, VersionID: v.id}
	}
	close(objects)
	// The client's goroutine ends only when all its results are read.
	for result := range d.client.RemoveObjectsWithResult(ctx, d.bucket, objects, minio.RemoveObjectsOptions{}) {
		marker = marker || result.DeleteMarker
		if err == nil && !alreadyGone(d.refusal(result.Err).code) {
			err = result.Err
		}
	}
	return marker, cmp.Or(err, ctx.Err())
}

func (d *minioDriver) ping(ctx context.Context) error {
	exists, err := d.client.BucketExists(ctx, d.bucket)
	if err == nil && !exists {
		return errors.New("it does not exist")
	}
	return err
}

func (d *minioDriver) refusal(err error) refusal {
	response, _ := errors.AsType[minio.ErrorResponse](err)
	return refusal{status: response.StatusCode, code: response.Code}
}
