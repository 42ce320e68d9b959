package httpapi

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"mime"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/orderfeed/orderfeed/internal/api/admission"
	"github.com/orderfeed/orderfeed/internal/api/idempotency"
	"github.com/orderfeed/orderfeed/internal/api/input"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

const (
	// DefaultMaxBody suits any body but an order's.
	DefaultMaxBody = 64 << 10
	// smallBody is the size up to which a body is covered by the limit on the number of requests.
	smallBody = 16 << 10
	// maxDiscarded is the most that is read of a refused body.
	maxDiscarded = 64 << 20
)

// readWrite reads the body and the idempotency key of a write.
func (r *Request) readWrite(w http.ResponseWriter, route Route) error {
	if route.Method == http.MethodGet || route.Method == http.MethodHead {
		return nil
	}
	limit := cmp.Or(route.MaxBody, DefaultMaxBody)
	body, err := r.readBody(w, limit)
	if err != nil {
		return err
	}
	r.JSON, r.bodyRead = body, true
	if len(body) > 0 && !isPlainJSON(r.Header) {
		return contract.Errorf(contract.CodeUnsupportedMediaType,
			"Send the body uncompressed, in UTF-8, with Content-Type: application/json.")
	}

	key := r.Header.Get(contract.HeaderIdempotencyKey)
	if len(key) > input.MaxIdentifier || !utf8.ValidString(key) {
		return contract.FieldError(contract.CodeInvalidParameter,
			contract.Detail{Field: contract.HeaderIdempotencyKey, Reason: "must be text of at most 255 bytes"})
	}
	if key != "" {
		r.IdempotencyKey = idempotency.NewKey(r.Caller.Tenant, key, r.Method, r.URL.Path, r.JSON)
	}
	return nil
}

// readBody takes room for the body before it reads it.
func (r *Request) readBody(w http.ResponseWriter, limit int64) ([]byte, error) {
	if r.ContentLength > limit {
		return nil, tooLarge(limit)
	}
	if r.ContentLength < 0 {
		return r.readChunked(w, limit)
	}
	if r.ContentLength > smallBody {
		if err := r.Ticket.Take(r.Context(), admission.Bodies, r.ContentLength); err != nil {
			return nil, err
		}
	}
	body := make([]byte, r.ContentLength)
	_, err := io.ReadFull(r.Body, body)
	return body, bodyError(err, limit)
}

// readChunked reads a body of unknown length. Unless it is small, it counts as the largest allowed until it has arrived.
func (r *Request) readChunked(w http.ResponseWriter, limit int64) ([]byte, error) {
	source := http.MaxBytesReader(w, r.Body, limit)
	start, err := io.ReadAll(io.LimitReader(source, smallBody))
	if err != nil || len(start) < smallBody {
		return start, bodyError(err, limit)
	}
	if err := r.Ticket.Take(r.Context(), admission.Bodies, limit); err != nil {
		return nil, err
	}
	body, err := io.ReadAll(io.MultiReader(bytes.NewReader(start), source))
	r.Ticket.Set(admission.Bodies, int64(len(body)))
	return body, bodyError(err, limit)
}

func bodyError(err error, limit int64) error {
	if _, exceeded := errors.AsType[*http.MaxBytesError](err); exceeded {
		return tooLarge(limit)
	}
	if err != nil {
		return contract.Errorf(contract.CodeMalformedRequest, "The body did not arrive whole, or not in time.")
	}
	return nil
}

func tooLarge(limit int64) error {
	return contract.Errorf(contract.CodePayloadTooLarge, "The body is larger than this route's limit of %d KiB.", limit>>10)
}

func isPlainJSON(header http.Header) bool {
	media, params, _ := mime.ParseMediaType(cmp.Or(header.Get("Content-Type"), "application/json"))
	charset := strings.ReplaceAll(cmp.Or(params["charset"], "utf8"), "-", "")
	return (media == "application/json" || media == "application/merge-patch+json") &&
		strings.EqualFold(charset, "utf8") &&
		cmp.Or(header.Get("Content-Encoding"), "identity") == "identity"
}

// mayBeSending reports whether an admitted caller may still be sending a large body.
func (r *Request) mayBeSending() bool {
	large := r.ContentLength < 0 || r.ContentLength > smallBody && r.ContentLength <= maxDiscarded
	return r.admitted && !r.bodyRead && large && r.Header.Get("Expect") == ""
}

// discardBody sends the answer that has been written, and then reads the rest of the body. Many clients read no answer
// until they have sent everything, and would otherwise see only a broken connection.
func (r *Request) discardBody(w http.ResponseWriter) {
	if http.NewResponseController(w).Flush() == nil {
		_, _ = io.CopyN(io.Discard, r.Body, maxDiscarded) // The connection is closed next in any case.
	}
}
