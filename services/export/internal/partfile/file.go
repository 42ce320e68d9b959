// Package partfile writes the files of an export: JSON Lines, CSV, Parquet or XLSX. A file stands alone, with its own
// header or schema. Memory does not depend on what is exported: a file stops taking orders at a size or, if it must hold
// the whole export, lies on disk.
package partfile

import (
	"cmp"
	"fmt"
	"io"

	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/internal/order/xlsx"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// Overshoot is the most by which a file passes its limit to keep an order in one piece.
const Overshoot = 2 << 20

// File is a part that is being written.
type File struct {
	Kind contract.PartKind
	// Records and Digest are those of the versions that start in this file.
	Records int64
	Digest  contract.Digest

	request contract.ExportRequest
	output  *output
	format  format
	used    bool
	// err is from the first version that could not be written.
	err error
}

// New starts a file that is full at limit bytes. A request for a single file has a limit of its own, at which it fails.
func New(request contract.ExportRequest, kind contract.PartKind, limit int) *File {
	out := outputs.Get().(*output)
	out.data, out.limit, out.onDisk = out.data[:0], limit, request.SingleFile
	if request.SingleFile {
		out.limit = maxSingleBytes
	}
	return &File{Kind: kind, request: request, output: out, format: newFormat(out, request, kind)}
}

// Add writes a version, from a row on. It returns 0, unless the version is so large as CSV that it must go on in another
// file, from the row returned. If the version cannot be written, the file is full and Finish fails.
func (f *File) Add(version codec.Version, row int) int {
	f.used = true
	if row == 0 {
		f.Records++
		f.Digest += version.Digest()
	}
	next, err := f.format.add(version, row)
	if err == nil && f.Single() && (next != 0 || f.Full()) {
		err = errTooLarge("more than 1 GiB")
	}
	f.err = cmp.Or(f.err, err)
	return next
}

// Blank reports whether nothing has been added.
func (f *File) Blank() bool { return !f.used }

// Single reports whether the file must hold the whole export.
func (f *File) Single() bool { return f.request.SingleFile }

// Full reports whether the file should take no more. A blank one never is.
func (f *File) Full() bool { return f.err != nil || f.used && f.format.size() >= f.output.limit }

// Finish ends the file and returns its bytes, which are valid until Recycle.
func (f *File) Finish() (*io.SectionReader, error) {
	if f.err != nil {
		return nil, f.err
	}
	err := f.format.finish()
	return f.output.reader(), err
}

// Recycle hands the file's memory to the next one, and frees its space on disk.
func (f *File) Recycle() {
	if book, isBook := f.format.(*workbookFile); isBook {
		book.table.Discard()
	}
	f.output.file.Discard()
	outputs.Put(f.output)
}

// ContentType is the media type of the file's bytes.
func (f *File) ContentType() string {
	switch {
	case f.request.Format == contract.FormatParquet:
		return "application/vnd.apache.parquet"
	case f.request.Format == contract.FormatXLSX:
		return xlsx.MediaType
	case f.request.Compression != contract.CompressionNone:
		return "application/" + string(f.request.Compression)
	case f.request.Format == contract.FormatCSV:
		return "text/csv; charset=utf-8"
	default:
		return contract.MediaNDJSON
	}
}

var compressionExtensions = map[contract.Compression]string{contract.CompressionGzip: ".gz", contract.CompressionZstd: ".zst"}

// Extension ends the name of each of an export's files.
func Extension(request contract.ExportRequest) string {
	if request.Format == contract.FormatParquet {
		return ".parquet"
	}
	return "." + string(request.Format) + compressionExtensions[request.Compression]
}

// Name is the name under which a part is saved.
func Name(request contract.ExportRequest, kind contract.PartKind, index int) string {
	return fmt.Sprintf("%s-%05d%s", kind, index, Extension(request))
}
