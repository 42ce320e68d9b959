// These tests read the deployment files and hold them against the real program. deploy/check does the rest: it hands
// the same files to Docker Compose, nginx, Prometheus and Kubernetes.
package deploy_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/orderfeed/orderfeed/app"
	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func TestMain(m *testing.M) { apptest.Main(m) }

// layout is what a set of deployment files says.
type layout struct {
	services map[string]container
	// stores are the other host names.
	stores map[string]bool
	// route gives the address, as "orders:8080", to which the front door sends a path.
	route func(path string) string
}

type container struct {
	args []string
	env  map[string]string
	// readiness is the probe's port and path, as ":8080/readyz".
	readiness string
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	apptest.Must(t, err)
	return string(text)
}

func longestPrefix[T any](prefixes map[string]T, path string) (none T) {
	for ; path != ""; path = path[:len(path)-1] {
		if found, ok := prefixes[path]; ok {
			return found
		}
	}
	return none
}

func TestEveryRouteIsSentToAServiceThatServesIt(t *testing.T) {
	t.Parallel()
	deployment := apptest.NewDeployment(t)
	served := map[string]bool{}
	for _, name := range []string{"orders", "export", "notify"} {
		for _, route := range deployment.Serve(name).Routes {
			served[fmt.Sprint("[serve ", name, "]", route.Method, route.Path)] = true
		}
	}
	routes := deployment.Serve(app.All).Routes
	layouts := map[string]layout{"Compose": composeLayout(t), "k8s/base": kubernetesLayout(t), "k8s/trial": trialLayout(t)}
	for files, layout := range layouts {
		for _, route := range routes {
			address := layout.route(route.Path)
			host, port, _ := strings.Cut(address, ":")
			target := layout.services[host]
			if !served[fmt.Sprint(target.args)+fmt.Sprint(route.Method, route.Path)] || target.env["ORDERFEED_LISTEN"] != ":"+port {
				t.Errorf("%s sends %s %s to %q, where nothing serves it", files, route.Method, route.Path, address)
			}
		}
	}
}

func TestTheServicesAsDeployedRunAnExportToItsWebhook(t *testing.T) {
	t.Parallel()
	binary := filepath.Join(t.TempDir(), "orderfeed")
	build := exec.Command("go", "build", "-buildvcs=false", "-ldflags", "-s -w", "-o", binary, "../cmd/orderfeed")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	for name, readLayout := range map[string]func(*testing.T) layout{"Compose": composeLayout, "Kubernetes": kubernetesLayout} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			layout, deployment := readLayout(t), apptest.NewDeployment(t)
			addresses := map[string]string{}
			door := httptest.NewUnstartedServer(&httputil.ReverseProxy{FlushInterval: -1, Rewrite: func(r *httputil.ProxyRequest) {
				r.Out.URL.Scheme = "http"
				r.Out.URL.Host = addresses[layout.route(r.In.URL.Path)]
			}})
			deployment.Config.PublicURL = "http://" + door.Listener.Addr().String()
			for name, service := range layout.services {
				env := layout.onLoopback(t, service.env, deployment.Config)
				addresses[name+service.env["ORDERFEED_LISTEN"]] = start(t, binary, service, env)
			}
			door.Start()
			t.Cleanup(door.Close)
			exportToWebhook(t, (&apptest.Server{Deployment: deployment, URL: door.URL}).Caller("shop"))
		})
	}
}

