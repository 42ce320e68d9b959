package partfile

import (
	"cmp"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// blockBytes is how much text is compressed at once. It stays in the processor's cache from rendering to compressing.
const blockBytes = 64 << 10

type compressor interface {
	io.WriteCloser
	Reset(io.Writer)
}

// newCompressor uses the fastest levels, as the next ones cost far more time than they save bytes.
func newCompressor(compression contract.Compression) compressor {
	// Neither constructor fails on these options.
	switch compression {
	case contract.CompressionGzip:
		writer, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed)
		return writer
	case contract.CompressionZstd:
		writer, _ := zstd.NewWriter(nil,
			zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20))
		return writer
	default:
		return &uncompressed{}
	}
}

type uncompressed struct{ io.Writer }

func (u *uncompressed) Reset(w io.Writer) { u.Writer = w }
func (u *uncompressed) Close() error      { return nil }

// text is a file of lines, which its format appends to block.
type text struct {
	*output
	compressor compressor
	err        error
}

func newText(out *output, compression contract.Compression) text {
	if out.compressors[compression] == nil {
		out.compressors[compression] = newCompressor(compression)
	}
	out.compressors[compression].Reset(out)
	out.block = out.block[:0]
	return text{output: out, compressor: out.compressors[compression]}
}

func (t *text) endLine() {
	t.block = append(t.block, '\n')
	if len(t.block) >= blockBytes {
		t.flush()
	}
}

func (t *text) flush() {
	_, err := t.compressor.Write(t.block)
	t.err = cmp.Or(t.err, err)
	t.block = t.block[:0]
}

func (t *text) size() int { return t.written() + len(t.block) }

func (t *text) finish() error {
	t.flush()
	return cmp.Or(t.err, t.compressor.Close())
}
