package client

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// DiscardDownload removes an unfinished download of the request from dir, and gives dir to the export nextID. It leaves
// every file that DownloadExport cannot have written for that request.
func DiscardDownload(dir string, request contract.ExportRequest, nextID string) error {
	if id, complete, err := FolderExport(dir); err != nil || id == "" || complete {
		return cmp.Or(err, fmt.Errorf("%s holds no unfinished download", dir))
	}
	extension := "." + string(cmp.Or(request.Format, contract.FormatJSONL))
	if request.Format != contract.FormatParquet {
		extension += map[contract.Compression]string{"": ".gz", contract.CompressionGzip: ".gz", contract.CompressionZstd: ".zst"}[request.Compression]
	}
	written := regexp.MustCompile(`(?i)^(orders|deletions)-\d{5,}` + regexp.QuoteMeta(extension) + `(` + regexp.QuoteMeta(partialSuffix) + `)?$`)
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if written.MatchString(entry.Name()) {
			if err := os.Remove(filepath.Join(dir, entry.Name())); err != nil {
				return err
			}
		}
	}
	// The claim passes on, as files of the user's that are named like parts would stop a new one from being made.
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	data, _ := json.Marshal(claim{contract.ManifestFormatVersion, nextID})
	return writeWhole(root, claimFile, data)
}
