package client

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"math"
	"slices"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// Part is one file of an export, in memory, with its hash checked.
type Part struct {
	contract.ExportPart
	// Data is the file as served, so still compressed.
	Data    []byte
	request contract.ExportRequest
}

// maxPreallocation is above the size of any part, and keeps a false size from claiming memory.
const maxPreallocation = 256 << 20

// FetchPart downloads one ready part into memory. It resumes after a lost connection and renews an expired link.
func (c *Client) FetchPart(ctx context.Context, export contract.Export, part contract.ExportPart) (Part, error) {
	if part.Status != contract.PartReady {
		return Part{}, fmt.Errorf("part %d of export %s is %s, not ready", part.Index, export.ID, part.Status)
	}
	data := bytes.NewBuffer(make([]byte, 0, min(max(part.Bytes, 0), maxPreallocation)))
	discard := func() error {
		data.Reset()
		return nil
	}
	if err := c.completePart(ctx, export.ID, newPartWriter(data, part), discard); err != nil {
		return Part{}, err
	}
	return Part{part, data.Bytes(), export.Request}, nil
}

// Lines yields each record of a JSON Lines part, without its newline. A line is valid only until the next is yielded.
func (p Part) Lines() iter.Seq2[[]byte, error] {
	return sequence(func(emit func([]byte) error) error {
		plain, err := p.open()
		if err != nil {
			return err
		}
		defer func() { _ = plain.Close() }()
		scanner := bufio.NewScanner(plain)
		scanner.Buffer(make([]byte, 256<<10), math.MaxInt)
		var count int64
		for ; scanner.Scan(); count++ {
			if err := emit(scanner.Bytes()); err != nil {
				return err
			}
		}
		if err := scanner.Err(); err != nil {
			return fmt.Errorf("%w: part %d: %w", ErrCorrupt, p.Index, err)
		}
		if count != p.Records {
			return fmt.Errorf("%w: part %d has %d records, not %d", ErrCorrupt, p.Index, count, p.Records)
		}
		return nil
	})
}

func (p Part) open() (io.ReadCloser, error) {
	if format := cmp.Or(p.request.Format, contract.FormatJSONL); format != contract.FormatJSONL {
		return nil, fmt.Errorf("records can be read from a jsonl export, not from %s", format)
	}
	return Decompress(bytes.NewReader(p.Data), p.request.Compression)
}

// Decompress reads a JSON Lines or CSV part, given the compression in its export's request.
func Decompress(data io.Reader, compression contract.Compression) (io.ReadCloser, error) {
	switch cmp.Or(compression, contract.CompressionGzip) {
	case contract.CompressionGzip:
		return gzip.NewReader(data)
	case contract.CompressionZstd:
		decoder, err := zstd.NewReader(data, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	case contract.CompressionNone:
		return io.NopCloser(data), nil
	default:
		return nil, fmt.Errorf("unknown compression %q", compression)
	}
}

// ExportParts fetches each part of an export as it becomes ready, but for those whose index is in skip. The parts are
// the whole snapshot only if it ends without an error.
func (c *Client) ExportParts(ctx context.Context, id string, skip ...int) iter.Seq2[Part, error] {
	return sequence(func(emit func(Part) error) error {
		for update, err := range c.WatchParts(ctx, id) {
			if err != nil {
				return err
			}
			for _, ready := range update.Ready {
				if slices.Contains(skip, ready.Index) {
					continue
				}
				part, err := c.FetchPart(ctx, update.Export, ready)
				if err != nil {
					return err
				}
				if err := emit(part); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// ExportRecords yields each order and tombstone in the ExportParts of a JSON Lines export.
func (c *Client) ExportRecords(ctx context.Context, id string) iter.Seq2[contract.Order, error] {
	return records(c.ExportParts(ctx, id), func(line []byte) (order contract.Order, err error) {
		err = decode(line, &order)
		return order, err
	})
}

// ExportRecordsRaw is ExportRecords with each record in the bytes that the server wrote.
func (c *Client) ExportRecordsRaw(ctx context.Context, id string) iter.Seq2[json.RawMessage, error] {
	return records(c.ExportParts(ctx, id), func(line []byte) (json.RawMessage, error) { return bytes.Clone(line), nil })
}

func records[T any](parts iter.Seq2[Part, error], parse func(line []byte) (T, error)) iter.Seq2[T, error] {
	return sequence(func(emit func(T) error) error {
		for part, err := range parts {
			if err != nil {
				return err
			}
			for line, err := range part.Lines() {
				if err != nil {
					return err
				}
				record, err := parse(line)
				if err != nil {
					return err
				}
				if err := emit(record); err != nil {
					return err
				}
			}
		}
		return nil
	})
}
