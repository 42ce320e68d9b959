package client

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// earlierFiles maps the SHA-256 of each part of an earlier download to its path.
type earlierFiles map[string]string

// readEarlier finds no files in a folder without a manifest, so that the first of a series of downloads needs no
// options of its own.
func readEarlier(dir string) (earlierFiles, error) {
	if dir == "" {
		return nil, nil
	}
	path := filepath.Join(dir, ManifestFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var manifest contract.Manifest
	if decode(data, &manifest) != nil || manifest.ExportID == "" {
		return nil, fmt.Errorf("%s does not describe an Orderfeed export, so no part can be taken from its folder", path)
	}
	files := earlierFiles{}
	for _, part := range manifest.Parts {
		if checkFileName(part.File) == nil {
			files[part.SHA256] = filepath.Join(dir, part.File)
		}
	}
	return files, nil
}

// copyTo reports whether it has made the file a copy of the part. If not, the file is as it was, or empty.
// A copy, unlike a link, keeps either folder whole whatever is done to the other.
func (e earlierFiles) copyTo(file *os.File, part contract.ExportPart) (bool, error) {
	path, listed := e[part.SHA256]
	if !listed {
		return false, nil
	}
	source, err := os.Open(path)
	if err != nil {
		return false, nil //nolint:nilerr // The part is downloaded instead.
	}
	defer func() { _ = source.Close() }()
	if err := empty(file); err != nil {
		return false, err
	}
	if copyChecked(file, source, part) != nil {
		return false, empty(file)
	}
	return true, nil
}

// copyChecked fails unless the source has exactly the part's bytes.
func copyChecked(to io.Writer, source io.Reader, part contract.ExportPart) error {
	checker := newPartWriter(to, part)
	if _, err := io.Copy(checker, source); err != nil {
		return err
	}
	return checker.check()
}

func empty(file *os.File) error {
	_, err := file.Seek(0, io.SeekStart)
	return errors.Join(err, file.Truncate(0))
}
