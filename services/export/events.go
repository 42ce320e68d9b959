package export

import (
	"cmp"
	"net/http"
	"strconv"
	"time"

	"github.com/orderfeed/orderfeed/internal/api/httpapi"
	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/services/export/internal/jobs"
)

// pausePerPart makes a large export send events less often. Each event lists every part, so with an event for each
// change the bytes sent would grow with the square of the parts.
const pausePerPart = time.Millisecond / 2

// events streams the export as it is now, and again after each change until it ends.
func (s *Service) events(w http.ResponseWriter, r *httpapi.Request) error {
	if err := r.Query.Err(); err != nil {
		return err
	}
	changed, stop := s.jobs.Listen(r.Var("id"))
	defer stop()
	job, err := s.find(r)
	if err != nil {
		return err
	}
	// An id that is not one of this export's counts as none: any event is the whole state.
	seen, _ := strconv.ParseInt(r.Header.Get("Last-Event-ID"), 10, 64)
	if job.Status.Finished() && seen == job.Revision {
		w.WriteHeader(http.StatusNoContent)
		return nil
	}
	r.Stream(w, cmp.Or(r.StreamType(), contract.MediaEventStream), func(stream *httpapi.Stream) error {
		return s.follow(r, stream, changed, job, seen)
	})
	return nil
}

func (s *Service) follow(
	r *httpapi.Request, stream *httpapi.Stream, changed background.Signal, job jobs.Job, seen int64,
) (err error) {
	view, heartbeat := s.newView(r), time.NewTicker(httpapi.HeartbeatInterval)
	defer heartbeat.Stop()
	for err == nil {
		if job.Revision != seen {
			if err := sendEvent(stream, view, job); err != nil || job.Status.Finished() {
				return err
			}
			seen = job.Revision
			background.Sleep(r.Context(), time.Duration(job.PartsTotal())*pausePerPart)
		}
		select {
		case <-r.Context().Done():
			return r.Context().Err()
		case <-changed:
		case <-heartbeat.C:
			if err := stream.Heartbeat(""); err != nil {
				return err
			}
		}
		job, err = s.find(r)
	}
	return err
}

func sendEvent(stream *httpapi.Stream, view *view, job jobs.Job) error {
	export, err := view.show(view.request.Context(), job)
	if err != nil {
		return err
	}
	message, err := httpapi.Marshal(export)
	if err != nil {
		return err
	}
	return cmp.Or(stream.Event(strconv.FormatInt(job.Revision, 10), message), stream.Flush())
}
