package app_test

import (
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/orderfeed/orderfeed/app"
	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
)

func TestMain(m *testing.M) { apptest.Main(m) }

// serveLogged runs every service until the test ends, and keeps the log.
func serveLogged(t *testing.T, deployment *apptest.Deployment) (*apptest.Caller, *apptest.Journal) {
	t.Helper()
	log := &apptest.Journal{}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	apptest.Must(t, err)
	config := deployment.Config
	apptest.Must(t, config.ResolvePublicURL(app.All, listener.Addr()))
	server, err := app.New(t.Context(), config, log.Logger(), app.All)
	apptest.Must(t, err)
	ended := make(chan error)
	go func() { ended <- server.Run(t.Context(), listener) }()
	t.Cleanup(func() { apptest.Must(t, <-ended) })
	return (&apptest.Server{Deployment: deployment, URL: "http://" + listener.Addr().String()}).Caller("shop"), log
}

// fetch sends a request without a key.
func fetch(t *testing.T, method, url string) (status int, body string) {
	t.Helper()
	request, err := http.NewRequest(method, url, nil)
	apptest.Must(t, err)
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	apptest.Must(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	apptest.Must(t, err)
	return response.StatusCode, string(text)
}

func awaitReadiness(t *testing.T, server *apptest.Server, want int, saying string) {
	t.Helper()
	teststack.Eventually(t, "/readyz to say "+saying, func() bool {
		status, body := fetch(t, http.MethodGet, server.URL+"/readyz")
		return status == want && strings.Contains(body, saying)
	})
}
