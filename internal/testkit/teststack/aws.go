package teststack

import (
	"os"

	"github.com/orderfeed/orderfeed/internal/storage/objectstore"
)

// AWSVariables point an AWS SDK at a bucket's server, as NAME=value. They keep it from the user's own settings and from
// any other host.
func AWSVariables(bucket objectstore.Config) []string {
	return []string{
		"AWS_ENDPOINT_URL=" + bucket.Endpoint, "AWS_ENDPOINT_URL_S3=" + bucket.Endpoint, "AWS_REGION=" + bucket.Region,
		"AWS_ACCESS_KEY_ID=" + bucket.AccessKey, "AWS_SECRET_ACCESS_KEY=" + bucket.SecretKey, "AWS_EC2_METADATA_DISABLED=true",
		"AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
	}
}
