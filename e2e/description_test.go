package e2e

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// probes are put in the place of each field in turn.
var probes = `[null, "", " ", "x", "0", "1", "-1", 0, 1, -1, 1.5, true, false, [], [null], [""], ["x"], [{}], {}, {"x":1}, "` +
	strings.Repeat("x", 1001) + `"]`

// variants returns the value once for each probe in each field that the schema gives it, at any depth.
func variants(schema *openapi3.Schema, value any, probes []any) (all []any) {
	for _, base := range schema.AllOf {
		all = append(all, variants(base.Value, value, probes)...)
	}
	switch value := value.(type) {
	case map[string]any:
		for name, property := range schema.Properties {
			for _, member := range slices.Concat(probes, variants(property.Value, value[name], probes)) {
				changed := maps.Clone(value)
				changed[name] = member
				all = append(all, changed)
			}
		}
	case []any:
		for _, element := range variants(schema.Items.Value, value[0], probes) {
			all = append(all, []any{element})
		}
	}
	return all
}

// beyondASchema reports a fault that depends on other fields or on what the server holds.
func beyondASchema(fault contract.Detail) bool {
	field := strings.ToLower(fault.Field)
	if slices.Contains([]string{"cursor", "actions", "fields", "fields[0]", "maxevents", "endpointid"}, field) {
		return true
	}
	return strings.HasSuffix(field, "total") || strings.HasSuffix(field, "discount") || field == "since" || field == "asof"
}

func TestTheServerAcceptsEveryBodyThatTheDescriptionAllows(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer receiver.Close()
	described, err := openapi3.NewLoader().LoadFromData(contract.OpenAPI)
	apptest.Must(t, err)
	var values []any
	apptest.Must(t, json.Unmarshal([]byte(probes), &values))
	partlyPaid := apptest.OrderJSON(`"payments":[{"amount":2}]`, `"status":"APPROVED"`)

	for route, valid := range map[string]string{
		"/v1/orders":                apptest.OrderJSON(`"charges":[{"type":"FEE","amount":1}]`, `"billingAddress":{}`),
		"/v1/order-batches":         `{"orders":[` + apptest.OrderJSON() + `]}`,
		"/v1/orders/{id}/payments":  `{"amount":1}`,
		"/v1/orders/{id}/refunds":   `{"amount":1,"items":[{"line":1,"quantity":1}]}`,
		"/v1/orders/{id}/shipments": `{"items":[{"line":1,"quantity":1}]}`,
		"/v1/orders/{id}/payment":   `{}`,
		"/v1/exports":               `{"filter":{"customerId":"c"}}`,
		"/v1/webhook-endpoints":     `{"url":"` + receiver.URL + `"}`,
		"/v1/webhook-redeliveries":  `{}`,
	} {
		schema := described.Paths.Value(route).Post.RequestBody.Value.Content.Get("application/json").Schema.Value
		var base any
		apptest.Must(t, json.Unmarshal([]byte(valid), &base))
		apptest.Must(t, schema.VisitJSON(base))
		for _, variant := range variants(schema, base, values) {
			if schema.VisitJSON(variant, openapi3.FailFast()) != nil {
				continue
			}
			body, err := json.Marshal(variant)
			apptest.Must(t, err)
			path := route
			if action, ofAnOrder := strings.CutPrefix(route, "/v1/orders/{id}"); ofAnOrder {
				path = c.Do(http.MethodPost, "/v1/orders", partlyPaid).Want(http.StatusCreated).Header.Get("Location") + action
			}
			reply := c.Do(http.MethodPost, path, string(body))
			if reply.Status != http.StatusBadRequest && reply.Status != http.StatusUnprocessableEntity {
				continue
			}
			refusal := apptest.Decode[contract.Error](reply)
			if len(refusal.Details) == 0 || !beyondASchema(refusal.Details[0]) {
				t.Errorf("%s refused %.300s: %s", route, body, refusal.Message)
			}
		}
	}
}
