package feedhttp

import (
	"context"
	"net/http"
	"time"

	"github.com/orderfeed/orderfeed/internal/api/httpapi"
	"github.com/orderfeed/orderfeed/internal/changes"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// stream sends the first batch and all that follows it, as SSE or NDJSON.
func (f *Feed) stream(w http.ResponseWriter, r *httpapi.Request, media string, q query, first changes.Batch) {
	openStreams.Inc()
	defer openStreams.Dec()
	r.Stream(w, media, func(stream *httpapi.Stream) error {
		// A reader that is cut off before its first event must not begin again from a later "now".
		if media == contract.MediaEventStream && len(first.Events) == 0 || q.start == startNow {
			if err := stream.Heartbeat(first.After.Cursor(q.tenant)); err != nil {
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
	follower, last := f.hubs.Join(q.tenant, after), changes.Batch{After: after}
	defer follower.Leave()
	idle := time.NewTimer(httpapi.HeartbeatInterval)
	defer idle.Stop()
	for {
		var err error
		if last, err = follower.Next(ctx, last.End(), last.NextLimit(), idle.C); err != nil {
			return err
		}
		if len(last.Events) > 0 {
			err = send(stream, last)
		} else {
			err = stream.Heartbeat(last.End().Cursor(q.tenant))
		}
		// A busy feed never waits, which is where next would notice the end.
		if err != nil || ctx.Err() != nil {
			return context.Canceled
		}
		idle.Reset(httpapi.HeartbeatInterval)
	}
}

func send(stream *httpapi.Stream, read changes.Batch) error {
	for _, event := range read.Events {
		if err := stream.Event(string(event.Cursor), event.JSON); err != nil {
			return err
		}
	}
	return stream.Flush()
}
