package client

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

const (
	// ManifestFile appears in a download's folder last, when every part is there and checked.
	ManifestFile = "manifest.json"
	// claimFile names the export that is on its way into a folder, until the manifest does.
	claimFile     = ".orderfeed-download"
	partialSuffix = ".partial"
	fileMode      = 0o600
)

// ErrFolderInUse says that a folder holds files of another export, which a download would overwrite or mix with.
var ErrFolderInUse = errors.New("the folder holds another export")

// partName matches the names that the server gives to parts.
var partName = regexp.MustCompile(`^(orders|deletions)-\d{5,}\.`)

// claim says whose folder it is, in the fields of a manifest.
type claim struct {
	FormatVersion int    `json:"formatVersion"`
	ExportID      string `json:"exportId"`
	// PartExtension, such as "jsonl.gz", is recorded before the first part is written.
	PartExtension string `json:"partExtension,omitempty"`
}

// FolderExport tells which export was downloaded to dir, and whether in full. id is empty if none was begun there.
func FolderExport(dir string) (id string, complete bool, err error) {
	owner, complete, err := readClaim(dir)
	return owner.ExportID, complete, err
}

func readClaim(dir string) (owner claim, complete bool, err error) {
	for _, name := range []string{ManifestFile, claimFile} {
		path := filepath.Join(dir, name)
		data, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return claim{}, false, err
		}
		if json.Unmarshal(data, &owner) != nil || owner.ExportID == "" {
			return claim{}, false, fmt.Errorf("%s does not describe an Orderfeed export; move it or choose another folder", path)
		}
		return owner, name == ManifestFile, nil
	}
	return claim{}, false, nil
}

func writeClaim(root *os.Root, exportID, partExtension string) error {
	data, _ := json.Marshal(claim{contract.ManifestFormatVersion, exportID, partExtension})
	return writeWhole(root, claimFile, data)
}

// claimFolder opens dir for one export. No name resolved through the root can lead out of it.
func claimFolder(dir, exportID string) (*os.Root, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	owner, _, err := readClaim(dir)
	if err != nil {
		return nil, err
	}
	if owner.ExportID == "" {
		entries, err := os.ReadDir(dir)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if partName.MatchString(entry.Name()) {
				return nil, fmt.Errorf("%w: %s has %s; choose an empty folder", ErrFolderInUse, dir, entry.Name())
			}
		}
	} else if owner.ExportID != exportID {
		return nil, fmt.Errorf("%w: %s has %s; choose an empty folder", ErrFolderInUse, dir, owner.ExportID)
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	if err := writeClaim(root, exportID, owner.PartExtension); err != nil {
		return nil, errors.Join(err, root.Close())
	}
	return root, nil
}

func checkFileName(name string) error {
	if !filepath.IsLocal(name) || strings.ContainsAny(name, `/\`) || name[0] == '.' || name == ManifestFile {
		return fmt.Errorf("the server names a part %q, which is not a plain file name", name)
	}
	return nil
}

// writeWhole makes a file appear only when complete.
func writeWhole(root *os.Root, name string, data []byte) error {
	file, err := root.OpenFile(name+partialSuffix, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, fileMode)
	if err != nil {
		return err
	}
	if _, err := file.Write(data); err != nil {
		return errors.Join(err, file.Close())
	}
	return publish(root, file, name)
}

// publish closes a finished partial file and gives it its name. The bytes reach the disk before the name does.
func publish(root *os.Root, partial *os.File, name string) error {
	if err := errors.Join(partial.Sync(), partial.Close()); err != nil {
		return err
	}
	return root.Rename(name+partialSuffix, name)
}
