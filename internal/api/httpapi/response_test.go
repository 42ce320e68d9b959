package httpapi

import (
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestAFailureIsLoggedWithItsRouteAndNotItsPath(t *testing.T) {
	var log strings.Builder
	fail := func(http.ResponseWriter, *Request) error { return errors.New("broken") }
	router, err := NewRouter(Config{Log: slog.New(slog.NewTextHandler(&log, nil))},
		[]Route{{Method: http.MethodGet, Path: "/customers/{id}", Public: true, Handle: fail}})
	must(t, err)
	router.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/customers/lovelace", nil))
	if logged := log.String(); !strings.Contains(logged, "/customers/{id}") || strings.Contains(logged, "lovelace") {
		t.Errorf("the log has %s", logged)
	}
}
