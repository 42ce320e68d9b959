package objectstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/encoding/httpbinding"
	"github.com/aws/smithy-go/logging"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

type awsDriver struct {
	client          *s3.Client
	presigner       *s3.PresignClient
	linkCredentials *linkCredentials
	bucket          *string
}

func openAWS(ctx context.Context, cfg Config, tune func(*http.Transport)) (driver, error) {
	forRequests, err := loadAWSConfig(ctx, cfg, tune)
	if err != nil {
		return nil, err
	}
	// Links need the true end of their credentials, which an expiry window would move.
	noWindow := config.WithCredentialsCacheOptions(func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = 0 })
	forLinks, err := loadAWSConfig(ctx, cfg, tune, noWindow)
	if err != nil {
		return nil, err
	}
	return &awsDriver{
		client:          awsClient(forRequests, cfg.Endpoint),
		presigner:       s3.NewPresignClient(awsClient(forLinks, cmp.Or(cfg.PublicEndpoint, cfg.Endpoint))),
		linkCredentials: &linkCredentials{source: forLinks.Credentials.(*aws.CredentialsCache)},
		bucket:          &cfg.Bucket,
	}, nil
}

// loadAWSConfig returns settings whose credentials are a new *aws.CredentialsCache.
func loadAWSConfig(
	ctx context.Context, cfg Config, tune func(*http.Transport), options ...func(*config.LoadOptions) error,
) (aws.Config, error) {
	options = append(options,
		config.WithRegion(cfg.Region),
		config.WithDefaultRegion(DefaultRegion),
		// The SDK would write plain text to standard error, among the server's JSON lines.
		config.WithLogger(logging.Nop{}),
		config.WithHTTPClient(awshttp.NewBuildableClient().WithTransportOptions(tune)),
		// The default checksums cost a pass over the bytes, and many S3 servers refuse them.
		config.WithRequestChecksumCalculation(aws.RequestChecksumCalculationWhenRequired),
		config.WithResponseChecksumValidation(aws.ResponseChecksumValidationWhenRequired),
	)
	if cfg.AccessKey != "" {
		keys := credentials.NewStaticCredentialsProvider(cfg.AccessKey, cfg.SecretKey, "")
		options = append(options, config.WithCredentialsProvider(keys))
	}
	loaded, err := config.LoadDefaultConfig(ctx, options...)
	if err != nil {
		return aws.Config{}, fmt.Errorf("load the AWS settings: %w", err)
	}
	// Unless it is frozen, the SDK's clients may replace the dialer that watches for stalls.
	loaded.HTTPClient = loaded.HTTPClient.(*awshttp.BuildableClient).Freeze()
	return loaded, nil
}

func awsClient(loaded aws.Config, endpoint string) *s3.Client {
	return s3.NewFromConfig(loaded, func(o *s3.Options) {
		o.Retryer = retry.AddWithMaxBackoffDelay(retry.AddWithMaxAttempts(o.Retryer, attempts), time.Second/2)
		if endpoint != "" {
			o.BaseEndpoint = &endpoint
			o.UsePathStyle = true
		}
	})
}

func (d *awsDriver) put(ctx context.Context, key string, upload Upload) (string, error) {
	result, err := d.client.PutObject(ctx, &s3.PutObjectInput{
		Bucket:        d.bucket,
		Key:           &key,
		Body:          io.NewSectionReader(upload.Body, 0, upload.Size),
		ContentLength: &upload.Size,
		ContentType:   &upload.ContentType,
	}, withPayloadHash(cmp.Or(upload.SHA256, "UNSIGNED-PAYLOAD")))
	if err != nil {
		return "", err
	}
	return aws.ToString(result.ETag), nil
}

func (d *awsDriver) copy(ctx context.Context, from, to string) (string, error) {
	source := httpbinding.EscapePath(*d.bucket+"/"+from, false)
	result, err := d.client.CopyObject(ctx, &s3.CopyObjectInput{Bucket: d.bucket, Key: &to, CopySource: &source})
	if err != nil || result.CopyObjectResult == nil {
		return "", err
	}
	return aws.ToString(result.CopyObjectResult.ETag), nil
}

