package objectstore

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"net/http"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// UserBucket is a bucket that a user names on the command line. Beyond what a Store does, it reads objects and
// creates them on a condition.
type UserBucket struct {
	Store
	aws *awsDriver
}

// Entry is an object in a folder, or a folder inside it.
type Entry struct {
	// Name is what follows the folder's prefix. That of a folder ends with a slash.
	Name     string
	Size     int64
	Modified time.Time
}

// OpenUserBucket takes the endpoint, the region and the credentials from the standard AWS settings.
func OpenUserBucket(ctx context.Context, bucket string) (UserBucket, error) {
	store, err := Open(ctx, Config{Driver: DriverAWS, Bucket: bucket})
	if err != nil {
		return UserBucket{}, err
	}
	driver := store.driver.(*awsDriver)
	// Servers other than Amazon's seldom have a host name for each bucket.
	driver.client = s3.New(driver.client.Options(), func(o *s3.Options) { o.UsePathStyle = o.BaseEndpoint != nil })
	return UserBucket{Store: store, aws: driver}, nil
}

// Get reads a whole object. If there is none, the error is fs.ErrNotExist.
func (b UserBucket) Get(ctx context.Context, key string) ([]byte, error) {
	object, err := b.aws.client.GetObject(ctx, &s3.GetObjectInput{Bucket: b.aws.bucket, Key: &key})
	if b.aws.refusal(err).code == "NoSuchKey" {
		err = fs.ErrNotExist
	}
	if err != nil {
		return nil, fmt.Errorf("get %s: %w", key, err)
	}
	defer object.Body.Close()
	data := bytes.NewBuffer(make([]byte, 0, aws.ToInt64(object.ContentLength)+bytes.MinRead))
	if _, err := data.ReadFrom(object.Body); err != nil {
		return nil, fmt.Errorf("get %s: %w", key, err)
	}
	return data.Bytes(), nil
}

// Create stores an object unless the key is taken or being taken; then the error is fs.ErrExist. That may also be the
// answer to a repeat of a request that succeeded. Some servers ignore the condition.
func (b UserBucket) Create(ctx context.Context, key string, data []byte) error {
	_, err := b.aws.client.PutObject(ctx, &s3.PutObjectInput{
		Bucket: b.aws.bucket, Key: &key, Body: bytes.NewReader(data), IfNoneMatch: new("*"),
	})
	if answer := b.aws.refusal(err); answer.status == http.StatusPreconditionFailed || answer.code == "ConditionalRequestConflict" {
		err = fs.ErrExist
	}
	if err != nil {
		return fmt.Errorf("create %s: %w", key, err)
	}
	return nil
}

// ListFolder returns what lies directly under a prefix, which is empty or ends with a slash.
func (b UserBucket) ListFolder(ctx context.Context, prefix string) (entries []Entry, err error) {
	pages := s3.NewListObjectsV2Paginator(b.aws.client, &s3.ListObjectsV2Input{Bucket: b.aws.bucket, Prefix: &prefix, Delimiter: new("/")})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, fmt.Errorf("list s3://%s/%s: %w", b.bucket, prefix, err)
		}
		for _, folder := range page.CommonPrefixes {
			entries = append(entries, Entry{Name: strings.TrimPrefix(aws.ToString(folder.Prefix), prefix)})
		}
		for _, object := range page.Contents {
			// Some tools mark a folder with an empty object of its own name.
			if name := strings.TrimPrefix(aws.ToString(object.Key), prefix); name != "" {
				entries = append(entries, Entry{Name: name, Size: aws.ToInt64(object.Size), Modified: aws.ToTime(object.LastModified)})
			}
		}
	}
	return entries, nil
}
