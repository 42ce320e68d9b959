// Package httpapi is what every service's HTTP side shares: routing, authentication, limits, the error format and
// streaming. A handler sees only requests that are authenticated, permitted and within limits, and returns an error
// instead of writing one.
package httpapi

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/gorilla/mux"
	"github.com/klauspost/compress/gzhttp"
	"github.com/klauspost/compress/gzip"
	"go.opentelemetry.io/otel/trace"

	"github.com/orderfeed/orderfeed/internal/api/admission"
	"github.com/orderfeed/orderfeed/internal/api/apikeys"
	"github.com/orderfeed/orderfeed/internal/api/input"
	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// requestTimeout bounds a handler, from when the body has arrived.
const requestTimeout = 15 * time.Second

// Route is one method on one path.
type Route struct {
	Method string
	// Path may hold variables, as in /v1/orders/{id}.
	Path string
	// Scopes are all needed.
	Scopes []contract.Scope
	// Params are the query parameters that the route takes. If it takes any, Handle must check Request.Query.Err.
	Params []string
	// MaxBody is the largest body in bytes, if it differs from DefaultMaxBody.
	MaxBody int64
	// Memory is how many bytes Handle needs besides those for the body. A route that reads pages takes its own.
	Memory int64
	// Public routes need no key.
	Public bool
	// KeyHash, if set, may find the caller's key somewhere else than in the Authorization header, or return "".
	KeyHash func(*Request) (string, error)
	// Origins are the web origins, or "*", whose pages may read the route's answers, its refusals too.
	Origins []string
	// LongLived routes have no timeout. Their context ends when the key is revoked or the server drains.
	LongLived bool
	// Untraced routes, such as probes, make no spans.
	Untraced bool
	Handle   Handler
}

// Handler answers a request, or returns an error having written nothing.
type Handler func(http.ResponseWriter, *Request) error

// Config is what a router needs.
type Config struct {
	Keys *apikeys.Store
	Log  *slog.Logger
	// RateLimit is in requests a second for each tenant; 0 is none.
	RateLimit int
	// Tracing, unless nil, gets a span for each request.
	Tracing trace.TracerProvider
	// Draining is closed when the server starts to shut down.
	Draining <-chan struct{}
}

type router struct {
	Config
	rates    *rateLimits
	control  *admission.Control
	compress func(http.Handler) http.HandlerFunc
}

// NewRouter serves the routes.
func NewRouter(config Config, routes []Route) (http.Handler, error) {
	compress, err := gzhttp.NewWrapper(gzhttp.CompressionLevel(gzip.BestSpeed), gzhttp.EnableZstd(false))
	if err != nil {
		return nil, err
	}
	r := &router{Config: config, rates: newRateLimits(config.RateLimit), control: admission.NewControl(), compress: compress}
	byPath := map[string][]Route{}
	var inOrder []string
	for _, route := range routes {
		if byPath[route.Path] == nil {
			inOrder = append(inOrder, route.Path)
		}
		byPath[route.Path] = append(byPath[route.Path], route)
	}
	// Encoded matching lets a customer id hold a slash. Cleaning a path would redirect, outside the error format.
	paths := mux.NewRouter().UseEncodedPath().SkipClean(true)
	for _, path := range inOrder {
		paths.Handle(path, r.byMethod(byPath[path]))
	}
	paths.NotFoundHandler = r.unmatchedHandler(func(_ http.ResponseWriter, request *Request) error {
		return contract.Errorf(contract.CodeNotFound,
			"There is no route %s. /openapi.yaml lists the routes.", input.Clip(request.URL.Path))
	})
	return paths, nil
}

