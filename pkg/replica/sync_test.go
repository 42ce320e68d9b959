package replica_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/replica"
)

func TestRunsLoadThenApplyChangesAndAreRecorded(t *testing.T) {
	eachSnapshot(t, func(t *testing.T, m *mirror) {
		ids := m.Seed(1100)
		m.Create(`"note":"line\nbreak \u2028 control \u0001 שלום 🙂 ' \" <"`)
		first := m.sync(replica.Options{})
		wantCounts(t, first, replica.Counts{New: 1101})
		if first.Expected != 1101 || first.Read != 1101 || first.Loads != 1 ||
			(len(first.Notes) == 0) != (m.key == m.Key) || first.FirstCursor != first.LastCursor {
			t.Errorf("the first run is %+v", first)
		}

		m.Create()
		m.note(ids[0], "one")
		m.note(ids[0], "two")
		m.delete(ids[1])
		second := m.sync(replica.Options{Verify: true})
		wantCounts(t, second, replica.Counts{New: 1, Updated: 2, Deleted: 1})
		if second.Expected != 4 || second.Read != 4 || second.Pages != 1 || second.Loads != 0 ||
			!second.Verified || second.FirstCursor != first.LastCursor {
			t.Errorf("the second run is %+v", second)
		}
		wantCounts(t, m.sync(replica.Options{}), replica.Counts{})

		var text []byte
		var recorded replica.Run
		apptest.Must(t, m.reader.QueryRow("SELECT record FROM orderfeed_runs WHERE id = ?", second.ID).Scan(&text))
		apptest.Must(t, json.Unmarshal(text, &recorded))
		if runs := m.count("orderfeed_runs"); !reflect.DeepEqual(recorded, second) || runs != 3 {
			t.Errorf("%d runs are recorded, the second as %+v", runs, recorded)
		}
	})
}

func TestAnEmptyTenantSyncs(t *testing.T) {
	eachSnapshot(t, func(t *testing.T, m *mirror) {
		m.sync(replica.Options{Verify: true})
		m.Create()
		if run := m.sync(replica.Options{}); run.New != 1 || run.Loads != 0 {
			t.Errorf("the second run is %+v", run)
		}
	})
}

func TestAnotherServerOrTenantIsRefused(t *testing.T) {
	m := start(t)
	m.Create()
	m.sync(replica.Options{})
	for _, other := range []*apptest.Caller{m.Server.Caller("other"), apptest.Start(t)} {
		m.sdk = other.SDK
		if _, err := m.try(t.Context(), replica.Options{Follow: true}); !errors.Is(err, replica.ErrOtherSource) || m.count("orders") != 1 {
			t.Errorf("syncing %s at %s: %v", other.Tenant, other.URL, err)
		}
	}
}

func TestPassingFaultsAreWaitedOutAsTold(t *testing.T) {
	m := start(t)
	m.sync(replica.Options{})
	m.Seed(1100)
	var calls atomic.Int32
	m.through(func(r *http.Request) (*http.Response, error) {
		if r.URL.Path != "/v1/changes" {
			return passOn(r)
		}
		switch calls.Add(1) {
		case 2:
			response, err := refuse(contract.CodeRateLimited)
			response.Header.Set("Retry-After", "1")
			return response, err
		case 3:
			return refuse(contract.CodeUnavailable)
		}
		return passOn(r)
	})
	var delays []time.Duration
	run := m.sync(replica.Options{Progress: func(p replica.Progress) {
		if p.Retry != nil {
			delays = append(delays, p.Retry.Delay)
		}
	}})
	if run.Retries != 2 || run.New != 1100 || delays[0] < time.Second {
		t.Errorf("waited %v in %+v", delays, run)
	}
}

func TestARefusedRequestStopsTheRunAndKeepsWhatLanded(t *testing.T) {
	for _, code := range []contract.Code{contract.CodeUnauthenticated, contract.CodeInvalidParameter} {
		t.Run(string(code), func(t *testing.T) {
			m := start(t)
			m.sync(replica.Options{})
			m.Seed(1100)
			var calls atomic.Int32
			m.through(func(r *http.Request) (*http.Response, error) {
				if r.URL.Path == "/v1/changes" && calls.Add(1) > 1 {
					return refuse(code)
				}
				return passOn(r)
			})
			run, err := m.try(t.Context(), replica.Options{Follow: true})
			if !contract.HasCode(err, code) || run.Stopped != replica.StopFailed ||
				!strings.Contains(run.Error, string(code)) || run.Retries != 0 {
				t.Fatalf("%v in %+v", err, run)
			}
			wantCounts(t, m.through(passOn).sync(replica.Options{}), replica.Counts{New: 100})
		})
	}
}

