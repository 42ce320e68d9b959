package export

import (
	"cmp"
	"encoding/binary"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/orderfeed/orderfeed/internal/background"
	"github.com/orderfeed/orderfeed/internal/httpapi"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/services/export/internal/jobs"
)

const (
	tokenParam = "token"
	// pausePerPart spaces events by their size. Each holds every part, so one for each change would cost a large
	// export the square of its parts.
	pausePerPart = time.Millisecond / 2
)

// events streams the export as it is now, and again after each change until it ends.
func (s *Service) events(w http.ResponseWriter, r *httpapi.Request) error {
	s.allowOrigin(w, r)
	if err := r.Query.Err(); err != nil {
		return err
	}
	// This is checked here rather than with the key, so that a page is allowed to read the error.
	if token, ok := s.readToken(r); ok && time.Now().After(token.expiresAt) {
		return contract.Errorf(contract.CodeUnauthenticated, "This eventsUrl has expired. GET the export for a new one.")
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

func (s *Service) follow(r *httpapi.Request, stream *httpapi.Stream, changed background.Signal, job jobs.Job, seen int64) (err error) {
	view, heartbeat := s.newView(r), time.NewTicker(httpapi.HeartbeatInterval)
	defer heartbeat.Stop()
	for err == nil {
		if job.Revision != seen {
			if err := sendEvent(stream, view, job); err != nil || job.Status.Finished() {
				return err
			}
			seen = job.Revision
			background.Sleep(r.Context(), time.Duration(job.PartsDone+job.Pending.Total())*pausePerPart)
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

func (s *Service) allowOrigin(w http.ResponseWriter, r *httpapi.Request) {
	w.Header().Add("Vary", "Origin")
	origin := r.Header.Get("Origin")
	if origin != "" && slices.ContainsFunc(s.config.CORSOrigins, func(allowed string) bool { return allowed == "*" || strings.EqualFold(allowed, origin) }) {
		w.Header().Set("Access-Control-Allow-Origin", origin)
	}
}

// token stands in for one API key on one export's events.
type token struct {
	expiresAt time.Time
	keyHash   string
}

func tokenPurpose(jobID string) string { return "export-events/" + jobID }

// eventsToken gives a caller who came with a token the same one again, so that a token cannot renew itself.
func (s *Service) eventsToken(r *httpapi.Request, jobID string) string {
	if given := r.Query.Text(tokenParam); given != "" {
		return given
	}
	expiry := binary.BigEndian.AppendUint64(nil, uint64(time.Now().Add(s.config.LinkLifetime).UnixMilli()))
	return s.Keys.Sign(tokenPurpose(jobID), append(expiry, r.Caller.Hash...))
}

func (s *Service) readToken(r *httpapi.Request) (token, bool) {
	payload, ok := s.Keys.Verify(tokenPurpose(r.Var("id")), r.Query.Text(tokenParam))
	if !ok {
		return token{}, false
	}
	return token{expiresAt: time.UnixMilli(int64(binary.BigEndian.Uint64(payload))), keyHash: string(payload[8:])}, true
}

func (s *Service) keyHashInToken(r *httpapi.Request) (string, error) {
	token, ok := s.readToken(r)
	if !ok && r.Query.Has(tokenParam) {
		return "", contract.Errorf(contract.CodeUnauthenticated, "The token is not this export's. Use its eventsUrl unchanged.")
	}
	return token.keyHash, nil
}
