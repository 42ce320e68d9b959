package httpapi

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"

	"github.com/orderfeed/orderfeed/internal/api/idempotency"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// Marshal is the JSON of a response body. It leaves & and < as they are, so that links can be copied from it.
func Marshal[Body any](body Body) ([]byte, error) {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(body)
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n")), err
}

// JSON answers with the body.
func JSON[Body any](w http.ResponseWriter, status int, body Body) error {
	encoded, err := Marshal(body)
	if err == nil {
		Send(w, idempotency.Response{Status: status, Body: encoded})
	}
	return err
}

// Send answers with a response whose body is JSON or empty.
func Send(w http.ResponseWriter, response idempotency.Response) {
	header := w.Header()
	if response.Location != "" {
		header.Set("Location", response.Location)
	}
	if response.ETag != "" {
		header.Set("ETag", response.ETag)
	}
	if response.Replayed {
		header.Set(contract.HeaderIdempotentReplayed, "true")
	}
	if len(response.Body) > 0 {
		header.Set("Content-Type", "application/json")
		header.Set("Content-Length", strconv.Itoa(len(response.Body)))
	}
	w.WriteHeader(response.Status)
	_, _ = w.Write(response.Body) // A caller that has left cannot be told.
}

// Explain turns any error into one that is safe to show, and logs what it hides.
func (r *Request) Explain(err error) *contract.Error {
	var shown contract.Error
	if known, ok := errors.AsType[*contract.Error](err); ok {
		shown = *known
	} else if errors.Is(err, context.Canceled) {
		shown = *contract.Errorf(contract.CodeUnavailable, "The request was cut short. Try again.")
	} else if mongodb.Unavailable(err) {
		r.router.Log.Warn("database unavailable", "route", r.route, "traceId", r.TraceID(), "error", err)
		shown = *contract.Errorf(contract.CodeUnavailable,
			"The database did not answer in time. Try again; a write may have happened, so repeat it with its Idempotency-Key.")
	} else {
		r.router.Log.Error("request failed", "route", r.route, "traceId", r.TraceID(), "error", err)
		shown = *contract.Errorf(contract.CodeInternal, "The server failed. Its log has the cause under this traceId.")
	}
	shown.TraceID = r.TraceID()
	return &shown
}

func (r *Request) fail(w http.ResponseWriter, err error) {
	shown := r.Explain(err)
	switch shown.Code {
	case contract.CodeUnauthenticated:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case contract.CodeUnavailable, contract.CodeRateLimited, contract.CodeIdempotencyKeyInUse:
		if w.Header().Get("Retry-After") == "" {
			w.Header().Set("Retry-After", "1")
		}
	}
	_ = JSON(w, shown.Code.HTTPStatus(), shown)
}
