package exportfile

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// Download is a completed export whose parts are all in a folder.
type Download struct {
	Export contract.Export
	Folder string
}

// Join writes the parts as one file, with one header and the oldest orders first.
func (d Download) Join(ctx context.Context, out io.Writer, compression contract.Compression) error {
	parts, err := d.sortedParts()
	if err != nil {
		return err
	}
	compressor, err := compress(out, compression)
	if err != nil {
		return err
	}
	for i, part := range parts {
		err := d.read(part, func(header []byte, records *bufio.Reader) error {
			if i > 0 {
				header = nil
			}
			_, err := io.Copy(compressor, io.MultiReader(bytes.NewReader(header), records))
			return err
		})
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
	}
	return compressor.Close()
}

// orderID finds the id with which each record starts. Ids sort by the time of creation.
var orderID = regexp.MustCompile(`ord_\w+`)

// sortedParts orders the parts by their first order. Parts that start within one order keep their sequence.
func (d Download) sortedParts() ([]contract.ExportPart, error) {
	const idWithin = 64
	parts, firstIDs := slices.Clone(d.Export.Parts), map[int]string{}
	for _, part := range parts {
		err := d.read(part, func(_ []byte, records *bufio.Reader) error {
			start, _ := records.Peek(idWithin) // A part may be shorter. Join meets any other error again.
			firstIDs[part.Index] = string(orderID.Find(start))
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(parts, func(a, b contract.ExportPart) int { return cmp.Compare(firstIDs[a.Index], firstIDs[b.Index]) })
	return parts, nil
}

// read opens a part without its compression. Only CSV has a header.
func (d Download) read(part contract.ExportPart, use func(header []byte, records *bufio.Reader) error) error {
	file, err := os.Open(filepath.Join(d.Folder, part.File))
	if err != nil {
		return err
	}
	defer file.Close()
	compression := contract.CompressionNone
	if isText(d.Export.Request.Format) {
		compression = d.Export.Request.Compression
	}
	plain, err := client.Decompress(file, compression)
	if err != nil {
		return fmt.Errorf("read %s: %w", part.File, err)
	}
	defer plain.Close()
	records := bufio.NewReader(plain)
	var header []byte
	if d.Export.Request.Format == contract.FormatCSV {
		header, err = records.ReadBytes('\n')
		if err != nil {
			return fmt.Errorf("read the header of %s: %w", part.File, err)
		}
	}
	return use(header, records)
}

type uncompressed struct{ io.Writer }

func (uncompressed) Close() error { return nil }

func compress(out io.Writer, compression contract.Compression) (io.WriteCloser, error) {
	switch compression {
	case contract.CompressionGzip:
		return gzip.NewWriterLevel(out, gzip.BestSpeed)
	case contract.CompressionZstd:
		return zstd.NewWriter(out, zstd.WithZeroFrames(true))
	default:
		return uncompressed{out}, nil
	}
}
