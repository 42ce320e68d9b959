package app_test

import (
	"encoding/hex"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

const (
	callerTraceID = "0af7651916cd43dd8448eb211c80319c"
	traceparent   = "00-" + callerTraceID + "-b7ad6b7169203331-01"
)

func TestMetricsHaveTheirOwnPortAndNoLabelThatACallerChose(t *testing.T) {
	t.Parallel()
	deployment := apptest.NewDeployment(t)
	deployment.Config.Operations.MetricsListen = "127.0.0.1:0"
	api, log := serveLogged(t, deployment)
	port := "http://" + log.Await(t, `"serving metrics","address":"([^"]+)"`)[1]
	api.Get("/v1/orders/ord_CHOSEN").Want(404)
	fetch(t, "CHOSEN", api.URL+"/v1/orders")
	fetch(t, http.MethodGet, api.URL+"/CHOSEN")

	_, metrics := fetch(t, http.MethodGet, port+"/metrics")
	for _, series := range []string{
		`orderfeed_http_requests_total{method="GET",route="/v1/orders/{id}",status="404"}`,
		`orderfeed_http_requests_total{method="unmatched",route="unmatched",status="405"}`,
		`orderfeed_http_request_duration_seconds_count{method="GET",route="/v1/orders/{id}"}`,
	} {
		if !strings.Contains(metrics, series) {
			t.Errorf("no series %s", series)
		}
	}
	if strings.Contains(metrics, "CHOSEN") {
		t.Error("a caller's text became a label")
	}
	for _, closed := range []string{api.URL + "/metrics", api.URL + "/debug/pprof/", port + "/debug/pprof/"} {
		if status, _ := fetch(t, http.MethodGet, closed); status != 404 {
			t.Errorf("%s gave %d", closed, status)
		}
	}
}

func TestAnErrorCarriesTheCallersTraceIDWithoutACollector(t *testing.T) {
	t.Parallel()
	api := apptest.NewDeployment(t).Serve("orders").Caller("shop")
	got := api.Get("/v1/orders/ord_none", "traceparent", traceparent).WantError(contract.CodeNotFound).TraceID
	if got != callerTraceID {
		t.Errorf("got the trace id %s", got)
	}
	got = api.Get("/v1/orders/ord_none", "traceparent", "nonsense").WantError(contract.CodeNotFound).TraceID
	if len(got) != 32 || strings.Trim(got, "0") == "" {
		t.Errorf("a bad traceparent gave the trace id %s", got)
	}
}

func TestTheCollectorGetsASpanUnderEachErrorsTraceID(t *testing.T) {
	received := &apptest.Journal{}
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(received, r.Body) }))
	defer collector.Close()
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.URL)
	api := apptest.NewDeployment(t).Serve("orders").Caller("shop")
	own := api.Get("/v1/orders/ord_none").WantError(contract.CodeNotFound).TraceID
	joined := api.Get("/v1/orders/ord_none", "traceparent", traceparent).WantError(contract.CodeNotFound).TraceID
	api.Stop()

	// Protocol Buffers keep ids and names as plain bytes.
	spans := received.String()
	for _, id := range []string{own, joined, callerTraceID, "b7ad6b7169203331"} {
		if raw, err := hex.DecodeString(id); err != nil || len(raw) == 0 || !strings.Contains(spans, string(raw)) {
			t.Errorf("no span has the id %q", id)
		}
	}
	if !strings.Contains(spans, "GET /v1/orders/{id}") || !strings.Contains(spans, "orderfeed-orders") ||
		strings.Contains(spans, api.Key) {
		t.Errorf("want the route and the service, and no key, in %q", spans)
	}
}

func TestLogAndMetricsHoldNoSecretEvenAtDebugAndInAnOutage(t *testing.T) {
	t.Parallel()
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer receiver.Close()
	deployment := apptest.NewDeployment(t)
	deployment.Config.Operations.LogLevel, deployment.Config.Operations.MetricsListen = "DEBUG", "127.0.0.1:0"
	apptest.Must(t, deployment.NATS.Stop())
	api, log := serveLogged(t, deployment)
	api.Create()
	callbackSecret, err := api.SDK.CallbackSecret(t.Context())
	apptest.Must(t, err)
	hook := strings.Replace(receiver.URL, "://", "://shop:HIDDEN@", 1) + "/HIDDEN?token=HIDDEN"
	_, err = api.SDK.CreateWebhookEndpoint(t.Context(), contract.WebhookEndpointRequest{URL: hook})
	apptest.Must(t, err)
	export, err := api.SDK.CreateExport(t.Context(), contract.ExportRequest{CallbackURL: hook})
	apptest.Must(t, err)
	export, err = api.SDK.WaitExport(t.Context(), export.ID)
	apptest.Must(t, err)
	fetch(t, http.MethodGet, export.EventsURL)
	fetch(t, http.MethodGet, api.URL+"/v1/orders?key="+api.Key)
	log.Await(t, `"route":"/v1/orders","status":401`)
	log.Await(t, "NATS")
	teststack.Eventually(t, "a failed attempt at the callback and at the endpoint", func() bool {
		sent := apptest.Decode[contract.Page[contract.WebhookDelivery]](api.Get("/v1/webhook-deliveries")).Items
		return len(sent) == 2 && len(sent[0].Attempts) > 0 && len(sent[1].Attempts) > 0
	})
	_, metrics := fetch(t, http.MethodGet, "http://"+log.Await(t, `"serving metrics","address":"([^"]+)"`)[1]+"/metrics")
	if !strings.Contains(metrics, "orderfeed_webhook_attempts_total") {
		t.Errorf("the attempts are not in the metrics:\n%s", metrics)
	}

	config := deployment.Config
	secrets := []string{api.Key, callbackSecret, config.Secret, config.S3.SecretKey, "HIDDEN", "X-Amz-Signature"}
	for _, link := range []string{config.MongoURI, config.NATSURL, export.EventsURL} {
		parsed, err := url.Parse(link)
		apptest.Must(t, err)
		if password, ok := parsed.User.Password(); ok {
			secrets = append(secrets, password)
		} else {
			secrets = append(secrets, parsed.RawQuery)
		}
	}
	for _, secret := range secrets {
		if told := log.String() + metrics; strings.Contains(told, secret) {
			t.Errorf("%q is in:\n%s", secret, told)
		}
	}
}
