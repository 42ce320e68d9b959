package background

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"
	"unicode"
)

const (
	// StallLimit is how long a step may run without a call of Progress, Alive or Failure. Its context is then cancelled.
	// It is far longer than the deadline of any call to a store.
	StallLimit = 3 * time.Minute
	// stuckLimit is when a step that has ignored that cancellation counts as stuck.
	stuckLimit = StallLimit + time.Minute
	// checkPeriod is how often a running step is looked at.
	checkPeriod = 10 * time.Second

	// A failing job is logged when its error changes, but only once in minLogPause. The same error is logged again
	// after repeatLogPause.
	minLogPause    = 5 * time.Second
	repeatLogPause = 5 * time.Minute
	// standbyReset is how long after its last failure a job on standby stops counting as failing. Instances that all
	// fail at one job hand it around, and must not look well in between.
	standbyReset = time.Minute
)

var (
	// ErrStandby is what a step returns when another instance has the work. It is neither a success nor a failure.
	ErrStandby = errors.New("another instance does this job")

	errStalled = fmt.Errorf("the job made no progress for %s", StallLimit)
)

// Progress tells that the job of ctx has done a piece of its work. A step that can run for longer than StallLimit must
// call it, or Alive. It counts as a success, and does nothing outside a Loop.
func Progress(ctx context.Context) {
	for j := jobOf(ctx); j != nil; j = j.parent {
		j.succeed()
	}
}

// Alive tells that the job of ctx has not stalled, while it is not yet known whether its work succeeds. It does nothing
// outside a Loop.
func Alive(ctx context.Context) {
	if j := jobOf(ctx); j != nil {
		j.mu.Lock()
		defer j.mu.Unlock()
		j.quiet = 0
	}
}

// Failure logs and counts an error that the job of ctx deals with itself, for example by trying again. It also shows
// that the job has not stalled. It does nothing outside a Loop.
func Failure(ctx context.Context, err error) {
	if j := jobOf(ctx); j != nil {
		j.fail(err)
	}
}

type jobKey struct{}

func jobOf(ctx context.Context) *job {
	j, _ := ctx.Value(jobKey{}).(*job)
	return j
}

// job is the state of one running Loop.
type job struct {
	name    string
	log     *slog.Logger
	metrics jobMetrics
	// parent is the job in whose step this Loop runs, if any.
	parent *job

	mu sync.Mutex
	// cancelStep is nil between steps.
	cancelStep context.CancelCauseFunc
	// quiet is how long the running step has reported nothing. It is counted in checks, so a frozen process adds little.
	quiet time.Duration
	// children counts the Loops that run inside the step. They are checked in its place.
	children int
	// failedAt is zero unless the last outcome was a failure.
	failedAt time.Time
	// loggedError is empty unless the last log line told of a failure.
	loggedError string
	loggedAt    time.Time
}

// run runs one step and records its outcome.
func (j *job) run(ctx context.Context, step func(context.Context) error) {
	stepCtx, cancel := context.WithCancelCause(context.WithValue(ctx, jobKey{}, j))
	defer cancel(nil)
	j.setStep(cancel)
	err := func() (err error) {
		defer Recover(&err)
		return step(stepCtx)
	}()
	j.setStep(nil)
	switch {
	case stepCtx.Err() != nil:
		// The Loop is ending, or check has recorded the stall.
	case err == nil:
		Progress(stepCtx)
	case errors.Is(err, ErrStandby):
		j.standBy()
	default:
		j.fail(err)
	}
}

func (j *job) setStep(cancel context.CancelCauseFunc) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.cancelStep, j.quiet = cancel, 0
}

func (j *job) addChildren(count int) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.children += count
}

// check cancels a step that has stalled. It is called once in each checkPeriod.
func (j *job) check() {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.cancelStep == nil || j.children > 0 {
		return
	}
	j.quiet += checkPeriod
	if j.quiet == StallLimit {
		j.cancelStep(errStalled)
	}
	if j.quiet >= StallLimit {
		j.recordFailure(errStalled)
	}
}

func (j *job) succeed() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.quiet, j.failedAt = 0, time.Time{}
	j.metrics.lastSuccess().SetToCurrentTime()
	if j.loggedError != "" {
		j.loggedError = ""
		j.log.Info("background job recovered", "job", j.name)
	}
}

func (j *job) standBy() {
	j.mu.Lock()
	defer j.mu.Unlock()
	if time.Since(j.failedAt) > standbyReset {
		j.failedAt, j.loggedError = time.Time{}, ""
	}
}

func (j *job) fail(err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.quiet = 0
	j.recordFailure(err)
}

// recordFailure needs j.mu.
func (j *job) recordFailure(err error) {
	j.failedAt = time.Now()
	j.metrics.failures.Inc()
	text, pause := errorKind(err), minLogPause
	if text == j.loggedError {
		pause = repeatLogPause
	}
	if time.Since(j.loggedAt) >= pause {
		j.loggedError, j.loggedAt = text, time.Now()
		j.log.Warn("background job failed and will be retried", "job", j.name, "error", err)
	}
}

// errorKind is an error's first line without numbers, as ports and durations differ at each try of one outage.
func errorKind(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return "error: " + strings.Join(strings.FieldsFunc(line, unicode.IsDigit), "")
}

func (j *job) state() (failing, stuck bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return !j.failedAt.IsZero(), j.quiet >= stuckLimit
}
