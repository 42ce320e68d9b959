// Package apitest holds tests to the OpenAPI description: every exchange with a /v1 route that passes through
// Transport is checked against it, so the description cannot drift from the servers unnoticed.
package apitest

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/gorillamux"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

type description struct {
	doc    *openapi3.T
	router routers.Router
}

// spec panics on a faulty description, since no test can go on without it.
var spec = sync.OnceValue(func() description {
	doc, err := openapi3.NewLoader().LoadFromData(contract.OpenAPI)
	if err != nil {
		panic(err)
	}
	// For 3.1 kin-openapi compiles a schema anew at each use. The description keeps to keywords that its direct
	// validator, chosen by this version, also knows.
	doc.OpenAPI = "3.0.3"
	for _, item := range doc.Paths.Map() {
		for _, operation := range item.Operations() {
			allowOtherSpellings(operation)
		}
	}
	router, err := gorillamux.NewRouter(doc)
	if err != nil {
		panic(err)
	}
	return description{doc, router}
})

// Documented reports whether the description has the route. The names of path variables do not matter.
func Documented(method, pathTemplate string) bool {
	item := spec().doc.Paths.Find(pathTemplate)
	return item != nil && item.Operations()[method] != nil
}

// Transport wraps base (http.DefaultTransport if nil) and fails t when a response from a /v1 route, or a request that
// the server accepted, departs from the description. Streams pass unbuffered, checked for status and content type.
func Transport(t testing.TB, base http.RoundTripper) http.RoundTripper {
	if base == nil {
		base = http.DefaultTransport
	}
	return &transport{t, base}
}

type transport struct {
	t    testing.TB
	base http.RoundTripper
}

func (v *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := v.base.RoundTrip(req)
	// HEAD and CORS preflights belong to HTTP itself, not to the description.
	if err != nil || !strings.HasPrefix(req.URL.Path, "/v1/") || req.Method == http.MethodHead || req.Method == http.MethodOptions {
		return resp, err
	}
	var body []byte
	if !isStream(resp) {
		body, err = io.ReadAll(resp.Body)
		_ = resp.Body.Close()
		if err != nil {
			return nil, err
		}
		resp.Body = io.NopCloser(bytes.NewReader(body))
	}
	if err := check(req, resp, body); err != nil {
		v.t.Errorf("%s %s answered %d, departing from openapi.yaml: %.2000v", req.Method, req.URL.RequestURI(), resp.StatusCode, err)
	}
	return resp, nil
}

func mediaType(header http.Header) string {
	media, _, _ := mime.ParseMediaType(header.Get("Content-Type"))
	return media
}

func isStream(resp *http.Response) bool {
	media := mediaType(resp.Header)
	return media == contract.MediaEventStream || media == contract.MediaNDJSON
}

func check(req *http.Request, resp *http.Response, body []byte) error {
	route, pathParams, err := spec().router.FindRoute(req)
	if err != nil {
		if resp.StatusCode == http.StatusNotFound || resp.StatusCode == http.StatusMethodNotAllowed {
			return nil
		}
		return fmt.Errorf("undocumented route: %w", err)
	}
	input := &openapi3filter.RequestValidationInput{
		Request: req.Clone(context.Background()), PathParams: pathParams, Route: route,
		Options: &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc, SkipSettingDefaults: true},
	}
	if err := checkResponse(input, resp, body); err != nil {
		return err
	}
	// A replay says nothing about the request, which an earlier release may have accepted.
	if resp.StatusCode/100 != 2 || resp.Header.Get(contract.HeaderIdempotentReplayed) != "" {
		return nil
	}
	// A batch is answered with 200 also when it holds orders that were refused.
	input.Options.ExcludeRequestBody = route.Operation.OperationID == "createOrderBatch" && !createdAll(body)
	return checkRequest(input)
}

func createdAll(batchAnswer []byte) bool {
	var answer contract.BatchResponse
	notCreated := func(result contract.BatchResult) bool { return result.Status != http.StatusCreated }
	return json.Unmarshal(batchAnswer, &answer) == nil && !slices.ContainsFunc(answer.Results, notCreated)
}

// hasStream reports whether a response may be a stream of the media type.
func hasStream(response *openapi3.Response, media string) bool {
	streams, _ := response.Extensions["x-streams"].(map[string]any)
	return response.Content.Get(media) != nil || streams[media] != nil
}

func checkResponse(input *openapi3filter.RequestValidationInput, resp *http.Response, body []byte) error {
	documented := input.Route.Operation.Responses.Status(resp.StatusCode)
	if documented == nil && resp.StatusCode < http.StatusBadRequest {
		return fmt.Errorf("undocumented status %d", resp.StatusCode)
	}
	if isStream(resp) {
		if documented == nil || !hasStream(documented.Value, mediaType(resp.Header)) {
			return fmt.Errorf("undocumented stream of %s", mediaType(resp.Header))
		}
		return nil
	}
	plain := io.NopCloser(bytes.NewReader(body))
	if resp.Header.Get("Content-Encoding") == "gzip" && len(body) > 0 {
		var err error
		plain, err = gzip.NewReader(plain)
		if err != nil {
			return err
		}
	}
	return openapi3filter.ValidateResponse(context.Background(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: input, Status: resp.StatusCode, Header: resp.Header, Body: plain,
	})
}

func checkRequest(input *openapi3filter.RequestValidationInput) error {
	req := input.Request
	query := url.Values{}
	for name, values := range req.URL.Query() {
		if !knowsQueryParameter(input.Route.Operation, name) {
			return fmt.Errorf("undocumented query parameter %q", name)
		}
		if values[0] != "" { // an empty parameter is an unset one
			query[name] = values
		}
	}
	req.URL.RawQuery = query.Encode()

	req.Body = http.NoBody
	if req.GetBody == nil {
		input.Options.ExcludeRequestBody = true // absent, or streamed and gone
	} else {
		sent, err := req.GetBody()
		if err != nil {
			return err
		}
		body, err := io.ReadAll(sent)
		if err != nil {
			return err
		}
		req.Body = io.NopCloser(bytes.NewReader(bytes.TrimPrefix(body, []byte("\uFEFF"))))
	}
	if req.Header.Get("Content-Type") == "" {
		req.Header.Set("Content-Type", "application/json")
	}
	return openapi3filter.ValidateRequest(context.Background(), input)
}

func knowsQueryParameter(operation *openapi3.Operation, name string) bool {
	return operation.Parameters.GetByInAndName(openapi3.ParameterInQuery, name) != nil ||
		slices.ContainsFunc(*operation.Security, func(requirement openapi3.SecurityRequirement) bool {
			for scheme := range requirement {
				if spec().doc.Components.SecuritySchemes[scheme].Value.Name == name {
					return true
				}
			}
			return false
		})
}