// byMethod serves the routes of one path.
func (r *router) byMethod(routes []Route) http.HandlerFunc {
	handlers := map[string]http.Handler{}
	var methods []string
	for _, route := range routes {
		methods = append(methods, route.Method)
		handlers[route.Method] = r.handler(route)
		if route.Method == http.MethodGet && !route.LongLived {
			route.Method = http.MethodHead
			handlers[route.Method] = r.handler(route)
		}
	}
	slices.Sort(methods)
	allowed := strings.Join(methods, ", ")
	notAllowed := r.unmatchedHandler(func(w http.ResponseWriter, _ *Request) error {
		w.Header().Set("Allow", allowed)
		return contract.Errorf(contract.CodeMethodNotAllowed, "This path takes %s.", allowed)
	})
	return func(w http.ResponseWriter, raw *http.Request) {
		handler, known := handlers[raw.Method]
		if !known {
			handler = notAllowed
		}
		handler.ServeHTTP(w, raw)
	}
}

func (r *router) unmatchedHandler(refuse Handler) http.Handler {
	return r.handler(Route{Method: unmatched, Path: unmatched, Public: true, Handle: refuse})
}

// handler serves one route. The request's Ticket is closed only when the compressor has sent its last byte.
func (r *router) handler(route Route) http.Handler {
	return r.instrument(route, http.HandlerFunc(func(w http.ResponseWriter, raw *http.Request) {
		started := time.Now()
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		allowOrigin(w.Header(), raw.Header.Get("Origin"), route.Origins)
		request := &Request{Request: raw, router: r, route: route.Path}
		response := &responseWriter{request: request}
		defer func() {
			if request.Ticket != nil {
				request.Ticket.Close()
			}
		}()
		r.compress(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			response.ResponseWriter = w
			r.answer(response, request, route)
		}))(w, raw)
		r.record(request, route, cmp.Or(response.status, http.StatusOK), time.Since(started))
		if request.mayBeSending() {
			request.discardBody(w)
		}
	}))
}

// answer writes the route's response or its error.
func (r *router) answer(response *responseWriter, request *Request, route Route) {
	connection := request.Context()
	err := r.serve(response, request, route)
	if err == nil {
		return
	}
	if connection.Err() != nil {
		response.status = statusCallerLeft
	}
	if request.mayBeSending() {
		// These let the refusal go out before the body has arrived.
		response.Header().Set("Connection", "close")
		_ = http.NewResponseController(response).EnableFullDuplex()
	}
	request.fail(response, err)
}

func allowOrigin(header http.Header, origin string, allowed []string) {
	if len(allowed) == 0 {
		return
	}
	header.Add("Vary", "Origin")
	matches := func(one string) bool { return one == "*" || strings.EqualFold(one, origin) }
	if origin != "" && slices.ContainsFunc(allowed, matches) {
		header.Set("Access-Control-Allow-Origin", origin)
		header.Set("Access-Control-Expose-Headers", "Retry-After")
	}
}

func (r *router) serve(w http.ResponseWriter, request *Request, route Route) (err error) {
	defer background.Recover(&err)
	request.Query = input.NewQuery(request.URL.RawQuery, route.Params)
	if !route.Public {
		if err := r.admit(w, request, route); err != nil {
			return err
		}
	}
	ctx, cancel := r.lifetime(request, route)
	defer cancel()
	request.Request = request.WithContext(ctx)
	err = route.Handle(w, request)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// lifetime is the context of a route's handler.
func (r *router) lifetime(request *Request, route Route) (context.Context, context.CancelFunc) {
	if !route.LongLived {
		return context.WithTimeout(request.Context(), requestTimeout)
	}
	ctx, end := context.WithCancelCause(request.Context())
	go func() {
		select {
		case <-ctx.Done():
		case <-r.Draining:
			end(contract.Errorf(contract.CodeUnavailable, "The server is shutting down. Connect again."))
		}
	}()
	go func() {
		for !route.Public && background.Sleep(ctx, apikeys.TrustPeriod) {
			if _, err := r.Keys.Authenticate(ctx, request.Caller.Hash); contract.HasCode(err, contract.CodeUnauthenticated) {
				end(err)
			}
		}
	}()
	return ctx, func() { end(nil) }
}
