package orderfile

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

const standardInput = "-"

// Input is the files of one import.
type Input struct {
	paths      []string
	bytesTotal int64
	bytesRead  atomic.Int64
}

// Find looks at every path first, so that a mistyped one stops the import before it begins.
func Find(paths []string) (*Input, error) {
	in := new(Input)
	for _, path := range paths {
		if path == standardInput {
			in.paths = append(in.paths, path)
			continue
		}
		info, err := os.Stat(path)
		if err != nil {
			return nil, err
		}
		if !info.IsDir() {
			in.paths = append(in.paths, path)
			in.bytesTotal += info.Size()
		} else if err := in.addExport(path); err != nil {
			return nil, err
		}
	}
	return in, nil
}

func (in *Input) addExport(dir string) error {
	var manifest contract.Manifest
	data, err := os.ReadFile(filepath.Join(dir, client.ManifestFile))
	if err == nil {
		err = json.Unmarshal(data, &manifest)
	}
	switch format := cmp.Or(manifest.Request.Format, contract.FormatJSONL); {
	case err != nil:
		return fmt.Errorf("%s is a folder, but not that of a finished export: %w", dir, err)
	case manifest.FormatVersion != contract.ManifestFormatVersion:
		return fmt.Errorf("the manifest in %s has format %d, and this release reads only format %d",
			dir, manifest.FormatVersion, contract.ManifestFormatVersion)
	case format != contract.FormatJSONL:
		return fmt.Errorf("%s is a %s export, and import reads only jsonl", dir, format)
	case manifest.Request.Since != "":
		return fmt.Errorf("%s is an export of changes (--since), and import only creates orders", dir)
	}
	for _, part := range manifest.Parts {
		path := filepath.Join(dir, filepath.Base(part.File))
		if err := checkPart(path, part); err != nil {
			return err
		}
		in.paths = append(in.paths, path)
		in.bytesTotal += part.Bytes
	}
	return nil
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

// Write counts the bytes read.
func (in *Input) Write(data []byte) (int, error) {
	in.bytesRead.Add(int64(len(data)))
	return len(data), nil
}

// Progress tells how many of the files' bytes are read. total is 0 for a pipe. It may be called during Read.
func (in *Input) Progress() (read, total int64) { return in.bytesRead.Load(), in.bytesTotal }

// Read emits the orders one by one, and stops at emit's first error.
func (in *Input) Read(emit func(Order) error) error {
	for _, path := range in.paths {
		name, file := "standard input", os.Stdin
		if path != standardInput {
			var err error
			file, err = os.Open(path)
			if err != nil {
				return err
			}
			name = path
		}
		err := readFile(name, io.TeeReader(file, in), emit)
		file.Close()
		if errors.Is(err, io.ErrUnexpectedEOF) {
			return fmt.Errorf("%s is truncated: %w", name, err)
		} else if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func readFile(name string, file io.Reader, emit func(Order) error) error {
	plain, err := decompress(bufio.NewReaderSize(file, 64<<10))
	if err != nil {
		return err
	}
	defer plain.Close()
	return readLines(name, transform.NewReader(plain, unicode.BOMOverride(transform.Nop)), emit)
}

// decompress looks at the first bytes, as a pipe has no file name.
func decompress(file *bufio.Reader) (io.ReadCloser, error) {
	switch magic, _ := file.Peek(4); { // The next read meets any error again.
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		return gzip.NewReader(file)
	case string(magic) == "\x28\xb5\x2f\xfd":
		decoder, err := zstd.NewReader(file, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	}
	return io.NopCloser(file), nil
}
