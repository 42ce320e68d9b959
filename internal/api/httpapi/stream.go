package httpapi

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"mime"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/gzhttp"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

const (
	// HeartbeatInterval is well under the idle timeout of common proxies.
	HeartbeatInterval = 10 * time.Second
	// stalledReaderTimeout drops a reader that takes nothing for this long. It can resume from its last event.
	stalledReaderTimeout = 2 * time.Minute
	// StreamBufferBytes makes few large writes of many messages, where net/http would make a system call for each 4 KiB.
	// Messages that fit it together are copied, so a slow reader does not keep their own memory in use.
	StreamBufferBytes = 64 << 10
)

// Stream is a response of JSON messages, as server-sent events or as lines. Writing blocks while the reader is slow.
type Stream struct {
	w       http.ResponseWriter
	control *http.ResponseController
	sse     bool
	// queued is nil when all is sent, so that an idle stream holds no buffer.
	queued *bufio.Writer
}

var streamBuffers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, StreamBufferBytes) }}

// StreamType is the streaming media type that the request accepts, or "" if it has none or prefers another type.
func (r *Request) StreamType() (chosen string) {
	best := 0.0
	for accepted := range strings.SplitSeq(r.Header.Get("Accept"), ",") {
		media, params, _ := mime.ParseMediaType(accepted)
		weight, _ := strconv.ParseFloat(cmp.Or(params["q"], "1"), 64)
		if media != contract.MediaEventStream && media != contract.MediaNDJSON {
			media = ""
		}
		if weight > best || weight == best && weight > 0 && chosen == "" {
			chosen, best = media, weight
		}
	}
	return chosen
}

// Stream answers 200 in the media type and runs produce. From then on a failure is sent as the last message.
func (r *Request) Stream(w http.ResponseWriter, media string, produce func(*Stream) error) {
	w.Header().Set("Content-Type", media)
	w.Header().Set("X-Accel-Buffering", "no")
	// A compressor would hold messages back, and would need more memory than all else that a stream holds.
	w.Header().Set(gzhttp.HeaderNoCompression, "1")
	w.WriteHeader(http.StatusOK)
	_, _ = w.Write(nil) // A reader that has left shows at the Flush.
	stream := &Stream{w: w, control: http.NewResponseController(w), sse: media == contract.MediaEventStream}
	err := stream.Flush()
	if err == nil {
		err = produce(stream)
	}
	if err != nil && r.Context().Err() != nil {
		err = context.Cause(r.Context())
	}
	if err != nil && !errors.Is(err, context.Canceled) {
		message, _ := Marshal(contract.StreamError{Type: contract.MessageError, Error: r.Explain(err)})
		_ = stream.write(contract.MessageError, "", message)
	}
	_ = stream.send() // A reader that has left cannot be told.
}

// Event queues one line of JSON, from which an SSE reader resumes by id. Flush sends what is queued.
func (s *Stream) Event(id string, message []byte) error { return s.write("", id, message) }

// Heartbeat sends a sign of life, with the reader's position if it has one.
func (s *Stream) Heartbeat(cursor string) error {
	message, _ := Marshal(contract.Heartbeat{Type: contract.MessageHeartbeat, Cursor: cursor})
	if err := s.write(contract.MessageHeartbeat, cursor, message); err != nil {
		return err
	}
	return s.Flush()
}

// Flush sends what is queued, and gives the reader its time for what follows.
func (s *Stream) Flush() error {
	err := s.control.SetWriteDeadline(time.Now().Add(stalledReaderTimeout))
	if err == nil {
		err = s.send()
	}
	if err == nil {
		err = s.control.Flush()
	}
	return readerLeft(err)
}

func (s *Stream) write(name, id string, message []byte) error {
	if s.queued == nil {
		s.queued = streamBuffers.Get().(*bufio.Writer)
		s.queued.Reset(s.w)
	}
	// A bufio.Writer repeats its first error, so only the last write is checked.
	end := "\n"
	if s.sse {
		s.field("event: ", name)
		s.field("id: ", id)
		_, _ = s.queued.WriteString("data: ")
		end = "\n\n"
	}
	_, _ = s.queued.Write(message)
	_, err := s.queued.WriteString(end)
	return readerLeft(err)
}

func (s *Stream) field(label, value string) {
	if value != "" {
		_, _ = s.queued.WriteString(label)
		_, _ = s.queued.WriteString(value)
		_ = s.queued.WriteByte('\n')
	}
}

func (s *Stream) send() error {
	if s.queued == nil {
		return nil
	}
	err := s.queued.Flush()
	s.queued.Reset(nil)
	streamBuffers.Put(s.queued)
	s.queued = nil
	return err
}

// readerLeft turns a failed write into context.Canceled, which is neither logged nor sent.
func readerLeft(err error) error {
	if err != nil {
		return context.Canceled
	}
	return nil
}
