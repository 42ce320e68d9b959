package localstack

import (
	"context"
	"os"
	"path/filepath"
	"syscall"

	"github.com/versity/versitygw/backend/meta"
	"github.com/versity/versitygw/backend/posix"
	"github.com/versity/versitygw/embedgw"

	"github.com/orderfeed/orderfeed/internal/storage/objectstore"
)

const objectsFolder, metadataFolder = "objects", "metadata"

// gateway is the S3 server's settings. The server needs a process of its own, because it changes the working directory
// and runs only once in a process.
type gateway struct {
	Dir       string
	Address   string
	AccessKey string
	SecretKey string
}

// serveGateway serves until a signal ends the process. Objects are linked into place whole, so none is left torn.
func serveGateway(g gateway) error {
	syscall.Umask(0o077)
	objects, metadata := filepath.Join(g.Dir, objectsFolder), filepath.Join(g.Dir, metadataFolder)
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
	// DataIntegrityEtag spares an MD5 pass over every upload. Without CopyObjectThreshold every copy is refused.
	opts := posix.PosixOpts{SideCarDir: metadata, DataIntegrityEtag: true, CopyObjectThreshold: 5 << 30}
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
