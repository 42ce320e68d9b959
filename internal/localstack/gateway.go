package localstack

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/versity/versitygw/backend/meta"
	"github.com/versity/versitygw/backend/posix"
	"github.com/versity/versitygw/embedgw"

	"github.com/orderfeed/orderfeed/internal/storage/objectstore"
)

// gatewayArgument turns any program that links this package, a test binary too, into the S3 server. The server needs
// a process of its own because it changes the working directory and runs only once in a process.
const gatewayArgument = "--internal-s3-server"

func init() {
	if len(os.Args) == 2 && os.Args[1] == gatewayArgument {
		fmt.Fprintln(os.Stderr, "the S3 server ended:", serveGateway())
		os.Exit(1)
	}
}

// gateway is the S3 server's settings. They travel on standard input, where other users cannot see them.
type gateway struct {
	Dir       string
	Address   string
	AccessKey string
	SecretKey string
}

// serveGateway serves until a signal ends the process. Objects are linked into place whole, so none is left torn.
func serveGateway() error {
	var g gateway
	if err := json.NewDecoder(os.Stdin).Decode(&g); err != nil {
		return err
	}
	syscall.Umask(0o077)
	objects, metadata := filepath.Join(g.Dir, "objects"), filepath.Join(g.Dir, "metadata")
	for _, dir := range []string{objects, metadata} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
	}
	// Metadata goes in files, as not every file system has extended attributes and not every copy keeps them.
	sidecar, err := meta.NewSideCar(metadata)
	if err != nil {
		return err
	}
	// DataIntegrityEtag spares an MD5 pass over every upload.
	opts := posix.PosixOpts{SideCarDir: metadata, DataIntegrityEtag: true}
	opts.SetNewFilePerm(0o600)
	backend, err := posix.New(objects, sidecar, opts)
	if err != nil {
		return err
	}
	return embedgw.RunVersityGW(context.Background(), backend, &embedgw.Config{
		RootUserAccess:    g.AccessKey,
		RootUserSecret:    g.SecretKey,
		Region:            objectstore.DefaultRegion,
		Ports:             []string{g.Address},
		MaxConnections:    4096,
		MaxRequests:       4096,
		MultipartMaxParts: 10000,
		KeepAlive:         true,
		Quiet:             true,
	})
}
