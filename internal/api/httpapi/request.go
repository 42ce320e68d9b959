package httpapi

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/gorilla/mux"

	"github.com/orderfeed/orderfeed/internal/api/apikeys"
	"github.com/orderfeed/orderfeed/internal/api/idempotency"
	"github.com/orderfeed/orderfeed/internal/api/input"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// DefaultMaxBody suits any body but an order's.
const DefaultMaxBody = 64 << 10

// maxDiscarded is the largest refused body that is still read to its end.
const maxDiscarded = 64 << 20

// Request is an admitted request.
type Request struct {
	*http.Request
	Caller apikeys.Key
	Query  *input.Query
	// JSON is the body of a write, unparsed.
	JSON []byte
	// IdempotencyKey is nil unless a write carries one.
	IdempotencyKey *idempotency.Key

	router  *router
	traceID string
}

// Var returns a variable of the route's path.
func (r *Request) Var(name string) string {
	// The server has refused a path with bad escapes.
	value, _ := url.PathUnescape(mux.Vars(r.Request)[name])
	return strings.ToValidUTF8(value, "\ufffd")
}

// readWrite reads the body and the idempotency key of a write.
func (r *Request) readWrite(w http.ResponseWriter, route Route) error {
	if route.Method == http.MethodGet {
		return nil
	}
	limit := cmp.Or(route.MaxBody, DefaultMaxBody)
	if r.ContentLength > limit {
		// Many clients read no answer until they have sent all, and would see only a broken connection.
		if r.ContentLength <= maxDiscarded && r.Header.Get("Expect") == "" {
			_, _ = io.Copy(io.Discard, r.Body)
		}
		return tooLarge(limit)
	}
	// The announced length is trusted only so far, as it costs a caller nothing to announce.
	body := bytes.NewBuffer(make([]byte, 0, min(max(r.ContentLength, 0), 1<<20)+bytes.MinRead))
	_, err := body.ReadFrom(http.MaxBytesReader(w, r.Body, limit))
	if _, exceeded := errors.AsType[*http.MaxBytesError](err); exceeded {
		return tooLarge(limit)
	} else if err != nil {
		return contract.Errorf(contract.CodeMalformedRequest, "The body did not arrive whole, or not in time.")
	}
	if r.JSON = body.Bytes(); len(r.JSON) > 0 && !isPlainJSON(r.Header) {
		return contract.Errorf(contract.CodeUnsupportedMediaType, "Send the body uncompressed, in UTF-8, with Content-Type: application/json.")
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

func tooLarge(limit int64) error {
	return contract.Errorf(contract.CodePayloadTooLarge, "The body is larger than this route's limit of %d KiB.", limit>>10)
}

func isPlainJSON(header http.Header) bool {
	media, params, _ := mime.ParseMediaType(cmp.Or(header.Get("Content-Type"), "application/json"))
	return (media == "application/json" || media == "application/merge-patch+json") &&
		strings.EqualFold(strings.ReplaceAll(cmp.Or(params["charset"], "utf8"), "-", ""), "utf8") &&
		cmp.Or(header.Get("Content-Encoding"), "identity") == "identity"
}
