package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// RetryPolicy says how temporary faults are retried: lost or silent connections, 408, 429, 5xx, and a key still in use.
type RetryPolicy struct {
	// Patience is how long a call may go on failing before its error is returned. Zero turns retries off. On streams
	// and downloads, the time starts again after any progress.
	Patience time.Duration
	// Overload is how long a call may go on being answered 429, if that is longer than Patience. A server that says
	// when to come back is working, so it is worth a longer wait than one that is down.
	Overload time.Duration
	// The jittered wait doubles from MinDelay to MaxDelay, and is added to any Retry-After. Zero takes the default.
	MinDelay, MaxDelay time.Duration
	// Silence is how long a connection may send nothing before it counts as lost. Zero takes the default.
	Silence time.Duration
}

// DefaultRetryPolicy rides out a restart or a database election. Its Silence spans several heartbeats of a stream.
var DefaultRetryPolicy = RetryPolicy{
	Patience: time.Minute,
	Overload: 15 * time.Minute,
	MinDelay: 100 * time.Millisecond,
	MaxDelay: 3 * time.Second,
	Silence:  45 * time.Second,
}

func (p RetryPolicy) withDefaults() RetryPolicy {
	p.MinDelay = cmp.Or(p.MinDelay, DefaultRetryPolicy.MinDelay)
	p.MaxDelay = cmp.Or(p.MaxDelay, DefaultRetryPolicy.MaxDelay)
	p.Silence = cmp.Or(p.Silence, DefaultRetryPolicy.Silence)
	return p
}

// Retry tells an observer of a failed attempt, counted from 1, and of the wait before the next.
type Retry struct {
	Attempt int
	Delay   time.Duration
	Err     error
}

const (
	// maxInternalAttempts is low because INTERNAL is more often a bug than an outage.
	maxInternalAttempts = 3
	// maxRetryAfter is the longest wait worth blocking a caller for, unless Patience is longer still.
	maxRetryAfter = 10 * time.Minute
)

// connectionError marks a failure of the network, as opposed to one of the caller's disk or of decoding.
type connectionError struct{ error }

func (e connectionError) Unwrap() error { return e.error }

// IsTemporary reports whether err is a temporary fault: one that was retried for as long as the policy allows.
func IsTemporary(err error) bool {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal.Status >= http.StatusInternalServerError || refusal.Status == http.StatusTooManyRequests ||
			refusal.Status == http.StatusRequestTimeout || refusal.Code == contract.CodeIdempotencyKeyInUse
	}
	return errors.As(err, new(connectionError))
}

// retryAfter is the wait that the server asked for with err, or 0.
func retryAfter(err error) time.Duration {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal.RetryAfter
	}
	return 0
}

// failures are the attempts that have failed in a row.
type failures struct {
	count, internal int
	// first is the time of the first failure. outage is that of the first one since the last 429.
	first, outage time.Time
}

// add counts a failure, and reports whether the policy allows another attempt.
func (f *failures) add(err error, policy RetryPolicy) (again bool) {
	now := time.Now()
	f.count++
	f.first = cmp.Or(f.first, now)
	if refusal, ok := errors.AsType[*Error](err); ok && refusal.Status == http.StatusTooManyRequests {
		f.outage = time.Time{}
		return now.Sub(f.first) < max(policy.Overload, policy.Patience)
	}
	if contract.HasCode(err, contract.CodeInternal) {
		f.internal++
	}
	f.outage = cmp.Or(f.outage, now)
	return f.internal < maxInternalAttempts && now.Sub(f.outage) < policy.Patience
}

// retry repeats attempt until it succeeds or fails for good. An attempt calls progressed when it has received
// something, so that earlier failures no longer count.
func (c *Client) retry(ctx context.Context, attempt func(progressed func()) error) error {
	delays := backoff.ExponentialBackOff{
		InitialInterval: c.policy.MinDelay, MaxInterval: c.policy.MaxDelay, Multiplier: 2, RandomizationFactor: 0.5,
	}
	var failed failures
	for {
		err := attempt(func() { failed = failures{} })
		if err != nil && ctx.Err() != nil {
			return ctx.Err()
		}
		if !IsTemporary(err) || c.policy.Patience <= 0 || retryAfter(err) > max(maxRetryAfter, c.policy.Patience) {
			return err
		}
		if failed.count == 0 {
			delays.Reset()
		}
		again := failed.add(err, c.policy)
		if !again {
			return fmt.Errorf("gave up after %d attempts: %w", failed.count, err)
		}
		delay := retryAfter(err) + delays.NextBackOff()
		c.onRetry(Retry{Attempt: failed.count, Delay: delay, Err: err})
		if err := sleep(ctx, delay); err != nil {
			return err
		}
	}
}

func sleep(ctx context.Context, delay time.Duration) error {
	select {
	case <-time.After(delay):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
