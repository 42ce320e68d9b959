package localstack

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"strings"

	"github.com/minio/minio-go/v7"
)

// S3Product is an S3 server other than the built-in one. Tests use these to learn how real servers differ.
type S3Product string

// The products, by the names of their programs.
const (
	MinIO     S3Product = "minio"
	SeaweedFS S3Product = "weed"
)

var (
	// This release of MinIO still requires Content-MD5 on a delete, as many installed servers do.
	minioServer   = condaPackage{spec: "minio-server=2024.02.06.21.36.22", download: "https://github.com/minio/minio"}
	seaweedServer = condaPackage{spec: "seaweedfs=4.18", download: "https://github.com/seaweedfs/seaweedfs/releases"}
)

// StartS3Product is StartS3 for another product. It finds the program as FindProgram does. The server listens only on
// loopback and calls no other host.
func StartS3Product(ctx context.Context, product S3Product, cfg S3Config, progress io.Writer) (*S3, error) {
	program, err := FindProgram(ctx, string(product), progress)
	if err != nil {
		return nil, err
	}
	s := &S3{child: child{failed: cfg.Failed}}
	s.command = func() (*exec.Cmd, error) {
		if product == MinIO {
			return s.minioCommand(program), nil
		}
		return s.seaweedCommand(program)
	}
	if err := s.open(ctx, string(product), cfg.Dir, s.launch); err != nil {
		return nil, err
	}
	if err := s.awaitUploads(ctx); err != nil {
		s.Kill()
		return nil, fmt.Errorf("start %s: %w (see %s)", product, err, s.LogPath())
	}
	return s, nil
}

// awaitUploads returns once new buckets take uploads. For its first 15 seconds, SeaweedFS serves only the first one.
func (s *S3) awaitUploads(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for _, bucket := range []string{"first", "second"} {
		if _, err := s.Bucket(ctx, bucket); err != nil {
			return err
		}
		err := poll(ctx, func(ctx context.Context) error {
			return s.withClient(func(client *minio.Client) error {
				_, err := client.PutObject(ctx, bucket, "ready", strings.NewReader("x"), 1, minio.PutObjectOptions{})
				return err
			})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *S3) minioCommand(program string) *exec.Cmd {
	cmd := exec.Command(program, "server", "--quiet", "--address", s.address(), s.path("data"))
	cmd.Env = []string{
		"HOME=" + s.dir,
		"MINIO_ROOT_USER=" + s.state.SecondPassword,
		"MINIO_ROOT_PASSWORD=" + s.state.Password,
		"MINIO_BROWSER=off",
		"MINIO_UPDATE=off",
		"MINIO_CALLHOME_ENABLE=off",
		// By default the number of requests at a time follows the free memory.
		"MINIO_API_REQUESTS_MAX=1000",
		// This lets the data be on the same disk as the system.
		"MINIO_CI_CD=on",
	}
	return cmd
}

func (s *S3) seaweedCommand(program string) (*exec.Cmd, error) {
	cmd := exec.Command(program, "server", "-s3", "-dir=.", "-ip="+loopback, "-ip.bind="+loopback,
		"-s3.port="+strconv.Itoa(s.state.Port), "-s3.port.iceberg=0", "-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock",
		"-master.telemetry=false", "-master.peers=none",
		// Every bucket takes volumes of its own.
		"-master.volumeSizeLimitMB=256", "-volume.max=1000", "-volume.minFreeSpace=100MiB", "-volume.preStopSeconds=0")
	taken := map[int]bool{s.state.Port: true}
	for _, flag := range []string{
		"master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc", "s3.port.grpc",
	} {
		port := s.state.Port
		for taken[port] {
			var err error
			port, err = freePort()
			if err != nil {
				return nil, err
			}
		}
		taken[port] = true
		cmd.Args = append(cmd.Args, fmt.Sprintf("-%s=%d", flag, port))
	}
	cmd.Dir = s.dir
	cmd.Env = []string{
		"HOME=" + s.dir,
		"AWS_ACCESS_KEY_ID=" + s.state.SecondPassword,
		"AWS_SECRET_ACCESS_KEY=" + s.state.Password,
		"WEED_MASTER_VOLUME_GROWTH_COPY_1=1",
	}
	return cmd, nil
}
