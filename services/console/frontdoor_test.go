//go:build browser

package console_test

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/orderfeed/orderfeed/app"
	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/localstack"
)

// startFrontDoor runs nginx with the deployment's own configuration, but on this test's ports and in its folder. It
// returns the path of the access log.
func startFrontDoor(t *testing.T, address string, servers ...*apptest.Process) string {
	t.Helper()
	nginx, err := localstack.FindProgram(t.Context(), "nginx", os.Stderr)
	apptest.Must(t, err)
	config, err := os.ReadFile("../../deploy/front-door/nginx.conf")
	apptest.Must(t, err)
	folder := t.TempDir()
	accessLog, configPath := filepath.Join(folder, "access.log"), filepath.Join(folder, "nginx.conf")
	var members, upstreams string
	for _, server := range servers {
		members += "server " + strings.TrimPrefix(server.URL, "http://") + " max_fails=0; "
	}
	for _, service := range []string{"orders", "export", "notify"} {
		upstreams += fmt.Sprintf("upstream %s { zone %[1]s 64k; %skeepalive 16; }\n", service, members)
	}
	local := strings.NewReplacer("/tmp/", folder+"/", "listen 8080", "listen "+address, "/dev/stdout", accessLog,
		"include upstreams.conf;", upstreams).Replace(string(config))
	apptest.Must(t, os.WriteFile(configPath, []byte(local), 0o600))

	command := exec.CommandContext(t.Context(), nginx, "-e", "stderr", "-c", configPath)
	if os.Geteuid() == 0 {
		// Started by root, nginx would change to a user and a group that not every system has.
		command.Args = append(command.Args, "-g", "user root;")
	}
	command.Stderr = t.Output()
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	apptest.Must(t, command.Start())
	t.Cleanup(func() { _ = command.Wait() })
	return accessLog
}

func TestTheConsoleWorksBehindTheFrontDoorWhileAnInstanceDies(t *testing.T) {
	t.Parallel()
	free, err := net.Listen("tcp", "127.0.0.1:0")
	apptest.Must(t, err)
	address := free.Addr().String()
	deployment := apptest.NewDeployment(t)
	deployment.Config.PublicURL = "http://" + address
	servers := []*apptest.Process{deployment.Spawn(app.All), deployment.Spawn(app.All)}
	c := servers[0].Caller("shop")
	c.Seed(30)
	order := c.Create(`"externalId":"1001"`)
	page := open(t, "about:blank")
	apptest.Must(t, free.Close())
	accessLog := startFrontDoor(t, address, servers...)
	page.eventually("nginx", func() bool {
		response, err := http.Get(deployment.Config.PublicURL + "/readyz")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})

	page.do("open the console", chromedp.Navigate(deployment.Config.PublicURL+"/console#key="+c.Key))
	page.press("Next")
	page.sees(".pager", "6 rows")
	page.enter("q", "1001")
	page.press("1001")
	page.press("Mark paid")
	page.sees(".timeline", "Payment of 5.10 GBP")
	page.press("Webhooks")
	page.sees("main", "No endpoints yet")
	page.press("Erasures")
	page.sees("main", "No erasures yet")
	page.press("Exports")
	page.press("Start export")
	page.sees(".download", "31 orders in one file")
	page.press("Download")
	page.saved("orders-00000.xlsx")
	log, err := os.ReadFile(accessLog)
	apptest.Must(t, err)
	for _, server := range servers {
		if !regexp.MustCompile(`"path":"/v1/orders.*"upstream":"` + strings.TrimPrefix(server.URL, "http://")).Match(log) {
			t.Errorf("%s got no request for orders:\n%s", server.URL, log)
		}
	}

	page.press("Feed")
	page.sees("h1", "Live")
	servers[0].Kill()
	post(c.At(servers[1].Server), order, "/shipment", "")
	page.lists("tbody td:nth-child(2)", "Shipment")
	page.press("1001")
	page.press("Mark delivered")
	page.sees("h1", "Delivered")
	page.back()
	page.lists("tbody td:nth-child(2)", "Delivered", "Shipment")
	servers[1].Kill()
	page.sees("h1", "Reconnecting")
}
