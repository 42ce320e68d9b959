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

func (p *Pool) uploadPart(ctx context.Context, key string, file *partfile.File) (*jobs.Part, error) {
	data, err := file.Finish()
	if err != nil {
		return nil, err
	}
	hash, err := p.upload(ctx, key, file.ContentType(), data)
	return &jobs.Part{Kind: file.Kind, Key: key, Records: file.Records, Bytes: data.Size(), SHA256: hash}, err
}

// upload stores data and returns its SHA-256, which the object store has checked.
func (p *Pool) upload(ctx context.Context, key, contentType string, data *io.SectionReader) (string, error) {
	sum := sha256.New()
	if _, err := io.Copy(sum, data); err != nil {
		return "", fmt.Errorf("hash a file: %w", err)
	}
	upload := objectstore.Upload{Body: data, Size: data.Size(), ContentType: contentType, SHA256: hex.EncodeToString(sum.Sum(nil))}
	pauses := backoff.NewExponentialBackOff()
	pauses.MaxInterval = maxUploadPause
	hash, err := backoff.Retry(ctx, func() (string, error) { return upload.SHA256, p.Bucket.Put(ctx, key, upload) },
		backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(p.UploadRetryTime),
		backoff.WithNotify(func(err error, _ time.Duration) { background.Failure(ctx, err) }))
	if err != nil {
		return "", errors.Join(err, contract.Errorf(contract.CodeStorageUnavailable,
			"The object store did not take the export's files. Start the export again later."))
	}
	return hash, nil
}
