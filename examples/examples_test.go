//go:build examples

// Package examples_test runs the examples in other languages against a real server. It needs npm and python3.
package examples_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func TestMain(m *testing.M) { apptest.Main(m) }

// awkward is what changes if an order is parsed and written again, or misleads a careless search for lines and members.
const awkward = `"note":"é 😀 <&> \u2028 \u0085 \u007f \"data\":}","metadata":{"10":"a","9":"b","data":"c"}`

func run(t *testing.T, dir string, env []string, command ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
	return string(output)
}

func variables(server, key string) []string {
	return []string{"ORDERFEED_URL=" + server, "ORDERFEED_API_KEY=" + key}
}

// checkCopy runs an example while another writer creates one order and deletes one after the snapshot.
func checkCopy(t *testing.T, c *apptest.Caller, dir string, command ...string) {
	t.Helper()
	doomed := c.Seed(50)[0]
	c.Create(awkward)
	server, err := url.Parse(c.URL)
	apptest.Must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(server)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/v1/order-digest" {
			c.Do(http.MethodPost, "/v1/orders", apptest.OrderJSON(awkward))
			c.Do(http.MethodDelete, "/v1/orders/"+doomed, "")
		}
		proxy.ServeHTTP(w, r)
	}))
	defer front.Close()

	output := run(t, dir, variables(front.URL, c.Key), command...)
	head := c.Head()
	want := fmt.Sprintf("Loaded 52 orders.\nVerified 52 orders: digest %s, content digest %s.\n", head.Digest, head.ContentDigest)
	if !strings.HasSuffix(output, want) || head.Sequence != 55 {
		t.Errorf("at sequence %d it printed:\n%swant:\n%s", head.Sequence, output, want)
	}
}

func TestThePythonExampleProvesItsCopy(t *testing.T) {
	t.Parallel()
	checkCopy(t, apptest.Start(t), "python", "python3", "-I", "-S", "main.py")
}

func TestTheTypeScriptExampleCompilesStrictlyAndProvesItsCopy(t *testing.T) {
	t.Parallel()
	dir := copyTypeScript(t)
	run(t, dir, nil, "npm", "ci", "--prefer-offline", "--ignore-scripts", "--no-audit", "--no-fund")
	run(t, dir, nil, "npm", "run", "build")
	c := apptest.Start(t)
	checkCopy(t, c, dir, "npm", "start", "--silent")

	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer receiver.Close()
	run(t, dir, variables(c.URL, c.Key), "node", "dist/calls.js", receiver.URL)
}

// copyTypeScript lays the example and the description out as in the repository, so that the build leaves that untouched.
func copyTypeScript(t *testing.T) (dir string) {
	t.Helper()
	root := t.TempDir()
	write := func(name string, content []byte) {
		path := filepath.Join(root, name)
		apptest.Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		apptest.Must(t, os.WriteFile(path, content, 0o600))
	}
	write("pkg/contract/openapi.yaml", contract.OpenAPI)
	sources, err := filepath.Glob("typescript/*.*")
	apptest.Must(t, err)
	for _, name := range sources {
		content, err := os.ReadFile(name)
		apptest.Must(t, err)
		write(filepath.Join("examples", name), content)
	}
	return filepath.Join(root, "examples/typescript")
}