// onLoopback moves the addresses and credentials that a container is given, and only those, to the test's own stores.
func (l layout) onLoopback(t *testing.T, given map[string]string, stores app.Config) (env []string) {
	moved := maps.Clone(given)
	for name, value := range map[string]string{
		"ORDERFEED_LISTEN":             "127.0.0.1:0",
		"ORDERFEED_METRICS_LISTEN":     "127.0.0.1:0",
		"ORDERFEED_PUBLIC_URL":         stores.PublicURL,
		"ORDERFEED_MONGO_URI":          stores.MongoURI,
		"ORDERFEED_NATS_URL":           stores.NATSURL,
		"ORDERFEED_S3_ENDPOINT":        stores.S3.Endpoint,
		"ORDERFEED_S3_PUBLIC_ENDPOINT": stores.S3.Endpoint,
		"ORDERFEED_S3_BUCKET":          stores.S3.Bucket,
		"ORDERFEED_S3_ACCESS_KEY":      stores.S3.AccessKey,
		"ORDERFEED_S3_SECRET_KEY":      stores.S3.SecretKey,
	} {
		if given[name] == "" {
			continue
		}
		moved[name] = value
		address, err := url.Parse(given[name])
		if err != nil {
			continue
		}
		if host := address.Hostname(); host != "" && host != "127.0.0.1" && !l.stores[host] {
			t.Errorf("%s names the host %s, which is not deployed", name, host)
		}
	}
	moved["ORDERFEED_WEBHOOK_ALLOW_CIDRS"] = "127.0.0.0/8"
	for name, value := range moved {
		env = append(env, name+"="+value)
	}
	return env
}

// start runs a container's command until the test ends, when SIGTERM must end it cleanly. It returns its address once
// the container's probe passes.
func start(t *testing.T, binary string, service container, env []string) string {
	command := exec.CommandContext(t.Context(), binary, service.args...)
	command.Env = env
	command.WaitDelay = time.Minute
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	log, err := command.StderrPipe()
	apptest.Must(t, err)
	apptest.Must(t, command.Start())
	listening, ended := make(chan string, 1), make(chan struct{})
	go func() {
		defer close(ended)
		defer close(listening)
		for lines := bufio.NewScanner(log); lines.Scan(); {
			t.Log(lines.Text())
			var entry struct{ Msg, Address string }
			if json.Unmarshal(lines.Bytes(), &entry) != nil {
				t.Errorf("%v logged a line that is not JSON", service.args)
			} else if entry.Msg == "serving" {
				listening <- entry.Address
			}
		}
	}()
	t.Cleanup(func() {
		<-ended
		_ = command.Wait() // Its error is the cancellation, even after a clean exit.
		if !command.ProcessState.Success() {
			t.Errorf("%v ended with %v", service.args, command.ProcessState)
		}
	})
	address, path := <-listening, strings.TrimPrefix(service.readiness, service.env["ORDERFEED_LISTEN"])
	if address == "" || !strings.HasPrefix(path, "/") {
		t.Fatalf("%v did not start, or its probe %s has the wrong port", service.args, service.readiness)
	}
	teststack.Eventually(t, "the probe to pass", func() bool {
		response, err := http.Get("http://" + address + path)
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
	return address
}

// exportToWebhook needs all three services: orders to write, export to read, and notify to tell.
func exportToWebhook(t *testing.T, api *apptest.Caller) {
	api.Seed(120)
	secret, err := api.SDK.CallbackSecret(t.Context())
	apptest.Must(t, err)
	webhooks := make(chan client.ReceivedWebhook, 16)
	verified, err := client.NewWebhookHandler(func(_ context.Context, webhook client.ReceivedWebhook) error {
		webhooks <- webhook
		return nil
	}, secret)
	apptest.Must(t, err)
	receiver := httptest.NewServer(verified)
	defer receiver.Close()
	created, err := api.SDK.CreateExport(t.Context(), contract.ExportRequest{CallbackURL: receiver.URL})
	apptest.Must(t, err)
	teststack.Eventually(t, "the webhook", func() bool { return len(webhooks) > 0 })
	webhook := <-webhooks
	if webhook.Type != "export.completed" || webhook.Data.ID != created.ID || !strings.HasPrefix(webhook.Data.StatusURL, api.URL) {
		t.Fatalf("got the webhook %s", webhook.Body)
	}
	sdk, err := client.New(api.URL, api.Key)
	apptest.Must(t, err)
	export, err := sdk.DownloadExport(t.Context(), created.ID, t.TempDir(), client.DownloadOptions{})
	apptest.Must(t, err)
	if head := api.Head(); export.Digest == nil || *export.Digest != head.Digest {
		t.Fatalf("the export has the digest %v and the server %v", export.Digest, head.Digest)
	}
}
