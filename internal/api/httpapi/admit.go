package httpapi

import (
	"net/http"
	"slices"
	"strings"

	"github.com/orderfeed/orderfeed/internal/api/admission"
	"github.com/orderfeed/orderfeed/internal/api/apikeys"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

const (
	// largeBody is above any single order in compact JSON, so that many writers of orders can work at once.
	largeBody = 1 << 20
	// largeBodyCopies is about how many copies of a body exist while it is parsed, encoded and sent to MongoDB. A
	// smaller body needs only parsedCopies: it shares a commit with others, and that has its own bound.
	largeBodyCopies = 6
	parsedCopies    = 2
)

// admit checks the caller's key, scopes and limits, and reads the body of a write.
func (r *router) admit(w http.ResponseWriter, request *Request, route Route) error {
	if err := r.authenticate(request, route); err != nil {
		return err
	}
	request.Ticket = r.control.NewTicket(request.Caller.Tenant)
	kind := admission.Requests
	if route.LongLived {
		kind = admission.Streams
	}
	// Waiting here would hold the memory that this limit protects.
	if err := request.Ticket.TakeNow(kind, 1); err != nil {
		w.Header().Set("Connection", "close")
		return err
	}
	request.admitted = true
	if err := r.rates.take(w.Header(), request.Caller.Tenant); err != nil {
		return err
	}
	for _, scope := range route.Scopes {
		if !slices.Contains(request.Caller.Scopes, scope) {
			return contract.Errorf(contract.CodeForbidden, "The API key lacks the scope %s.", scope)
		}
	}
	if len(route.Params) == 0 && request.Query.Err() != nil {
		return request.Query.Err()
	}
	if err := request.readWrite(w, route); err != nil {
		return err
	}
	return request.takeMemory(route)
}

func (r *router) authenticate(request *Request, route Route) (err error) {
	var hash string
	if route.KeyHash != nil {
		hash, err = route.KeyHash(request)
		if err != nil {
			return err
		}
	}
	if hash == "" {
		scheme, secret, _ := strings.Cut(request.Header.Get("Authorization"), " ")
		if !strings.EqualFold(scheme, "Bearer") {
			return contract.Errorf(contract.CodeUnauthenticated, "Send your API key as the header Authorization: Bearer KEY.")
		}
		hash = apikeys.Hash(strings.TrimSpace(secret))
	}
	request.Caller, err = r.Keys.Authenticate(request.Context(), hash)
	return err
}

// takeMemory takes what the handler needs to process the body and to answer.
func (r *Request) takeMemory(route Route) error {
	copies := parsedCopies
	if len(r.JSON) >= largeBody {
		copies = largeBodyCopies
		if err := r.Ticket.Take(r.Context(), admission.LargeWork, 1); err != nil {
			return err
		}
	}
	memory := route.Memory + int64(copies*len(r.JSON))
	if memory == 0 {
		return nil
	}
	return r.Ticket.Take(r.Context(), admission.Memory, memory)
}
