package replica_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/orderfeed/orderfeed/app"
	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/replica"
)

// interruptLoad stages two parts of a first load of 500 orders.
func interruptLoad(t *testing.T) (*mirror, replica.Load) {
	t.Helper()
	m := start(t)
	m.Seed(500)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := m.try(ctx, replica.Options{Progress: func(p replica.Progress) {
		if p.Run.Pages == 2 {
			cancel()
		}
	}})
	load := m.checkpoint().Load
	if !errors.Is(err, context.Canceled) || load == nil || len(load.Parts) != 2 || m.count("orders") != 0 {
		t.Fatalf("%v at %+v", err, load)
	}
	return m, *load
}

func (m *mirror) wantNoExports() {
	m.t.Helper()
	for export, err := range m.SDK.Exports(m.t.Context(), client.ExportQuery{}) {
		m.t.Errorf("export %s is left: %v", export.ID, err)
	}
}

func TestALoadResumesByPartAndDeletesItsExport(t *testing.T) {
	m, begun := interruptLoad(t)
	m.Create()
	run := m.sync(replica.Options{})
	if rest := 501 - begun.Staged.Count; run.Read != rest || run.Expected != rest || run.New != 501 || len(run.Notes) != 0 {
		t.Errorf("after %+v came %+v", begun, run)
	}
	m.wantNoExports()
}

func TestALoadWhoseExportIsGoneStartsAgain(t *testing.T) {
	m, begun := interruptLoad(t)
	apptest.Must(t, m.SDK.DeleteExport(t.Context(), begun.ExportID))
	if run := m.sync(replica.Options{}); run.Read != 500 || len(run.Notes) != 1 {
		t.Errorf("the run is %+v", run)
	}
}

func TestALoadBegunBeforeAResetEndsInTheNewHistory(t *testing.T) {
	m, _ := interruptLoad(t)
	m.resetFeed()
	m.Create()
	m.sync(replica.Options{Verify: true})
	m.wantNoExports()
}

func TestAnOutageCostsALoadNoneOfItsParts(t *testing.T) {
	m, begun := interruptLoad(t)
	m.through(func(r *http.Request) (*http.Response, error) {
		if r.URL.Path == "/v1/me" {
			return passOn(r)
		}
		return refuse(contract.CodeUnavailable)
	})
	m.sdk = m.sdk.With(client.WithRetryPolicy(client.RetryPolicy{}))
	if _, err := m.try(t.Context(), replica.Options{}); !contract.HasCode(err, contract.CodeUnavailable) {
		t.Fatal(err)
	}
	if run := m.through(passOn).sync(replica.Options{}); run.Read != 500-begun.Staged.Count {
		t.Errorf("after %+v came %+v", begun, run)
	}
}

func TestAReplicaWalksWhenItCannotHaveAnExport(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	noStore := newMirror(t, d.Serve(app.All).Caller("shop"))
	noStore.Seed(10)
	noStore.through(func(r *http.Request) (*http.Response, error) {
		if !strings.HasPrefix(r.URL.Path, "/v1/") {
			return answer(http.StatusForbidden, "blocked by a proxy")
		}
		return passOn(r)
	})
	for _, m := range []*mirror{noStore, newMirror(t, noStore.At(d.Serve("orders")))} {
		if run := m.sync(replica.Options{}); len(run.Notes) != 1 || !strings.Contains(run.Notes[0], "walking") {
			t.Errorf("the run is %+v", run)
		}
	}
	noStore.wantNoExports()
}
