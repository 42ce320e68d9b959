package worker

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"

	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/services/export/internal/partfile"
)

// Fingerprint names the way in which this program writes files. It hashes the release's name and, as a build need not
// have a name of its own, a blank table of each format, which has the columns and their types.
func Fingerprint(release string) (string, error) {
	sum := sha256.New()
	sum.Write([]byte(release))
	for _, format := range []contract.ExportFormat{contract.FormatCSV, contract.FormatParquet} {
		file := partfile.New(contract.ExportRequest{Format: format, Compression: contract.CompressionNone}, contract.PartOrders, 0)
		data, err := file.Finish()
		if err == nil {
			_, err = io.Copy(sum, data)
		}
		file.Recycle()
		if err != nil {
			return "", fmt.Errorf("write a blank %s file: %w", format, err)
		}
	}
	return hex.EncodeToString(sum.Sum(nil)[:12]), nil
}
