package httpapi

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

const (
	// unmatched stands for a path or method that no route has, so that callers cannot invent labels.
	unmatched = "unmatched"
	// statusCallerLeft is nginx's. It keeps impatient callers out of the server's error rate.
	statusCallerLeft = 499
)

var (
	requestsAnswered = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "orderfeed_http_requests_total", Help: "Requests answered. Status 499 is a caller that left first.",
	}, []string{"method", "route", "status"})
	requestSeconds = promauto.NewHistogramVec(prometheus.HistogramOpts{
		Name: "orderfeed_http_request_duration_seconds", Help: "How long requests took, except on routes that stream or wait.",
		Buckets: []float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 15},
	}, []string{"method", "route"})
)

// exchange is a response on its way, watched for metrics, a span and the debug log.
type exchange struct {
	http.ResponseWriter
	request *Request
	// method and path are the route's, or unmatched.
	method, path string
	longLived    bool
	started      time.Time
	span         trace.Span
	status       int
}

func (e *exchange) WriteHeader(status int) {
	e.status = cmp.Or(e.status, status)
	e.ResponseWriter.WriteHeader(status)
}

// Unwrap lets streams flush and set deadlines.
func (e *exchange) Unwrap() http.ResponseWriter { return e.ResponseWriter }

// observe starts watching a request. The route is empty if none matched.
func (r *router) observe(w http.ResponseWriter, raw *http.Request, route Route) *exchange {
	e := &exchange{
		ResponseWriter: w, request: &Request{Request: raw, router: r},
		method: unmatched, path: unmatched, longLived: route.LongLived, started: time.Now(),
	}
	if route.Path != "" {
		e.method, e.path = raw.Method, route.Path
	}
	if r.Tracer != nil && !route.Untraced {
		_, e.span = r.Tracer.Start(callerTrace(raw), e.method+" "+e.path, trace.WithSpanKind(trace.SpanKindServer))
		e.request.traceID = e.span.SpanContext().TraceID().String()
	}
	return e
}

func (e *exchange) finish() {
	status, elapsed := cmp.Or(e.status, http.StatusOK), time.Since(e.started)
	requestsAnswered.WithLabelValues(e.method, e.path, strconv.Itoa(status)).Inc()
	if !e.longLived {
		requestSeconds.WithLabelValues(e.method, e.path).Observe(elapsed.Seconds())
	}
	tenant := e.request.Caller.Tenant
	if e.span != nil {
		e.span.SetAttributes(attribute.String("http.request.method", e.method), attribute.String("http.route", e.path),
			attribute.Int("http.response.status_code", status), attribute.String("orderfeed.tenant", tenant))
		if status >= http.StatusInternalServerError {
			e.span.SetStatus(codes.Error, "")
		}
		e.span.End()
	}
	if log := e.request.router.Log; log.Enabled(context.Background(), slog.LevelDebug) {
		log.Debug("request", "method", e.method, "route", e.path, "status", status, "seconds", elapsed.Seconds(),
			"tenant", tenant, "traceId", e.request.TraceID())
	}
}

// TraceID ties an error that the caller sees to the server's log and trace, and to the caller's own traceparent.
func (r *Request) TraceID() string {
	if r.traceID == "" {
		id := trace.SpanContextFromContext(callerTrace(r.Request)).TraceID()
		if !id.IsValid() {
			_, _ = rand.Read(id[:])
		}
		r.traceID = id.String()
	}
	return r.traceID
}

func callerTrace(r *http.Request) context.Context {
	return propagation.TraceContext{}.Extract(r.Context(), propagation.HeaderCarrier(r.Header))
}
