package httpapi

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/gorilla/mux"

	"github.com/orderfeed/orderfeed/internal/api/admission"
	"github.com/orderfeed/orderfeed/internal/api/apikeys"
	"github.com/orderfeed/orderfeed/internal/api/idempotency"
	"github.com/orderfeed/orderfeed/internal/api/input"
)

// Request is an admitted request.
type Request struct {
	*http.Request
	Caller apikeys.Key
	Query  *input.Query
	// JSON is the body of a write, unparsed.
	JSON []byte
	// IdempotencyKey is nil unless a write carries one.
	IdempotencyKey *idempotency.Key
	// Ticket is what the request holds of its tenant's share. It is nil on a public route.
	Ticket *admission.Ticket

	router *router
	// route is the path with its variables' names. Logs have it, as the real path may hold a customer's id.
	route   string
	traceID string
	// admitted is true once the request counts among its tenant's.
	admitted bool
	bodyRead bool
}

// Var returns a variable of the route's path.
func (r *Request) Var(name string) string {
	// The server has refused a path with bad escapes.
	value, _ := url.PathUnescape(mux.Vars(r.Request)[name])
	return strings.ToValidUTF8(value, "\ufffd")
}
