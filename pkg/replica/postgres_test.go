package replica_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/replica"
	"github.com/orderfeed/orderfeed/pkg/replica/postgres"
)

func syncPostgres(ctx context.Context, sdk *client.Client, url string, options replica.Options) (replica.Run, error) {
	target, err := postgres.Open(ctx, url)
	if err != nil {
		return replica.Run{}, err
	}
	defer target.Close()
	return replica.Sync(ctx, sdk, target, options)
}

// countInPostgres is -1 if the server does not answer.
func countInPostgres(ctx context.Context, url, from string) (count int64) {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return -1
	}
	defer conn.Close(ctx)
	if conn.QueryRow(ctx, "SELECT count(*) FROM "+from).Scan(&count) != nil {
		return -1
	}
	return count
}

func (m *mirror) wantVerifiedInPostgres(url string) replica.Run {
	m.t.Helper()
	run, err := syncPostgres(m.t.Context(), m.sdk, url, replica.Options{Verify: true})
	if err != nil || !run.Verified || run.Repaired != 0 || *run.ContentDigest != m.Head().ContentDigest {
		m.t.Fatalf("%v in %+v", err, run)
	}
	return run
}

func TestAParallelLoadResumesAndKeepsToItsTenant(t *testing.T) {
	m := start(t)
	m.Seed(900)
	url := teststack.PostgresURL(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := syncPostgres(ctx, m.sdk, url, replica.Options{Progress: func(p replica.Progress) {
		if p.Run.Pages == 2 {
			cancel()
		}
	}})
	staged := countInPostgres(t.Context(), url, "orderfeed_staging")
	if !errors.Is(err, context.Canceled) || staged < 1 || countInPostgres(t.Context(), url, "orders") != 0 {
		t.Fatalf("%v with %d staged", err, staged)
	}
	if run := m.wantVerifiedInPostgres(url); run.Read != 900-staged || run.New != 900 || len(run.Notes) != 0 {
		t.Errorf("after %d came %+v", staged, run)
	}
	_, err = syncPostgres(t.Context(), m.Server.Caller("other").SDK, url, replica.Options{})
	if !errors.Is(err, replica.ErrOtherSource) {
		t.Errorf("another tenant got %v", err)
	}
	// A run that never caught up must not make the replica look fresh.
	const fresh = "orderfeed_runs WHERE (record ->> 'currentAt')::timestamptz > now() - interval '1 hour'"
	if runs := countInPostgres(t.Context(), url, fresh); runs != 1 {
		t.Errorf("%d of the three runs claim to have caught up", runs)
	}
}

func TestAFollowerSurvivesRestartsOfPostgreSQL(t *testing.T) {
	m := start(t)
	ids := m.Seed(500)
	server := teststack.OwnPostgres(t)
	url := server.URL("postgres")
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var retries atomic.Int64
	crashed := false
	ended := make(chan error, 1)
	go func() {
		_, err := syncPostgres(ctx, m.sdk, url, replica.Options{Follow: true, Progress: func(p replica.Progress) {
			retries.Store(p.Run.Retries)
			if p.Run.Pages == 1 && !crashed {
				crashed = true
				server.Kill()
			}
		}})
		ended <- err
	}()
	startAfterRetry := func(before, wantOrders int64) {
		teststack.Eventually(t, "the follower to wait", func() bool { return retries.Load() > before || len(ended) > 0 })
		apptest.Must(t, server.Start(t.Context()))
		teststack.Eventually(t, "the orders", func() bool { return countInPostgres(ctx, url, "orders") == wantOrders || len(ended) > 0 })
	}
	startAfterRetry(0, 500)

	before := retries.Load()
	apptest.Must(t, server.Stop())
	m.delete(ids[0])
	startAfterRetry(before, 499)
	stop()
	apptest.Must(t, <-ended)
	if run := m.wantVerifiedInPostgres(url); run.Read != 0 {
		t.Errorf("the follower left work for %+v", run)
	}
}

// forgetful reports its first commit of changes as lost, though it happened.
type forgetful struct {
	replica.Target
	lied bool
}

func (f *forgetful) Update(ctx context.Context, change func(replica.Tx) (replica.Checkpoint, error)) error {
	if err := f.Target.Update(ctx, change); err != nil || f.lied {
		return err
	}
	f.lied = true
	return replica.ErrUnavailable
}

func TestAFollowerGoesOnFromACommitThatItNeverHeardOf(t *testing.T) {
	m := start(t)
	url := teststack.PostgresURL(t)
	m.wantVerifiedInPostgres(url)
	m.Create()
	target, err := postgres.Open(t.Context(), url)
	apptest.Must(t, err)
	defer target.Close()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	run, err := replica.Sync(ctx, m.sdk, &forgetful{Target: target}, replica.Options{Follow: true, Progress: func(p replica.Progress) {
		if p.Phase == replica.PhaseFollowing {
			stop()
		}
	}})
	if err != nil || run.Retries == 0 || run.Loads != 0 || run.State != m.Head().State {
		t.Errorf("%v in %+v", err, run)
	}
}
