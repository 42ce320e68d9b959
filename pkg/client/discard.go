package client

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// DiscardDownload removes an unfinished download from dir, and gives dir to the export nextID. It leaves every file
// that DownloadExport cannot have written.
func DiscardDownload(dir, nextID string) error {
	owner, complete, err := readClaim(dir)
	if err != nil || owner.ExportID == "" || complete {
		return cmp.Or(err, fmt.Errorf("%s holds no unfinished download", dir))
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := strings.TrimSuffix(entry.Name(), partialSuffix)
		if stem := partName.FindString(name); stem != "" && name == stem+owner.PartExtension {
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
	return writeClaim(root, nextID, "")
}
