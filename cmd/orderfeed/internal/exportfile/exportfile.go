// Package exportfile makes one file out of a downloaded export. The file appears only when it is whole.
package exportfile

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// StandardOutput is the path that stands for it.
const StandardOutput = "-"

var (
	formats = map[string]contract.ExportFormat{
		".jsonl": contract.FormatJSONL, ".ndjson": contract.FormatJSONL, ".csv": contract.FormatCSV,
		".xlsx": contract.FormatXLSX, ".parquet": contract.FormatParquet,
	}
	compressions = map[string]contract.Compression{".gz": contract.CompressionGzip, ".zst": contract.CompressionZstd}
	// otherEndings name kinds of files that no export makes. Any other ending may be a folder's, as in 2027.01.09.
	otherEndings = []string{
		".json", ".xls", ".xlsm", ".xlsb", ".ods", ".tsv", ".txt", ".xml", ".html", ".pdf", ".pq", ".avro", ".sql", ".db", ".sqlite",
		".zip", ".tar", ".tgz", ".gzip", ".zstd", ".bz2", ".xz",
	}
)

// Target is the file to make.
type Target struct {
	Path string
	// Format is empty for standard output if any format will do.
	Format contract.ExportFormat
	// Compression is that of the file, whichever the export's parts have.
	Compression contract.Compression
}

// Parse returns nil if the path is meant as a folder. format and compression are the user's flags, and may be empty.
func Parse(path string, format contract.ExportFormat, compression contract.Compression) (*Target, error) {
	format = contract.ExportFormat(strings.ToLower(string(format)))
	compression = contract.Compression(strings.ToLower(string(compression)))
	if path == StandardOutput {
		if compression == "" || !isText(format) {
			compression = contract.CompressionNone
		}
		return &Target{Path: path, Format: format, Compression: compression}, nil
	}
	target, name := &Target{Path: path, Compression: contract.CompressionNone}, strings.ToLower(path)
	if named, found := compressions[filepath.Ext(name)]; found {
		target.Compression, name = named, strings.TrimSuffix(name, filepath.Ext(name))
	}
	target.Format = formats[filepath.Ext(name)]
	info, err := os.Stat(path)
	switch {
	case err == nil && info.IsDir():
		return nil, nil
	case target.Format == "" && (target.Compression != contract.CompressionNone || slices.Contains(otherEndings, filepath.Ext(name))):
		return nil, fmt.Errorf("an export cannot be saved as %s; for one file, end the name with .xlsx, .csv, .jsonl or .parquet "+
			"(.gz or .zst may follow .csv and .jsonl); for a folder, end it with /", path)
	case target.Format == "":
		return nil, nil
	case format != "" && format != target.Format:
		return nil, fmt.Errorf("--format %s does not fit the name %s; end the name with / for a folder", format, path)
	case compression != "" && compression != target.Compression && isText(target.Format):
		return nil, fmt.Errorf("--compression %s does not fit the name %s; end the name with / for a folder", compression, path)
	}
	return target, nil
}

// Check says why the export that the request makes cannot become this file.
func (t *Target) Check(request contract.ExportRequest) error {
	switch {
	case t.Format != "" && t.Format != request.Format:
		return fmt.Errorf("the export has the format %s, which does not fit the name %s", request.Format, t.Path)
	case !isText(request.Format) && t.Compression != contract.CompressionNone:
		return fmt.Errorf("a %s file is compressed already, and takes no other compression around it", request.Format)
	case request.Since != "" && request.Format != contract.FormatJSONL:
		return errors.New("with --since, one file must be JSON Lines, as a table has no place for deleted orders; use a folder")
	case request.Format == contract.FormatParquet && !request.SingleFile:
		return errors.New("the parts of a Parquet export cannot be joined; use a folder")
	}
	return nil
}

// IsText reports whether a terminal can show the file that an export of this format makes.
func (t *Target) IsText(format contract.ExportFormat) bool {
	return isText(format) && t.Compression == contract.CompressionNone
}

// isText tells the formats whose parts can be joined, and whose compression is around the file and not inside it.
func isText(format contract.ExportFormat) bool {
	return format != contract.FormatParquet && format != contract.FormatXLSX
}

// MakeFolder makes a private folder for the download. It lies beside the file, so that a path which cannot be written
// fails early. The caller removes it.
func (t *Target) MakeFolder() (string, error) {
	if t.Path == StandardOutput {
		return os.MkdirTemp("", "orderfeed-export-")
	}
	if err := os.MkdirAll(filepath.Dir(t.Path), 0o700); err != nil {
		return "", err
	}
	return os.MkdirTemp(filepath.Dir(t.Path), ".orderfeed-export-")
}

// Save joins the parts in the folder, and puts the result in the place of any file at the Path.
func (t *Target) Save(ctx context.Context, download Download) error {
	file, err := os.CreateTemp(download.Folder, "joined-")
	if err != nil {
		return err
	}
	// The bytes reach the disk before the name does.
	if err := errors.Join(download.Join(ctx, file, t.Compression), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), t.Path)
}
