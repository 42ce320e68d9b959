package objectstore_test

import (
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"github.com/orderfeed/orderfeed/internal/storage/objectstore"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
)

func TestABadSettingIsRefusedByName(t *testing.T) {
	good := teststack.Bucket(t)
	for _, c := range []struct {
		setting string
		spoil   func(*objectstore.Config)
	}{
		{"S3_DRIVER", func(c *objectstore.Config) { c.Driver = "gcs" }},
		{"S3_BUCKET", func(c *objectstore.Config) { c.Bucket = "" }},
		{"S3_SECRET_KEY", func(c *objectstore.Config) { c.SecretKey = "" }},
		{"S3_ENDPOINT", func(c *objectstore.Config) { c.Endpoint = "" }},
		{"S3_ENDPOINT", func(c *objectstore.Config) { c.Endpoint = strings.TrimPrefix(c.Endpoint, "http://") }},
		{"S3_PUBLIC_ENDPOINT", func(c *objectstore.Config) { c.PublicEndpoint = c.Endpoint + "/bucket" }},
		{"S3_CA_FILE", func(c *objectstore.Config) { c.CAFile = "config_test.go" }},
	} {
		cfg := good
		c.spoil(&cfg)
		if _, err := objectstore.Open(t.Context(), cfg); err == nil || !strings.Contains(err.Error(), c.setting) {
			t.Errorf("%s: %v", c.setting, err)
		}
	}
}

func TestByDefaultKeysComeFromAmazonsCredentialChain(t *testing.T) {
	bucket := teststack.Bucket(t)
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_ACCESS_KEY_ID", bucket.AccessKey)
	t.Setenv("AWS_SECRET_ACCESS_KEY", bucket.SecretKey)
	t.Setenv("AWS_SESSION_TOKEN", "")
	t.Setenv("AWS_REGION", bucket.Region)
	t.Setenv("ORDERFEED_S3_ENDPOINT", bucket.Endpoint)
	var cfg objectstore.Config
	_, err := kong.Must(&cfg).Parse([]string{"--s3-bucket", bucket.Bucket})
	check(t, err)
	if cfg.Endpoint != bucket.Endpoint {
		t.Fatalf("the endpoint is %q", cfg.Endpoint)
	}
	check(t, open(t, cfg).Ping(t.Context()))
}
