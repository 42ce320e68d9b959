package background

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// testJob is a Loop with a pause of one second, named after its test.
type testJob struct {
	t   *testing.T
	mu  sync.Mutex
	log strings.Builder
}

func startJob(t *testing.T, step func(context.Context) error) *testJob {
	j := &testJob{t: t}
	failures.DeleteLabelValues(t.Name())
	lastSuccess.DeleteLabelValues(t.Name())
	go Loop(t.Context(), slog.New(slog.NewTextHandler(j, nil)), t.Name(), time.Second, nil, step)
	return j
}

func (j *testJob) Write(line []byte) (int, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.log.Write(line)
}

func (j *testJob) wantLogged(text string, times int) {
	j.t.Helper()
	j.mu.Lock()
	defer j.mu.Unlock()
	if strings.Count(j.log.String(), text) != times {
		j.t.Errorf("want %q %d times in:\n%s", text, times, &j.log)
	}
}

const absent = -1

func (j *testJob) wantMetric(name string, want float64) {
	j.t.Helper()
	families, err := prometheus.DefaultGatherer.Gather()
	if err != nil {
		j.t.Fatal(err)
	}
	got := float64(absent)
	for _, family := range families {
		for _, series := range family.GetMetric() {
			if family.GetName() == "orderfeed_job_"+name && series.GetLabel()[0].GetValue() == j.t.Name() {
				got = series.GetGauge().GetValue() + series.GetCounter().GetValue()
			}
		}
	}
	if got != want {
		j.t.Errorf("%s is %v; want %v", name, got, want)
	}
}

// pass lets time go by, and the jobs do what is due.
func pass(duration time.Duration) {
	time.Sleep(duration)
	synctest.Wait()
}

func TestAFailingJobIsCountedAndLoggedAgainNowAndThenAndWhenItsErrorChanges(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var phase, port atomic.Int64
		job := startJob(t, func(context.Context) error {
			switch phase.Load() {
			case 0:
				return fmt.Errorf("port %d refused", port.Add(1))
			case 1:
				panic("planted")
			}
			return nil
		})
		pass(time.Minute)
		job.wantLogged("refused", 1)
		job.wantMetric("failures_total", 61)
		job.wantMetric("failing", 1)
		job.wantMetric("last_success_timestamp_seconds", absent)
		pass(repeatLogPause)
		job.wantLogged("refused", 2)

		phase.Add(1)
		pass(time.Minute)
		job.wantLogged("planted", 1)

		phase.Add(1)
		pass(time.Minute)
		job.wantLogged("recovered", 1)
		job.wantMetric("failing", 0)
		job.wantMetric("last_success_timestamp_seconds", float64(time.Now().Unix()))
	})
}

func TestAStepThatStallsIsCancelledAndRunAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var runs atomic.Int64
		job := startJob(t, func(ctx context.Context) error {
			runs.Add(1)
			<-ctx.Done()
			return nil
		})
		pass(StallLimit + time.Minute)
		job.wantLogged("no progress", 1)
		job.wantMetric("failing", 1)
		if health := CheckHealth(); runs.Load() != 2 || len(health.Stuck) > 0 {
			t.Errorf("the step ran %d times, and the health is %v", runs.Load(), health)
		}
	})
}

func TestAStepThatIgnoresItsCancellationIsStuckUntilItReturns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		unblock := make(chan struct{})
		startJob(t, func(context.Context) error {
			<-unblock
			return nil
		})
		pass(stuckLimit)
		if stuck := CheckHealth().Stuck; !slices.Equal(stuck, []string{t.Name()}) {
			t.Errorf("the stuck jobs are %v", stuck)
		}
		close(unblock)
		pass(time.Minute)
		if health := CheckHealth(); len(health.Stuck)+len(health.Failing) > 0 {
			t.Errorf("the health is %v", health)
		}
	})
}

func TestWorkThatRunsForEverIsLeftAloneWhileItReports(t *testing.T) {
	for name, work := range map[string]func(ctx context.Context){
		"progress": func(ctx context.Context) {
			for Sleep(ctx, time.Minute) {
				Progress(ctx)
			}
		},
		"failures": func(ctx context.Context) {
			for Sleep(ctx, time.Minute) {
				Failure(ctx, errors.New("planted"))
			}
		},
		"a loop with a long pause": func(ctx context.Context) {
			Loop(ctx, slog.Default(), "inner", time.Hour, nil, func(context.Context) error { return nil })
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				job := startJob(t, func(ctx context.Context) error {
					work(ctx)
					return nil
				})
				pass(2 * time.Hour)
				job.wantLogged("no progress", 0)
				if name == "failures" {
					job.wantMetric("failures_total", 120)
				} else {
					job.wantMetric("last_success_timestamp_seconds", float64(time.Now().Unix()))
				}
			})
		})
	}
}

func TestAStepThatIsAliveIsLeftAloneButHasNotSucceeded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		job := startJob(t, func(ctx context.Context) error {
			Failure(ctx, errors.New("planted"))
			for Sleep(ctx, time.Minute) {
				Alive(ctx)
			}
			return nil
		})
		pass(time.Hour)
		job.wantMetric("failures_total", 1)
		job.wantMetric("failing", 1)
		job.wantMetric("last_success_timestamp_seconds", absent)
	})
}

func TestStandbyIsNoSuccessAndEndsAFailureOnlyAfterAWhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		next := errors.New("planted")
		job := startJob(t, func(context.Context) error {
			err := next
			next = ErrStandby
			return err
		})
		pass(standbyReset / 2)
		job.wantMetric("failing", 1)
		pass(standbyReset)
		job.wantMetric("failing", 0)
		job.wantMetric("failures_total", 1)
		job.wantMetric("last_success_timestamp_seconds", absent)
	})
}
