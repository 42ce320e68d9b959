package console_test

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/api/httpapi"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/services/console"
)

// fetch asks for a path with no key.
func fetch(t *testing.T, path, etag string) *httptest.ResponseRecorder {
	t.Helper()
	router, err := httpapi.NewRouter(httpapi.Config{Log: slog.New(slog.DiscardHandler)}, console.Routes())
	apptest.Must(t, err)
	request, response := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()
	request.Header.Set("If-None-Match", etag)
	router.ServeHTTP(response, request)
	return response
}

func TestEveryFileIsServedWithoutAKeyUnderAStrictPolicy(t *testing.T) {
	for _, route := range console.Routes() {
		response := fetch(t, route.Path, "")
		policy := response.Header().Get("Content-Security-Policy")
		if response.Code != http.StatusOK || response.Header().Get("Content-Type") == "" || strings.Contains(policy, "unsafe") {
			t.Errorf("%s: got %d with %v", route.Path, response.Code, response.Header())
		}
		for _, directive := range []string{"default-src 'none'", "frame-ancestors 'none'", "require-trusted-types-for 'script'"} {
			if !strings.Contains(policy, directive) {
				t.Errorf("%s: the policy lacks %s", route.Path, directive)
			}
		}
	}
}

func TestTheRootPointsToTheReferenceAndTheConsole(t *testing.T) {
	page := fetch(t, "/", "").Body.String()
	if !strings.Contains(page, `href="/docs"`) || !strings.Contains(page, `href="/console"`) {
		t.Errorf("got %s", page)
	}
}

func TestABrowserKeepsAFileOnlyWhileItIsUnchanged(t *testing.T) {
	etag := fetch(t, "/console/main.js", "").Header().Get("ETag")
	same, other := fetch(t, "/console/main.js", etag), fetch(t, "/console/api.js", etag)
	if same.Code != http.StatusNotModified || other.Code != http.StatusOK {
		t.Errorf("got %d for the same content and %d for other content", same.Code, other.Code)
	}
}

func TestTheReferenceShowsEveryOperationParameterResponseAndField(t *testing.T) {
	described, err := openapi3.NewLoader().LoadFromData(contract.OpenAPI)
	apptest.Must(t, err)
	page := fetch(t, "/docs", "").Body.String()
	shows := func(id, text string) {
		t.Helper()
		_, rest, _ := strings.Cut(page, `<article id="`+id+`">`)
		if article, _, _ := strings.Cut(rest, "</article>"); !strings.Contains(article, ">"+text+"<") {
			t.Errorf("%s does not show %s", id, text)
		}
	}
	for path, item := range described.Paths.Map() {
		for method, operation := range item.Operations() {
			shows(operation.OperationID, method)
			shows(operation.OperationID, path)
			for _, parameter := range append(operation.Parameters, item.Parameters...) {
				shows(operation.OperationID, parameter.Value.Name)
			}
			for status := range operation.Responses.Map() {
				shows(operation.OperationID, status)
			}
		}
	}
	for name, schema := range described.Components.Schemas {
		shows("schema-"+name, name)
		for field := range schema.Value.Properties {
			shows("schema-"+name, field)
		}
	}
	shows("createOrder", "currency")
	shows("replaceOrder", "currency")
	shows("schema-OrderOrTombstone", "Tombstone")
	shows("createExport", "filter.fromDate")
	shows("receiveWebhook", "webhook-signature")
	for _, link := range regexp.MustCompile(`href="#([^"]*)"`).FindAllStringSubmatch(page, -1) {
		if strings.Count(page, ` id="`+link[1]+`"`) != 1 {
			t.Errorf("the link to #%s has no one target", link[1])
		}
	}
}
