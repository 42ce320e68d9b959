package objectstore

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
)

// The values of Config.Driver.
const (
	DriverAWS   = "aws"
	DriverMinio = "minio"
)

// DefaultRegion is what S3 servers without regions expect in a signature.
const DefaultRegion = "us-east-1"

// Config names a bucket and says how to reach it.
type Config struct {
	Driver         string `name:"s3-driver" env:"ORDERFEED_S3_DRIVER" enum:"aws,minio" default:"aws" help:"S3 client: aws for Amazon S3 and its credential chain, minio for other servers."`
	Endpoint       string `name:"s3-endpoint" env:"ORDERFEED_S3_ENDPOINT" placeholder:"URL" help:"URL of the S3 server. Leave it empty for Amazon S3."`
	PublicEndpoint string `name:"s3-public-endpoint" env:"ORDERFEED_S3_PUBLIC_ENDPOINT" placeholder:"URL" help:"URL of the S3 server in download links, if users reach it by another address."`
	Bucket         string `name:"s3-bucket" env:"ORDERFEED_S3_BUCKET" placeholder:"NAME" help:"Bucket for export files. It must exist."`
	Region         string `name:"s3-region" env:"ORDERFEED_S3_REGION" placeholder:"NAME" help:"Region of the bucket. By default the aws driver takes it from the AWS settings; failing that it is us-east-1."`
	AccessKey      string `name:"s3-access-key" env:"ORDERFEED_S3_ACCESS_KEY" placeholder:"KEY" help:"S3 access key. Without one the aws driver uses Amazon's credential chain."`
	SecretKey      string `name:"s3-secret-key" env:"ORDERFEED_S3_SECRET_KEY" placeholder:"KEY" help:"Secret of the S3 access key."`
	CAFile         string `name:"s3-ca-file" env:"ORDERFEED_S3_CA_FILE" placeholder:"PATH" help:"PEM file of the certificate authorities to trust for S3, in place of the system's."`
}

func (c Config) check() error {
	if c.Bucket == "" {
		return errors.New("ORDERFEED_S3_BUCKET is not set")
	}
	if (c.AccessKey == "") != (c.SecretKey == "") {
		return errors.New("set both ORDERFEED_S3_ACCESS_KEY and ORDERFEED_S3_SECRET_KEY, or neither")
	}
	return errors.Join(
		checkEndpoint("ORDERFEED_S3_ENDPOINT", c.Endpoint),
		checkEndpoint("ORDERFEED_S3_PUBLIC_ENDPOINT", c.PublicEndpoint),
	)
}

// checkEndpoint leaves the value out of its error, as a mistaken URL may hold a password.
func checkEndpoint(setting, endpoint string) error {
	if endpoint == "" {
		return nil
	}
	u, err := url.Parse(endpoint)
	isHTTP := err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
	if !isHTTP || !strings.EqualFold(strings.TrimSuffix(endpoint, "/"), u.Scheme+"://"+u.Host) {
		return fmt.Errorf("%s must be a scheme and a host with nothing more, as in https://s3.example.com:9000", setting)
	}
	return nil
}
