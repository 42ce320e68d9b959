package objectstore

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// checkTimeout bounds how long a silent server delays start-up.
const checkTimeout = 10 * time.Second

// ErrUnchecked means that Check got no clear answer. The settings may be right, and the server only away.
var ErrUnchecked = errors.New("S3 could not be checked")

// Check tries all that a Store does, on one small object whose key starts with prefix. Its error names the setting or
// the right that is wrong, or else is ErrUnchecked. Several processes may check a bucket at once.
func (s Store) Check(ctx context.Context, prefix string) error {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	stem := prefix + ".access-check-"
	if _, err := s.driver.listCurrent(ctx, stem); err != nil {
		return s.explain(err, "s3:ListBucket")
	}
	key := stem + rand.Text()
	if err := s.Put(ctx, key, Upload{Body: strings.NewReader("x"), Size: 1, ContentType: "text/plain"}); err != nil {
		return s.explain(err, "s3:PutObject under "+prefix)
	}
	readErr := s.driver.head(ctx, key)
	// This also removes what earlier checks had to leave.
	written, err := s.List(ctx, stem)
	if err == nil {
		err = s.Delete(ctx, written)
	}
	switch {
	case errors.Is(err, errVersionsKept):
		return s.explain(err, "s3:ListBucketVersions, and s3:DeleteObjectVersion under "+prefix)
	case err != nil:
		return s.explain(err, "s3:DeleteObject under "+prefix)
	case readErr != nil && s.driver.refusal(readErr).status != http.StatusNotFound: // Another check may have removed it.
		return s.explain(readErr, "s3:GetObject under "+prefix)
	}
	return nil
}

// explain finds the cause of a failed request that needs the given rights.
func (s Store) explain(err error, rights string) error {
	cause := s.wrongSetting(err, rights)
	if cause == "" {
		return fmt.Errorf("%w; if it is running, see ORDERFEED_S3_ENDPOINT and the credentials: %w", ErrUnchecked, err)
	}
	return fmt.Errorf("%s: %w", cause, err)
}

// wrongSetting is empty for an error that may pass by itself.
func (s Store) wrongSetting(err error, rights string) string {
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return "the certificate of ORDERFEED_S3_ENDPOINT is not trusted; ORDERFEED_S3_CA_FILE names its authority"
	}
	if errors.Is(err, http.ErrSchemeMismatch) {
		return "ORDERFEED_S3_ENDPOINT starts with https, but the server speaks plain http"
	}
	answer := s.driver.refusal(err)
	switch answer.code {
	case "NoSuchBucket", "InvalidBucketName":
		return "ORDERFEED_S3_BUCKET names " + s.bucket + ", which does not exist"
	case "InvalidAccessKeyId", "XAdminUserNotFound", "InvalidToken", "ExpiredToken":
		return "S3 does not know ORDERFEED_S3_ACCESS_KEY, or the AWS credentials used in its place"
	case "SignatureDoesNotMatch":
		return "ORDERFEED_S3_SECRET_KEY is not the secret of the access key, or a proxy before S3 changes the Host header"
	case "AuthorizationHeaderMalformed", "PermanentRedirect", "InvalidRegion", "IllegalLocationConstraintException":
		return "ORDERFEED_S3_REGION is not the region of the bucket"
	case "AccessDenied", "Forbidden":
		return "the credentials for S3 (ORDERFEED_S3_ACCESS_KEY, or the AWS role) need " + rights + " in the bucket " + s.bucket
	}
	return ""
}
