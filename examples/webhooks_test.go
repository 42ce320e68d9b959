//go:build examples

package examples_test

import (
	"bufio"
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/orderfeed/orderfeed/app/apptest"
)

func TestTheWebhookExampleVerifiesRealDeliveriesAndStaysEqual(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	apptest.Must(t, os.CopyFS(dir, os.DirFS("webhooks")))
	run(t, dir, nil, "npm", "ci", "--prefer-offline", "--ignore-scripts", "--no-audit", "--no-fund")
	c := apptest.Start(t)
	doomed := c.Seed(50)[0]

	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	node := exec.CommandContext(ctx, "node", "main.mjs")
	node.Dir, node.Env, node.Stderr = dir, append(os.Environ(), variables(c.URL, c.Key)...), t.Output()
	output, err := node.StdoutPipe()
	apptest.Must(t, err)
	apptest.Must(t, node.Start())
	lines := bufio.NewScanner(output)
	awaitLine := func(start string) {
		for lines.Scan() {
			if strings.HasPrefix(lines.Text(), start) {
				return
			}
		}
		t.Fatalf("it ended without printing %q: %v", start, node.Wait())
	}

	awaitLine("Loaded 50 orders.")
	c.Create(awkward)
	c.Seed(250)
	c.Do(http.MethodDelete, "/v1/orders/"+doomed, "")
	awaitLine(fmt.Sprintf("Verified 300 orders: digest %s.", c.Head().Digest))
	apptest.Must(t, node.Process.Signal(os.Interrupt))
	apptest.Must(t, node.Wait())
}
