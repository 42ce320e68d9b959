package client

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"net/http"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// ErrCorrupt says that an export's bytes differ from what the server vouches for.
var ErrCorrupt = errors.New("corrupt export")

// link is a presigned URL, and the way to find its successor in a fresh reading of its export.
type link struct {
	exportID string
	url      string
	find     func(contract.Export) string
}

// copyLink writes the linked object to w, from offset on. It resumes after a lost connection, and renews the link when
// the store refuses it.
func (c *Client) copyLink(ctx context.Context, w io.Writer, l link, offset int64) error {
	renewedAt := int64(-1)
	for {
		if l.url != "" {
			err := c.retry(ctx, func(progressed func()) error {
				n, err := c.copyRange(ctx, w, l.url, offset)
				if offset += n; n > 0 {
					progressed()
				}
				return err
			})
			// Stores differ in the status that they give an expired link. A new link that brought nothing is no cure.
			if !errors.As(err, new(*Error)) || IsTemporary(err) || renewedAt == offset {
				return err
			}
		}
		export, err := c.GetExport(ctx, l.exportID)
		if err != nil {
			return err
		}
		if l.url, renewedAt = l.find(export), offset; l.url == "" {
			return errors.New("the export has no link to it")
		}
	}
}

func (c *Client) copyRange(ctx context.Context, w io.Writer, url string, offset int64) (int64, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return 0, errors.New("its link is not a URL")
	}
	req.Header.Set("Accept-Encoding", "identity") // the hash is of the stored bytes
	if offset > 0 {
		req.Header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
	}
	resp, err := c.send(c.links, req, 0)
	if err != nil {
		return 0, fmt.Errorf("object store: %w", err)
	}
	defer func() { _ = resp.Body.Close() }()
	if resp.StatusCode != http.StatusPartialContent { // a proxy may ignore Range
		if _, err := io.CopyN(io.Discard, resp.Body, offset); err != nil {
			return 0, err
		}
	}
	return io.Copy(w, resp.Body)
}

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
			if err = p.check(); err == nil {
				return nil
			}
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
