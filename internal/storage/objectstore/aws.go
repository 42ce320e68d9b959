package objectstore

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go/middleware"
)

// maxKeysPerDelete is S3's limit for one request.
const maxKeysPerDelete = 1000

type awsStore struct {
	client    *s3.Client
	presigner *s3.PresignClient
	bucket    *string
}

func openAWS(ctx context.Context, cfg Config, tune func(*http.Transport)) (Store, error) {
	options := []func(*config.LoadOptions) error{
		config.WithRegion(cfg.Region),
		config.WithDefaultRegion(DefaultRegion),
		config.WithHTTPClient(awshttp.NewBuildableClient().WithTransportOptions(tune)),
		// The default checksums cost a pass over the bytes, and many S3 servers refuse them.
		config.WithRequestChecksumCalculation(aws.RequestChecksumCalculationWhenRequired),
		config.WithResponseChecksumValidation(aws.ResponseChecksumValidationWhenRequired),
	}
	if cfg.AccessKey != "" {
		keys := credentials.NewStaticCredentialsProvider(cfg.AccessKey, cfg.SecretKey, "")
		options = append(options, config.WithCredentialsProvider(keys))
	}
	shared, err := config.LoadDefaultConfig(ctx, options...)
	if err != nil {
		return nil, fmt.Errorf("load the AWS settings: %w", err)
	}
	clientOf := func(endpoint string) *s3.Client {
		return s3.NewFromConfig(shared, func(o *s3.Options) {
			o.Retryer = retry.AddWithMaxBackoffDelay(retry.AddWithMaxAttempts(o.Retryer, attempts), time.Second/2)
			if endpoint != "" {
				o.BaseEndpoint, o.UsePathStyle = &endpoint, true
			}
		})
	}
	return &awsStore{
		client:    clientOf(cfg.Endpoint),
		presigner: s3.NewPresignClient(clientOf(cmp.Or(cfg.PublicEndpoint, cfg.Endpoint))),
		bucket:    &cfg.Bucket,
	}, nil
}

func (s *awsStore) Put(ctx context.Context, key string, upload Upload) error {
	_, err := s.client.PutObject(ctx, &s3.PutObjectInput{
		Bucket:        s.bucket,
		Key:           &key,
		Body:          io.NewSectionReader(upload.Body, 0, upload.Size),
		ContentLength: &upload.Size,
		ContentType:   &upload.ContentType,
	}, withPayloadHash(cmp.Or(upload.SHA256, "UNSIGNED-PAYLOAD")))
	if err != nil {
		return fmt.Errorf("put %s: %w", key, err)
	}
	return nil
}

// withPayloadHash signs a request with a known hash, so that the SDK does not read the body to find it.
func withPayloadHash(hash string) func(*s3.Options) {
	set := middleware.InitializeMiddlewareFunc("KnownPayloadHash", func(
		ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler,
	) (middleware.InitializeOutput, middleware.Metadata, error) {
		return next.HandleInitialize(v4.SetPayloadHash(ctx, hash), in)
	})
	return s3.WithAPIOptions(func(stack *middleware.Stack) error { return stack.Initialize.Add(set, middleware.Before) })
}

func (s *awsStore) PresignGet(ctx context.Context, key, fileName string, ttl time.Duration) (string, error) {
	request, err := s.presigner.PresignGetObject(ctx, &s3.GetObjectInput{
		Bucket:                     s.bucket,
		Key:                        &key,
		ResponseContentDisposition: new(attachment(fileName)),
	}, s3.WithPresignExpires(ttl))
	if err != nil {
		return "", fmt.Errorf("presign %s: %w", key, err)
	}
	return request.URL, nil
}

func (s *awsStore) List(ctx context.Context, prefix string) (keys []string, err error) {
	pages := s3.NewListObjectsV2Paginator(s.client, &s3.ListObjectsV2Input{Bucket: s.bucket, Prefix: &prefix})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, fmt.Errorf("list %s: %w", prefix, err)
		}
		for _, object := range page.Contents {
			keys = append(keys, aws.ToString(object.Key))
		}
	}
	return keys, nil
}

func (s *awsStore) Delete(ctx context.Context, keys []string) error {
	for chunk := range slices.Chunk(keys, maxKeysPerDelete) {
		objects := make([]types.ObjectIdentifier, len(chunk))
		for i := range chunk {
			objects[i].Key = &chunk[i]
		}
		result, err := s.client.DeleteObjects(ctx, &s3.DeleteObjectsInput{
			Bucket: s.bucket,
			Delete: &types.Delete{Objects: objects, Quiet: new(true)},
		})
		if err != nil {
			return fmt.Errorf("delete objects: %w", err)
		}
		if len(result.Errors) > 0 {
			first := result.Errors[0]
			return fmt.Errorf("delete %s: %s", aws.ToString(first.Key), aws.ToString(first.Message))
		}
	}
	return nil
}

func (s *awsStore) Ping(ctx context.Context) error {
	if _, err := s.client.HeadBucket(ctx, &s3.HeadBucketInput{Bucket: s.bucket}); err != nil {
		return fmt.Errorf("reach bucket %s: %w", *s.bucket, err)
	}
	return nil
}
