package feed

import (
	"context"
	"net/http"
	"time"

	"github.com/orderfeed/orderfeed/internal/api/httpapi"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// stream sends the first batch and all that follows it, as SSE or NDJSON.
func (f *Feed) stream(w http.ResponseWriter, r *httpapi.Request, media string, q query, first batch) {
	openStreams.Inc()
	defer openStreams.Dec()
	r.Stream(w, media, func(stream *httpapi.Stream) error {
		// A reader that is cut off before its first event must not begin again from a later "now".
		if media == contract.MediaEventStream && len(first.events) == 0 || q.start == startNow {
			if err := stream.Heartbeat(first.after.Cursor(q.tenant)); err != nil {
				return err
			}
		}
		end, err := f.catchUp(r.Context(), stream, q, first)
		if err != nil || q.until != nil {
			return err
		}
		return f.follow(r.Context(), stream, q, end)
	})
}

// follow sends the events after a position as they happen, until it fails.
func (f *Feed) follow(ctx context.Context, stream *httpapi.Stream, q query, after orderstore.Position) error {
	follower, last := f.hubs.join(q.tenant, after), batch{after: after}
	defer follower.leave()
	idle := time.NewTimer(httpapi.HeartbeatInterval)
	defer idle.Stop()
	for {
		var err error
		if last, err = follower.next(ctx, last.end(), last.nextLimit(), idle.C); err != nil {
			return err
		}
		if len(last.events) > 0 {
			err = send(stream, last)
		} else {
			err = stream.Heartbeat(last.end().Cursor(q.tenant))
		}
		// A busy feed never waits, which is where next would notice the end.
		if err != nil || ctx.Err() != nil {
			return context.Canceled
		}
		idle.Reset(httpapi.HeartbeatInterval)
	}
}

func send(stream *httpapi.Stream, read batch) error {
	for _, event := range read.events {
		if err := stream.Event(string(event.cursor), event.json); err != nil {
			return err
		}
	}
	return stream.Flush()
}
