// Package httpapi is what every service's HTTP side shares: routing, authentication, limits, the error format and
// streaming. A handler sees only requests that are authenticated, permitted and within limits, and returns an error
// instead of writing one.
package httpapi

import (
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
	// Tracer, unless nil, gets a span for each request.
	Tracer trace.Tracer
	// Draining is closed when the server starts to shut down.
	Draining <-chan struct{}
}

type router struct {
	Config
	limits *rateLimits
}

// NewRouter serves the routes.
func NewRouter(config Config, routes []Route) (http.Handler, error) {
	r := &router{Config: config, limits: newRateLimits(config.RateLimit)}
	byPath := map[string]map[string]Route{}
	// Encoded matching lets a customer id hold a slash, and no cleaning means no redirect outside the error format.
	paths := mux.NewRouter().UseEncodedPath().SkipClean(true)
	for _, route := range routes {
		if byPath[route.Path] == nil {
			byPath[route.Path] = map[string]Route{}
			paths.Handle(route.Path, r.dispatch(byPath[route.Path]))
		}
		byPath[route.Path][route.Method] = route
	}
	paths.NotFoundHandler = r.dispatch(nil)
	// Streams stay plain: a compressor for each would cost more memory than all else that they hold.
	compress, err := gzhttp.NewWrapper(gzhttp.CompressionLevel(gzip.BestSpeed), gzhttp.EnableZstd(false),
		gzhttp.ExceptContentTypes([]string{contract.MediaEventStream, contract.MediaNDJSON}))
	if err != nil {
		return nil, err
	}
	return compress(paths), nil
}

func (r *router) dispatch(methods map[string]Route) http.HandlerFunc {
	return func(w http.ResponseWriter, raw *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		route, err := choose(w, raw, methods)
		allowOrigin(w.Header(), raw.Header.Get("Origin"), route.Origins)
		response := r.observe(w, raw, route)
		defer response.finish()
		if err == nil {
			err = r.serve(response, response.request, route)
		}
		if err != nil {
			if raw.Context().Err() != nil {
				response.status = statusCallerLeft
			}
			response.request.fail(response, err)
		}
	}
}

func choose(w http.ResponseWriter, r *http.Request, methods map[string]Route) (Route, error) {
	if route, ok := methods[r.Method]; ok {
		return route, nil
	}
	if route, ok := methods[http.MethodGet]; ok && r.Method == http.MethodHead && !route.LongLived {
		return route, nil
	}
	if methods == nil {
		return Route{}, contract.Errorf(contract.CodeNotFound, "There is no route %s. /openapi.yaml lists the routes.", input.Clip(r.URL.Path))
	}
	var allowed []string
	for method := range methods {
		allowed = append(allowed, method)
	}
	slices.Sort(allowed)
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	return Route{}, contract.Errorf(contract.CodeMethodNotAllowed, "This path takes %s.", w.Header().Get("Allow"))
}

func allowOrigin(header http.Header, origin string, allowed []string) {
	if len(allowed) == 0 {
		return
	}
	header.Add("Vary", "Origin")
	if origin != "" && slices.ContainsFunc(allowed, func(one string) bool { return one == "*" || strings.EqualFold(one, origin) }) {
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
		if len(route.Params) == 0 && request.Query.Err() != nil {
			return request.Query.Err()
		}
		if err := request.readWrite(w, route); err != nil {
			return err
		}
	}
	ctx, cancel := r.lifetime(request, route)
	defer cancel()
	request.Request = request.WithContext(ctx)
	if err = route.Handle(w, request); err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// admit authenticates the caller and applies its rate limit and scopes.
func (r *router) admit(w http.ResponseWriter, request *Request, route Route) (err error) {
	var hash string
	if route.KeyHash != nil {
		if hash, err = route.KeyHash(request); err != nil {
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
	if request.Caller, err = r.Keys.Authenticate(request.Context(), hash); err != nil {
		return err
	}
	if err := r.limits.take(w.Header(), request.Caller.Tenant); err != nil {
		return err
	}
	for _, scope := range route.Scopes {
		if !slices.Contains(request.Caller.Scopes, scope) {
			return contract.Errorf(contract.CodeForbidden, "The API key lacks the scope %s.", scope)
		}
	}
	return nil
}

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