func (d *awsDriver) get(ctx context.Context, key string) (io.ReadCloser, error) {
	result, err := d.client.GetObject(ctx, &s3.GetObjectInput{Bucket: d.bucket, Key: &key})
	if err != nil {
		return nil, err
	}
	return result.Body, nil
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

func (d *awsDriver) head(ctx context.Context, key string) error {
	_, err := d.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: d.bucket, Key: &key})
	return err
}

func (d *awsDriver) presignGet(ctx context.Context, key, fileName string, ttl time.Duration) (Link, error) {
	keys, err := d.linkCredentials.lastingUntil(ctx, linkExpiry(ttl))
	if err != nil {
		return Link{}, err
	}
	if keys.CanExpire {
		ttl = min(ttl, time.Until(keys.Expires))
	}
	expiresAt := linkExpiry(ttl)
	withKeys := func(o *s3.Options) { o.Credentials = credentials.StaticCredentialsProvider{Value: keys} }
	request, err := d.presigner.PresignGetObject(ctx, &s3.GetObjectInput{
		Bucket:                     d.bucket,
		Key:                        &key,
		ResponseContentDisposition: new(attachment(fileName)),
	}, s3.WithPresignExpires(ttl), s3.WithPresignClientFromClientOptions(withKeys))
	if err != nil {
		return Link{}, err
	}
	return Link{URL: request.URL, ExpiresAt: expiresAt}, nil
}

func (d *awsDriver) listCurrent(ctx context.Context, prefix string) (found []version, err error) {
	pages := s3.NewListObjectsV2Paginator(d.client, &s3.ListObjectsV2Input{Bucket: d.bucket, Prefix: &prefix})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, object := range page.Contents {
			found = append(found, version{key: aws.ToString(object.Key)})
		}
	}
	return found, nil
}

func (d *awsDriver) listVersions(ctx context.Context, prefix string) (found []version, err error) {
	pages := s3.NewListObjectVersionsPaginator(d.client, &s3.ListObjectVersionsInput{Bucket: d.bucket, Prefix: &prefix})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, object := range page.Versions {
			found = append(found, version{key: aws.ToString(object.Key), id: aws.ToString(object.VersionId)})
		}
		for _, marker := range page.DeleteMarkers {
			found = append(found, version{key: aws.ToString(marker.Key), id: aws.ToString(marker.VersionId), marker: true})
		}
	}
	return found, nil
}

func (d *awsDriver) remove(ctx context.Context, batch []version) (marker bool, err error) {
	objects := make([]types.ObjectIdentifier, len(batch))
	for i, v := range batch {
		objects[i].Key = &v.key
		if v.id != "" {
			objects[i].VersionId = &v.id
		}
	}
	input := &s3.DeleteObjectsInput{Bucket: d.bucket, Delete: &types.Delete{Objects: objects}}
	// The SDK sends only a CRC32 by itself, and many servers require Content-MD5 here.
	result, err := d.client.DeleteObjects(ctx, input, s3.WithAPIOptions(smithyhttp.AddContentChecksumMiddleware))
	if err != nil {
		return false, err
	}
	for _, failure := range result.Errors {
		if code := aws.ToString(failure.Code); !alreadyGone(code) {
			return false, &smithy.GenericAPIError{Code: code, Message: aws.ToString(failure.Message)}
		}
	}
	for _, deleted := range result.Deleted {
		marker = marker || aws.ToBool(deleted.DeleteMarker)
	}
	return marker, nil
}

func (d *awsDriver) ping(ctx context.Context) error {
	_, err := d.client.HeadBucket(ctx, &s3.HeadBucketInput{Bucket: d.bucket})
	return err
}

func (d *awsDriver) refusal(err error) (answer refusal) {
	if response, ok := errors.AsType[*awshttp.ResponseError](err); ok {
		answer.status = response.HTTPStatusCode()
	}
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		answer.code = api.ErrorCode()
	}
	return answer
}
