package xlsx

import (
	"io"

	"github.com/klauspost/compress/zstd"

	"github.com/orderfeed/orderfeed/internal/base/spool"
)

const (
	// blockBytes is how much XML is compressed at once.
	blockBytes = 128 << 10
	// maxBodyBytes keeps a file in the archive under 4 GiB, past which Excel refuses what archive/zip writes.
	maxBodyBytes = 4000 << 20
)

// body is the repeating part of an XML file. It waits on disk, as the start of the file says how large it is.
type body struct {
	// block is the XML that is not on disk yet.
	block      []byte
	length     int64
	compressor *zstd.Encoder
	file       spool.File
}

func (b *body) flushIfFull() error {
	if len(b.block) < blockBytes {
		return nil
	}
	b.length += int64(len(b.block))
	if b.length > maxBodyBytes {
		return LimitError("would be larger than 4 GB")
	}
	if b.compressor == nil {
		// It fails only on invalid options.
		b.compressor, _ = zstd.NewWriter(&b.file,
			zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(blockBytes))
	}
	_, err := b.compressor.Write(b.block)
	b.block = b.block[:0]
	return err
}

func (b *body) copyTo(out io.Writer) error {
	if b.compressor != nil {
		if err := b.copyFile(out); err != nil {
			return err
		}
	}
	_, err := out.Write(b.block)
	return err
}

func (b *body) copyFile(out io.Writer) error {
	if err := b.compressor.Close(); err != nil {
		return err
	}
	plain, err := zstd.NewReader(b.file.Reader(), zstd.WithDecoderConcurrency(1))
	if err != nil {
		return err
	}
	defer plain.Close()
	_, err = plain.WriteTo(out)
	return err
}
