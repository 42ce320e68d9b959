package client

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"mime"
	"net/http"
	"net/url"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// streamBuffer bounds how much of a backlog is gathered into one batch.
const streamBuffer = 1 << 20

// stream reads one NDJSON connection until it ends, which is always an error, as only the caller knows when it has
// everything. more tells each that another whole message has already arrived. A message cut short is dropped.
func (c *Client) stream(
	ctx context.Context, path string, query url.Values, each func(message []byte, more bool) error,
) error {
	resp, err := c.open(ctx, call{method: http.MethodGet, path: path, query: query, header: http.Header{
		"Accept":          {contract.MediaNDJSON},
		"Accept-Encoding": {"identity"}, // a compressing proxy would hold messages back
	}})
	if err != nil {
		return err
	}
	defer func() { _ = resp.Body.Close() }()
	if media, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type")); media != contract.MediaNDJSON {
		return errors.New("the server did not answer with an NDJSON stream")
	}
	reader := bufio.NewReaderSize(resp.Body, streamBuffer)
	for {
		line, err := reader.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return connectionError{errors.New("the server closed the stream")}
		}
		if err != nil {
			return err
		}
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		waiting, _ := reader.Peek(reader.Buffered())
		if err := each(line, bytes.IndexByte(bytes.TrimLeft(waiting, " \t\r\n"), '\n') >= 0); err != nil {
			return err
		}
	}
}
