package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// ErrFileLost says that the object store no longer has a file of an export. Only a new export helps.
var ErrFileLost = errors.New("the object store has lost the export's file")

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
				offset += n
				if n > 0 {
					progressed()
				}
				return err
			})
			refusal, refused := errors.AsType[*Error](err)
			if !refused || IsTemporary(err) {
				return err
			}
			// Stores differ in the status that they give an expired link, so any refusal is final only for a new link.
			if renewedAt == offset {
				if refusal.Status == http.StatusNotFound {
					return fmt.Errorf("%w: %w", ErrFileLost, err)
				}
				return err
			}
		}
		export, err := c.GetExport(ctx, l.exportID)
		if err != nil {
			return err
		}
		l.url = l.find(export)
		if l.url == "" {
			return errors.New("the export has no link to it")
		}
		renewedAt = offset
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
