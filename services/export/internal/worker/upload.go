package worker

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/internal/storage/objectstore"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/services/export/internal/jobs"
	"github.com/orderfeed/orderfeed/services/export/internal/partfile"
)

// maxUploadPause bounds how long after an outage's end an export goes on.
const maxUploadPause = 3 * time.Second

func (p *Pool) uploadPart(ctx context.Context, key string, file *partfile.File) (jobs.Part, error) {
	data, err := file.Finish()
	if err != nil {
		return jobs.Part{}, err
	}
	object, err := p.upload(ctx, key, file.ContentType(), data)
	part := jobs.Part{Kind: file.Kind, Records: file.Records, SignedDigest: int64(file.Digest), Writer: p.Jobs.Writer}
	return part.StoredAs(object), err
}

// upload stores data with its SHA-256, which the object store checks.
func (p *Pool) upload(ctx context.Context, key, contentType string, data *io.SectionReader) (objectstore.Object, error) {
	sum := sha256.New()
	if _, err := io.Copy(sum, data); err != nil {
		return objectstore.Object{}, fmt.Errorf("hash a file: %w", err)
	}
	upload := objectstore.Upload{
		Body: data, Size: data.Size(), ContentType: contentType, SHA256: hex.EncodeToString(sum.Sum(nil)),
	}
	pauses := backoff.NewExponentialBackOff()
	pauses.MaxInterval = maxUploadPause
	object, err := backoff.Retry(ctx, func() (objectstore.Object, error) { return p.Bucket.PutObject(ctx, key, upload) },
		backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(p.UploadRetryTime),
		backoff.WithNotify(func(err error, _ time.Duration) { background.Failure(ctx, err) }))
	if err != nil {
		return object, errors.Join(err, contract.Errorf(contract.CodeStorageUnavailable,
			"The object store did not take the export's files. Start the export again later."))
	}
	return object, nil
}
