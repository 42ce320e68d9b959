package main

import (
	"net/http"
	"strings"
	"testing"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/pkg/client"
)

func TestTheDemoHoldsWhateverIsSetAndLeavesNothing(t *testing.T) {
	t.Parallel()
	temporary := t.TempDir()
	sh := newShell(t, "TMPDIR="+temporary, "ORDERFEED_WEBHOOK_ALLOW_CIDRS=", "ORDERFEED_RATE_LIMIT=many", "ORDERFEED_INFRA_ONLY=true")
	demo := sh.start("demo").exits(0)
	equal(t, "steps that held", strings.Count(demo.stdout.String(), "✓"), 7)
	equal(t, "files left", strings.Join(append(filesIn(t, temporary), filesIn(t, sh.dir)...), " "), "")
}

func TestListenPrintsSignedWebhooksAndRefusesOthers(t *testing.T) {
	sh, _ := connected(t)
	listener := sh.start("webhooks", "listen", "--listen", "127.0.0.1:0")
	address := listener.says(`http://127.0.0.1:\d+`)
	unsigned, err := http.Post(address, "application/json", strings.NewReader(`{"type":"ping"}`))
	apptest.Must(t, err)
	unsigned.Body.Close()
	equal(t, "an unsigned request", unsigned.StatusCode, http.StatusUnauthorized)

	id := exported(sh.start("export", "--out", "out", "--callback-url", address).exits(0)).ID
	listener.says(id)
	listener.interrupt().exits(0, "Refused a request")
	equal(t, "the first webhook", parseLines[client.ReceivedWebhook](t, listener.stdout.String())[0].Data.ID, id)

	stranger := newShell(t).start("webhooks", "listen", "--listen", "127.0.0.1:0", "--secret", "whsec_"+strings.Repeat("A", 32))
	sh.run("export", "--out", "again", "--callback-url", stranger.says(`http://127.0.0.1:\d+`))
	stranger.says("Refused a request")
	equal(t, "printed", stranger.stdout.String(), "")
}
