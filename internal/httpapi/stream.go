package httpapi

import (
	"cmp"
	"context"
	"errors"
	"mime"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

const (
	// HeartbeatInterval is well under the idle timeout of common proxies.
	HeartbeatInterval = 10 * time.Second
	// stalledReaderTimeout drops a reader that takes nothing for this long. It can resume from its last event.
	stalledReaderTimeout = 2 * time.Minute
)

// Stream is a response of JSON messages, as server-sent events or as lines. Writing blocks while the reader is slow.
type Stream struct {
	w       http.ResponseWriter
	control *http.ResponseController
	request *Request
	sse     bool
	frame   []byte
}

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
	w.WriteHeader(http.StatusOK)
	stream := &Stream{w: w, control: http.NewResponseController(w), request: r, sse: media == contract.MediaEventStream}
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
	if s.control.SetWriteDeadline(time.Now().Add(stalledReaderTimeout)) != nil || s.control.Flush() != nil {
		return context.Canceled
	}
	return nil
}

func (s *Stream) write(name, id string, message []byte) error {
	before, after := s.frame[:0], "\n"
	if s.sse {
		if name != "" {
			before = append(append(append(before, "event: "...), name...), '\n')
		}
		if id != "" {
			before = append(append(append(before, "id: "...), id...), '\n')
		}
		before, after = append(before, "data: "...), "\n\n"
	}
	for _, part := range [][]byte{before, message, []byte(after)} {
		if _, err := s.w.Write(part); err != nil {
			return context.Canceled
		}
	}
	s.frame = before
	return nil
}
