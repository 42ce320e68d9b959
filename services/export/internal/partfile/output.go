package partfile

import (
	"bytes"
	"io"
	"sync"

	"github.com/orderfeed/orderfeed/internal/base/spool"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// output is a file's bytes, with the buffers and compressors that are too costly to make for each file.
type output struct {
	// The bytes are in data or, with onDisk, in file.
	data   []byte
	file   spool.File
	onDisk bool

	limit       int
	block       []byte
	compressors map[contract.Compression]compressor
}

var outputs = sync.Pool{New: func() any { return &output{compressors: map[contract.Compression]compressor{}} }}

// Write doubles the buffer as needed, but not past what a file can reach.
func (o *output) Write(data []byte) (int, error) {
	if o.onDisk {
		return o.file.Write(data)
	}
	if need := len(o.data) + len(data); need > cap(o.data) {
		o.data = append(make([]byte, 0, max(need, min(2*need, o.limit+Overshoot))), o.data...)
	}
	o.data = append(o.data, data...)
	return len(data), nil
}

func (o *output) written() int { return len(o.data) + int(o.file.Size()) }

func (o *output) reader() *io.SectionReader {
	if o.onDisk {
		return o.file.Reader()
	}
	return io.NewSectionReader(bytes.NewReader(o.data), 0, int64(len(o.data)))
}
