package client

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// ErrCorrupt says that an export's bytes differ from the hashes and digests that the server gave.
var ErrCorrupt = errors.New("corrupt export")

// partWriter hashes a part's bytes on their way to w, and refuses more than the part has.
type partWriter struct {
	w       io.Writer
	part    contract.ExportPart
	sum     hash.Hash
	written int64
}

func newPartWriter(w io.Writer, part contract.ExportPart) *partWriter {
	return &partWriter{w: w, part: part, sum: sha256.New()}
}

func (p *partWriter) Write(data []byte) (int, error) {
	if p.written+int64(len(data)) > p.part.Bytes {
		return 0, fmt.Errorf("%w: more than the %d bytes expected", ErrCorrupt, p.part.Bytes)
	}
	n, err := p.w.Write(data)
	p.sum.Write(data[:n])
	p.written += int64(n)
	return n, err
}

func (p *partWriter) check() error {
	if got := hex.EncodeToString(p.sum.Sum(nil)); got != p.part.SHA256 {
		return fmt.Errorf("%w: SHA-256 is %s, not %s", ErrCorrupt, got, p.part.SHA256)
	}
	return nil
}

// maxCorruptAttempts allows for a damaged earlier download and then for damage in transit. Past that, the stored
// object is at fault.
const maxCorruptAttempts = 3

// completePart writes what p still lacks and checks the whole. After bad bytes it calls discard and starts anew.
func (c *Client) completePart(ctx context.Context, exportID string, p *partWriter, discard func() error) error {
	source := link{exportID, p.part.URL, func(export contract.Export) string {
		for _, part := range export.Parts {
			if part.Index == p.part.Index {
				return part.URL
			}
		}
		return ""
	}}
	for attempt := 1; ; attempt++ {
		var err error
		if p.written < p.part.Bytes {
			err = c.copyLink(ctx, p, source, p.written)
		}
		if err == nil {
			err = p.check()
		}
		if err == nil {
			return nil
		}
		if !errors.Is(err, ErrCorrupt) || attempt == maxCorruptAttempts {
			return fmt.Errorf("part %d of export %s: %w", p.part.Index, exportID, err)
		}
		c.onRetry(Retry{Attempt: attempt, Err: err})
		p = newPartWriter(p.w, p.part)
		if err := discard(); err != nil {
			return err
		}
	}
}
