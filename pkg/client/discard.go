package client

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// DiscardDownload frees dir for another export by removing an unfinished download of the request. It leaves every file
// that DownloadExport cannot have written for that request.
func DiscardDownload(dir string, request contract.ExportRequest) error {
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
	return os.Remove(filepath.Join(dir, claimFile))
}
