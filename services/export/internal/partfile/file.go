// Package partfile writes the files of an export, in memory: JSON Lines, CSV or Parquet. A file stands alone, with its
// own header or schema, and stops taking orders at a size, so memory does not depend on what is exported.
package partfile

import (
	"cmp"
	"fmt"
	"sync"

	"github.com/orderfeed/orderfeed/internal/order/codec"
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

// New starts a file that is full at limit bytes.
func New(request contract.ExportRequest, kind contract.PartKind, limit int) *File {
	out := outputs.Get().(*output)
	out.data, out.limit = out.data[:0], limit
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
	f.err = cmp.Or(f.err, err)
	return next
}

// Blank reports whether nothing has been added.
func (f *File) Blank() bool { return !f.used }

// Full reports whether the file should take no more. A blank one never is.
func (f *File) Full() bool { return f.err != nil || f.used && f.format.size() >= f.output.limit }

// Finish ends the file and returns its bytes, which are valid until Recycle.
func (f *File) Finish() ([]byte, error) {
	err := cmp.Or(f.err, f.format.finish())
	return f.output.data, err
}

// Recycle hands the file's memory to the next one.
func (f *File) Recycle() { outputs.Put(f.output) }

// ContentType is the media type of the file's bytes.
func (f *File) ContentType() string {
	switch {
	case f.request.Format == contract.FormatParquet:
		return "application/vnd.apache.parquet"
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

// output is a file's bytes, with the buffers and compressors that are too costly to make for each file.
type output struct {
	data        []byte
	limit       int
	block       []byte
	compressors map[contract.Compression]compressor
}

var outputs = sync.Pool{New: func() any { return &output{compressors: map[contract.Compression]compressor{}} }}

// Write doubles the buffer as needed, but not past what a file can reach.
func (o *output) Write(data []byte) (int, error) {
	if need := len(o.data) + len(data); need > cap(o.data) {
		o.data = append(make([]byte, 0, max(need, min(2*need, o.limit+Overshoot))), o.data...)
	}
	o.data = append(o.data, data...)
	return len(data), nil
}
