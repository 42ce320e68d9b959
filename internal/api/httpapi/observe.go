package httpapi

import (
	"context"
	"crypto/rand"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.opentelemetry.io/contrib/instrumentation/net/http/otelhttp"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

const (
	// unmatched stands for a path or method that no route has, so that callers cannot invent labels.
	unmatched = "unmatched"
	// statusCallerLeft is the status that nginx uses. It keeps callers that hang up out of the server's error rate.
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

// instrument times and traces the handler of a route.
func (r *router) instrument(route Route, handler http.Handler) http.Handler {
	if !route.LongLived {
		seconds := requestSeconds.MustCurryWith(prometheus.Labels{"method": route.Method, "route": route.Path})
		handler = promhttp.InstrumentHandlerDuration(seconds, handler)
	}
	if r.Tracing == nil || route.Untraced {
		return handler
	}
	name := route.Method + " " + route.Path
	return otelhttp.NewHandler(handler, name,
		otelhttp.WithTracerProvider(r.Tracing),
		otelhttp.WithPropagators(propagation.TraceContext{}),
		otelhttp.WithSpanNameFormatter(func(string, *http.Request) string { return name }))
}

// record counts and logs an answered request. promhttp's counter would name the label "code" and could not give 499.
func (r *router) record(request *Request, route Route, status int, elapsed time.Duration) {
	requestsAnswered.WithLabelValues(route.Method, route.Path, strconv.Itoa(status)).Inc()
	tenant := request.Caller.Tenant
	if span := trace.SpanFromContext(request.Context()); span.IsRecording() {
		// The real path may hold a customer's id, so the route replaces it.
		span.SetAttributes(attribute.String("http.route", route.Path), attribute.String("url.path", route.Path),
			attribute.String("orderfeed.tenant", tenant))
	}
	if r.Log.Enabled(context.Background(), slog.LevelDebug) {
		r.Log.Debug("request", "method", route.Method, "route", route.Path, "status", status, "seconds", elapsed.Seconds(),
			"tenant", tenant, "traceId", request.TraceID())
	}
}

// TraceID ties an error that the caller sees to the server's log and trace, and to the caller's own traceparent.
func (r *Request) TraceID() string {
	if r.traceID != "" {
		return r.traceID
	}
	id := trace.SpanContextFromContext(r.Context()).TraceID()
	if !id.IsValid() {
		caller := propagation.TraceContext{}.Extract(r.Context(), propagation.HeaderCarrier(r.Header))
		id = trace.SpanContextFromContext(caller).TraceID()
	}
	if !id.IsValid() {
		_, _ = rand.Read(id[:])
	}
	r.traceID = id.String()
	return r.traceID
}
