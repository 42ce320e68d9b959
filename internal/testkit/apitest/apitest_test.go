package apitest

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

type complaints struct {
	testing.TB
	text string
}

func (c *complaints) Errorf(format string, args ...any) { c.text += fmt.Sprintf(format, args...) }

func TestTransportComplainsOnlyOfViolations(t *testing.T) {
	const (
		order = `{"id":"ord_a","version":1,"status":"PENDING","currency":"GBP","items":[{"sku":"a","quantity":1,"unitPrice":"2.50"}],` +
			`"total":"2.50","createdAt":"2027-01-01T08:26:00.000Z","updatedAt":"2027-01-01T08:26:00.000Z"}`
		receipt = `{"id":"ord_a","version":1}`
		input   = `{"currency":"gbp","note":null,"metadata":{"a":null},"items":[{"sku":"a","quantity":1,"unitPrice":2.5}]}`
		failure = `{"code":"X","message":"m","details":[],"traceId":"t"}`
		page    = `{"items":[],"page":{"limit":50,"hasMore":false,"nextCursor":null,"prevCursor":null,"totalCount":null}}`
	)
	for _, c := range []struct {
		name, request, sent string
		status              int
		media, answer, want string
	}{
		{"lenient input", "POST /v1/orders", input, 201, "", order, ""},
		{"patch with nulls", "PATCH /v1/orders/ord_a", `{"shippingAddress":null,"total":null,"paidAt":null}`, 200, "", order, ""},
		{"receipt of a change", "PATCH /v1/orders/ord_a", `{"status":"Pending"}`, 200, "", receipt, ""},
		{"receipt of a create", "POST /v1/orders", input, 201, "", receipt, "missing"},
		{"faulty order in a batch", "POST /v1/order-batches", `{"orders":[{}]}`, 200, "", `{"results":[{"status":422}]}`, ""},
		{"faulty order created", "POST /v1/order-batches", `{"orders":[{}]}`, 200, "", `{"results":[{"status":201}]}`, "currency"},
		{"bad input refused", "POST /v1/orders", `{`, 400, "", failure, ""},
		{"optional body", "POST /v1/orders/ord_a/payment", "", 200, "", order, ""},
		{"empty cursor", "GET /v1/orders?cursor=&limit=5", "", 200, "", page, ""},
		{"slash in an id", "GET /v1/customers/a%2Fb/orders", "", 200, "", page, ""},
		{"router's refusal", "GET /v1/nothing", "", 404, "", failure, ""},
		{"stream by token", "GET /v1/exports/exp_a/events?token=t", "", 200, contract.MediaEventStream, ":\n\n", ""},
		{"bad input accepted", "POST /v1/orders", `{"currency":"GBP"}`, 201, "", order, "items"},
		{"unknown field accepted", "POST /v1/orders", `{"nite":1,` + input[1:], 201, "", order, "nite"},
		{"unknown parameter accepted", "GET /v1/orders?colour=red", "", 200, "", page, "query parameter"},
		{"limit too high accepted", "GET /v1/orders?limit=1001", "", 200, "", page, "at most"},
		{"money as a number", "GET /v1/orders/ord_a", "", 200, "", `{"id":"ord_a","version":1,"total":1}`, "total"},
		{"null for a list", "GET /v1/orders", "", 200, "", strings.Replace(page, "[]", "null", 1), "items"},
		{"error without a trace id", "GET /v1/me", "", 503, "", `{"code":"X","message":"m","details":[]}`, "traceId"},
		{"wrong status", "POST /v1/orders", input, 200, "", order, "undocumented status"},
		{"unknown route", "GET /v1/nothing", "", 200, "", order, "undocumented route"},
		{"stream from a plain route", "GET /v1/orders", "", 200, contract.MediaNDJSON, "", "undocumented stream"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Content-Type", "application/json")
				if c.media != "" {
					w.Header().Set("Content-Type", c.media)
				}
				w.WriteHeader(c.status)
				_, _ = io.WriteString(w, c.answer)
				if c.media != "" { // a transport that buffered streams would hang here
					w.(http.Flusher).Flush()
					<-r.Context().Done()
				}
			}))
			defer server.Close()
			method, path, _ := strings.Cut(c.request, " ")
			req, _ := http.NewRequestWithContext(t.Context(), method, server.URL+path, strings.NewReader(c.sent))
			heard := &complaints{TB: t}
			resp, err := Transport(heard, server.Client().Transport).RoundTrip(req)
			if err != nil {
				t.Fatal(err)
			}
			defer resp.Body.Close()
			if got, _ := io.ReadAll(io.LimitReader(resp.Body, int64(len(c.answer)))); string(got) != c.answer {
				t.Errorf("body = %q", got)
			}
			if (heard.text == "") != (c.want == "") || !strings.Contains(heard.text, c.want) {
				t.Errorf("complaint = %q, want %q", heard.text, c.want)
			}
		})
	}
}

func TestDocumentedKnowsMethodAndPath(t *testing.T) {
	if !Documented("PATCH", "/v1/orders/{orderId}") || Documented("POST", "/v1/orders/{id}") || Documented("GET", "/v1/nothing") {
		t.Error("wrong answer")
	}
}

func TestDescriptionAndItsExamplesAreValid(t *testing.T) {
	doc, err := openapi3.NewLoader().LoadFromData(contract.OpenAPI)
	if err == nil {
		err = doc.Validate(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestSchemasHaveTheFieldsOfTheWireTypes(t *testing.T) {
	for name, value := range map[string]any{
		"Order": contract.Order{}, "PartialOrder": contract.Order{}, "Item": contract.Item{}, "Address": contract.Address{},
		"Error": contract.Error{}, "Me": contract.Me{}, "Event": contract.Event{}, "HeadState": contract.HeadState{},
		"PageInfo": contract.PageInfo{}, "Export": contract.Export{}, "ExportInput": contract.ExportRequest{},
		"ExportPart": contract.ExportPart{}, "Webhook": contract.Webhook{}, "WebhookEndpoint": contract.WebhookEndpoint{},
		"WebhookDelivery": contract.WebhookDelivery{},
	} {
		var want []string
		for _, field := range reflect.VisibleFields(reflect.TypeOf(value)) {
			if tag, _, _ := strings.Cut(field.Tag.Get("json"), ","); tag != "" {
				want = append(want, tag)
			}
		}
		slices.Sort(want)
		if got := slices.Sorted(maps.Keys(spec().doc.Components.Schemas[name].Value.Properties)); !slices.Equal(got, want) {
			t.Errorf("%s has %v, want %v", name, got, want)
		}
	}
}
