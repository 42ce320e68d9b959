package teststack

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/orderfeed/orderfeed/internal/localstack"
	"github.com/orderfeed/orderfeed/internal/storage/objectstore"
)

var sharedProducts = map[localstack.S3Product]func() (*localstack.S3, error){
	localstack.MinIO:     startOnce(localstack.MinIO),
	localstack.SeaweedFS: startOnce(localstack.SeaweedFS),
}

func startOnce(product localstack.S3Product) func() (*localstack.S3, error) {
	return sync.OnceValues(func() (*localstack.S3, error) {
		cfg := localstack.S3Config{Dir: filepath.Join(root, string(product))}
		server, err := localstack.StartS3Product(context.Background(), product, cfg, os.Stderr)
		if err == nil {
			atExit(server.Kill)
		}
		return server, err
	})
}

// BucketOn returns a new, empty bucket on a shared server of the product.
func BucketOn(t testing.TB, product localstack.S3Product) objectstore.Config {
	t.Helper()
	cfg, err := shared(t, sharedProducts[product]).Bucket(t.Context(), randomName())
	check(t, err)
	return cfg
}

// VersionedBucketOn is BucketOn for a bucket that keeps versions.
func VersionedBucketOn(t testing.TB, product localstack.S3Product) objectstore.Config {
	t.Helper()
	cfg := BucketOn(t, product)
	check(t, S3Client(t, cfg).EnableVersioning(t.Context(), cfg.Bucket))
	return cfg
}

// S3Client reaches a test's bucket without the code under test.
func S3Client(t testing.TB, cfg objectstore.Config) *minio.Client {
	t.Helper()
	client, err := minio.New(strings.TrimPrefix(cfg.Endpoint, "http://"), &minio.Options{
		Creds:  credentials.NewStaticV4(cfg.AccessKey, cfg.SecretKey, ""),
		Region: cfg.Region,
	})
	check(t, err)
	return client
}

// StoredVersions returns the key of each version and delete marker in a bucket.
func StoredVersions(t testing.TB, cfg objectstore.Config) (keys []string) {
	t.Helper()
	everything := minio.ListObjectsOptions{Recursive: true, WithVersions: true}
	for object := range S3Client(t, cfg).ListObjectsIter(t.Context(), cfg.Bucket, everything) {
		check(t, object.Err)
		keys = append(keys, object.Key)
	}
	return keys
}
