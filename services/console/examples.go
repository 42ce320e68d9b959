package console

import (
	"cmp"
	_ "embed"
	"fmt"
	"net/http"
	"strings"

	"go.yaml.in/yaml/v3"
)

// recordedAnswers are what a server answered to the examples. A test runs the examples, and rewrites the file with -update.
//
//go:embed answers.json
var recordedAnswers []byte

// readAnswers returns the recorded answers by operation and status.
func readAnswers() (answers map[string]map[string]value, err error) {
	if err := yaml.Unmarshal(recordedAnswers, &answers); err != nil {
		return nil, fmt.Errorf("answers.json: %w", err)
	}
	return answers, nil
}

// example is how the reference calls an operation. It must work alone, and on a second run.
type example struct {
	// before makes what the call works on.
	before []string
	// variable takes the place of {id} in the path.
	variable string
	query    string
	// body replaces the one in the OpenAPI description.
	body    value
	options string
}

const (
	authorization = `-H "Authorization: Bearer $ORDERFEED_API_KEY"`
	receiver      = `${RECEIVER_URL:-http://127.0.0.1:9000}`
	lanterns      = `"currency":"EUR","items":[{"sku":"A1","name":"Lantern","quantity":2,"unitPrice":"10.00"}]`
	streamed      = `-N -H 'Accept: application/x-ndjson'`
)

// create is a command that posts the body, and keeps the answer's id in the variable.
func create(variable, path, body string) string {
	return fmt.Sprintf("%s=$(curl -s \"$ORDERFEED_URL%s\" \\\n  %s \\\n  -H 'Content-Type: application/json' \\\n  -d %s | jq -r .id)",
		variable, path, authorization, shellWord(body))
}

// shellWord quotes a body for the shell, but for the variables in it.
func shellWord(body string) string {
	return "'" + strings.NewReplacer("'", `'\''`, receiver, `'"`+receiver+`"'`, "$ORDER_ID", `'"$ORDER_ID"'`).Replace(body) + "'"
}

func onOrder(members string) example {
	return example{before: []string{create("ORDER_ID", "/v1/orders", "{"+members+lanterns+"}")}, variable: "ORDER_ID"}
}

func onEndpoint(members string) example {
	body := `{"url":"` + receiver + `"` + members + `}`
	return example{before: []string{create("ENDPOINT_ID", "/v1/webhook-endpoints", body)}, variable: "ENDPOINT_ID"}
}

// then adds a command that creates something more, whose id goes into the path.
func (e example) then(variable, path, body string) example {
	return example{before: append(e.before, create(variable, path, body)), variable: variable}
}

func (e example) after(command string) example {
	e.before = append(e.before, command)
	return e
}

func (e example) with(query string, body value) example {
	e.query, e.body = query, body
	return e
}

// exampleOf chooses by the operation where it has needs of its own, and otherwise by what its path names.
func exampleOf(e endpoint) example {
	order, export := onOrder(""), example{}.then("EXPORT_ID", "/v1/exports", `{}`)
	endpoint := onEndpoint("")
	const erasure = `{"orderIds":["$ORDER_ID"]}`
	delivery := endpoint.then("DELIVERY_ID", "/v1/webhook-endpoints/$ENDPOINT_ID/pings", `{}`)
	erased := order.then("ERASURE_ID", "/v1/erasures", erasure)
	own := map[string]example{
		"listOrders":   order.with("?sort=-createdAt&limit=1", ""),
		"createOrder":  {body: `{"email":"ada@example.com",` + lanterns + `,"charges":[{"type":"SHIPPING","amount":"5.00"}]}`},
		"replaceOrder": order.with("", `{"version":1,"currency":"EUR","items":[{"sku":"A1","quantity":3,"unitPrice":"10.00"}]}`),
		"patchOrder":   order.with("", `{"note":"Leave at the door","metadata":{"gift":"yes"}}`),
		"shipOrder":    onOrder(`"status":"APPROVED",`),
		"deliverOrder": onOrder(`"status":"SHIPPED",`),
		"addPayment":   order.with("", `{"amount":"20.00","method":"card","reference":"ch_1"}`),
		"addShipment":  onOrder(`"status":"APPROVED",`),
		"addRefund": onOrder(`"status":"PAID",`).
			with("", `{"amount":"10.00","reason":"Broken","items":[{"line":1,"quantity":1}]}`),
		"listCustomerOrders": {
			before: append(onOrder(`"customerId":"c7",`).before, "CUSTOMER_ID=c7"), variable: "CUSTOMER_ID",
			query: "?sort=-createdAt&limit=1",
		},
		"createOrderBatch": {body: `{"orders":[{` + lanterns + `}]}`},
		"listChanges":      order.with("?start=oldest&limit=1", ""),
		"listExports":      export.with("?limit=1", ""),
		"getExport": export.after("# This returns when the export has ended.\n" +
			"curl -s -o /dev/null \"$ORDERFEED_URL/v1/exports/$EXPORT_ID/events\" \\\n  " + authorization),
		"watchExport":           {before: export.before, variable: export.variable, options: streamed},
		"cancelExport":          export.after("# A small export may end before it is cancelled. Then the answer is 409."),
		"listWebhookEndpoints":  endpoint.with("?limit=1", ""),
		"createWebhookEndpoint": {body: `{"url":"` + receiver + `","events":["export.completed"]}`},
		"retryWebhookEndpoint":  onEndpoint(`,"events":["order.deleted"]`),
		"listWebhookDeliveries": delivery.with("?limit=1", ""),
		"createErasure":         order.with("", erasure),
		"previewErasure":        order.with("", erasure),
		"listErasures":          erased.with("?limit=1", ""),
	}
	if found, ok := own[e.ID]; ok {
		return found
	}
	collection, _, _ := strings.Cut(e.Path, "{id}")
	return map[string]example{
		"/v1/orders/":             order,
		"/v1/exports/":            export,
		"/v1/webhook-endpoints/":  endpoint,
		"/v1/webhook-deliveries/": delivery,
		"/v1/erasures/":           erased,
	}[collection]
}

// script is the shell commands that call the endpoint, with the variables that `orderfeed dev` writes.
func (d document) script(e endpoint) (string, error) {
	chosen := exampleOf(e)
	lines := []string{fmt.Sprintf(`curl "$ORDERFEED_URL%s%s"`, strings.ReplaceAll(e.Path, "{id}", "$"+chosen.variable), chosen.query)}
	if e.Method != http.MethodGet {
		lines[0] += " -X " + e.Method
	}
	if len(e.Security) > 0 {
		lines = append(lines, authorization)
	}
	if chosen.options != "" {
		lines = append(lines, chosen.options)
	}
	if body := cmp.Or(chosen.body, d.example(*cmp.Or(e.RequestBody, &message{}))); body != "" {
		indented, err := body.Indented()
		if err != nil {
			return "", err
		}
		lines = append(lines, "-H 'Content-Type: "+e.RequestBody.Content[0].Key+"'",
			"-d "+shellWord(strings.ReplaceAll(indented, "\n", "\n  ")))
	}
	return strings.Join(append(chosen.before, strings.Join(lines, " \\\n  ")), "\n\n"), nil
}
