package app_test

import (
	"io"
	"log/slog"
	"net"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/orderfeed/orderfeed/app"
	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
)

func TestMain(m *testing.M) { apptest.Main(m) }

// journal is a log that may be read while it is written.
type journal struct {
	mu   sync.Mutex
	text strings.Builder
}

func (j *journal) Write(line []byte) (int, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.text.Write(line)
}

func (j *journal) String() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.text.String()
}

func (j *journal) logger() *slog.Logger { return slog.New(slog.NewJSONHandler(j, nil)) }

// await returns the pattern's first match, with its groups.
func (j *journal) await(t *testing.T, pattern string) (match []string) {
	t.Helper()
	teststack.Eventually(t, "a log line with "+pattern, func() bool {
		match = regexp.MustCompile(pattern).FindStringSubmatch(j.String())
		return match != nil
	})
	return match
}

// serveLogged runs every service until the test ends, and keeps the log.
func serveLogged(t *testing.T, deployment *apptest.Deployment) (*apptest.Caller, *journal) {
	t.Helper()
	log := &journal{}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	apptest.Must(t, err)
	config := deployment.Config
	apptest.Must(t, config.ResolvePublicURL(app.All, listener.Addr()))
	server, err := app.New(t.Context(), config, log.logger(), app.All)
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