func TestAFeedThatGetsNowhereFailsTheRun(t *testing.T) {
	m := start(t)
	m.sync(replica.Options{})
	m.Create()
	cursors := []string{m.Head().FeedCursor}
	m.Create()
	cursors = append(cursors, m.Head().FeedCursor)
	for name, edit := range map[string]func(*http.Request, *contract.Page[contract.Event]){
		"the cursor stays": func(r *http.Request, page *contract.Page[contract.Event]) {
			page.Items, page.Page.HasMore, page.Page.NextCursor = nil, true, new(r.URL.Query().Get("cursor"))
		},
		"the cursors go round": func(_ *http.Request, page *contract.Page[contract.Event]) {
			slices.Reverse(cursors)
			page.Items, page.Page.HasMore, page.Page.NextCursor = nil, true, new(cursors[0])
		},
		"the feed ends early": func(_ *http.Request, page *contract.Page[contract.Event]) { page.Items = nil },
	} {
		run, err := m.through(editingFeed(edit)).try(t.Context(), replica.Options{Follow: true})
		if !errors.Is(err, replica.ErrStalled) || run.Stopped != replica.StopStalled {
			t.Errorf("%s: %v in %+v", name, err, run)
		}
	}
}

func TestOldEventsThatArriveAgainAreIgnored(t *testing.T) {
	m := start(t)
	ids := m.Seed(3)
	old, err := m.SDK.ListChanges(t.Context(), client.FeedQuery{})
	apptest.Must(t, err)
	m.delete(ids[0])
	m.sync(replica.Options{})
	m.note(ids[1], "newer")
	m.delete(ids[2])
	m.through(editingFeed(func(_ *http.Request, page *contract.Page[contract.Event]) {
		page.Items = append(page.Items, old.Events...)
	}))
	wantCounts(t, m.sync(replica.Options{}), replica.Counts{Updated: 1, Deleted: 1, Unchanged: 3})
}

func TestALostEventIsNeverCommittedOver(t *testing.T) {
	m := start(t)
	m.sync(replica.Options{})
	m.Seed(3)
	m.through(editingFeed(func(_ *http.Request, page *contract.Page[contract.Event]) {
		page.Items = slices.DeleteFunc(page.Items, func(event contract.Event) bool { return event.Sequence == 2 })
	}))
	_, err := m.try(t.Context(), replica.Options{Progress: func(p replica.Progress) {
		if p.Run.Count == 2 {
			t.Errorf("committed without the event: %+v", p.Run)
		}
	}})
	if held := m.count("orders"); !errors.Is(err, replica.ErrDiverged) || held != 0 {
		t.Fatalf("ended with %d orders and %v", held, err)
	}
	m.through(passOn).sync(replica.Options{})
}

func TestAFollowerOutlastsAnOutageAndAResetAndStopsCleanly(t *testing.T) {
	m := start(t)
	ids := m.Seed(5)
	servers := []*apptest.Server{m.Serve("all"), m.Server}
	var current atomic.Int32
	m.through(func(r *http.Request) (*http.Response, error) {
		if "http://"+r.URL.Host == m.URL {
			r = r.Clone(r.Context())
			r.URL.Host = strings.TrimPrefix(servers[current.Load()].URL, "http://")
		}
		return passOn(r)
	})
	m.sdk = m.sdk.With(client.WithRetryPolicy(client.RetryPolicy{})) // the client gives up at once
	var retries atomic.Int64
	stop := m.follow(func(p replica.Progress) { retries.Store(p.Run.Retries) })
	m.awaitEqual()
	teststack.Eventually(t, "the follower to save its run", func() bool { return m.count("orderfeed_runs WHERE record ->> 'new' = 5") == 1 })
	m.note(ids[0], "live")
	m.awaitEqual()

	servers[0].Stop()
	m.delete(ids[1])
	teststack.Eventually(t, "two retries", func() bool { return retries.Load() >= 2 })
	current.Store(1)
	m.awaitEqual()

	m.resetFeed()
	m.delete(ids[2])
	m.awaitEqual()
	if run, err := stop(); err != nil || run.Stopped != replica.StopInterrupted || run.Loads != 2 || run.State != m.Head().State {
		t.Fatalf("%v in %+v", err, run)
	}
}

func TestAnInterruptedRunSaysSoAndTheNextGoesOn(t *testing.T) {
	m := start(t).withoutExports()
	m.Seed(2100)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	run, err := m.try(ctx, replica.Options{Progress: func(p replica.Progress) {
		if p.Run.Pages == 1 {
			cancel()
		}
	}})
	if !errors.Is(err, context.Canceled) || run.Stopped != replica.StopInterrupted || m.count("orders") != 0 {
		t.Fatalf("%v in %+v", err, run)
	}
	if run := m.sync(replica.Options{}); run.Read != 1100 || run.Expected != 1100 || run.New != 2100 {
		t.Errorf("the next run is %+v", run)
	}
}
