package orderfile

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// exportFiles checks the folder of an export, and lists its parts.
func exportFiles(dir string) (files []*file, err error) {
	manifest, err := readManifest(dir)
	switch format := cmp.Or(manifest.Request.Format, contract.FormatJSONL); {
	case err != nil:
		return nil, fmt.Errorf("%s is a folder, but not that of a finished export: %w", dir, err)
	case manifest.FormatVersion != contract.ManifestFormatVersion:
		return nil, fmt.Errorf("the manifest in %s has format %d, and this release reads only format %d",
			dir, manifest.FormatVersion, contract.ManifestFormatVersion)
	case format != contract.FormatJSONL && format != contract.FormatCSV:
		return nil, fmt.Errorf("%s is a %s export, and import reads only jsonl and csv exports", dir, format)
	case manifest.Request.Since != "":
		return nil, fmt.Errorf("%s is an export of changes (--since), and import needs a full export", dir)
	}
	for _, part := range manifest.Parts {
		path := filepath.Join(dir, filepath.Base(part.File))
		if err := checkPart(path, part); err != nil {
			return nil, err
		}
		files = append(files, &file{path: path, size: part.Bytes, regular: true, forSpreadsheets: escapesFormulas(manifest)})
	}
	return files, nil
}

func readManifest(dir string) (manifest contract.Manifest, err error) {
	data, err := os.ReadFile(filepath.Join(dir, client.ManifestFile))
	if err == nil {
		err = json.Unmarshal(data, &manifest)
	}
	return manifest, err
}

func escapesFormulas(manifest contract.Manifest) bool {
	return manifest.Request.EscapeFormulas == nil || *manifest.Request.EscapeFormulas
}

// isPartForSpreadsheets asks the manifest beside a file, if there is one. The first release wrote no byte-order mark.
func isPartForSpreadsheets(path string) bool {
	manifest, err := readManifest(filepath.Dir(path))
	return err == nil && escapesFormulas(manifest) &&
		slices.ContainsFunc(manifest.Parts, func(part contract.ManifestPart) bool { return part.File == filepath.Base(path) })
}

func checkPart(path string, part contract.ManifestPart) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	hash := sha256.New()
	size, err := io.Copy(hash, file)
	switch {
	case err != nil:
		return err
	case size != part.Bytes:
		return fmt.Errorf("%s has %d bytes, and its manifest says %d", path, size, part.Bytes)
	case hex.EncodeToString(hash.Sum(nil)) != part.SHA256:
		return fmt.Errorf("%s is damaged: its SHA-256 is not the one in its manifest", path)
	}
	return nil
}
