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

// RetryPolicy says how passing faults are met: lost or silent connections, 408, 429, 5xx, and a key still in use.
type RetryPolicy struct {
	// Patience is how long a call may go on failing before its error is returned. Zero turns retries off. On streams
	// and downloads, any progress renews it.
	Patience time.Duration
	// The jittered wait doubles from MinDelay to MaxDelay, and is added to any Retry-After. Zero takes the default.
	MinDelay, MaxDelay time.Duration
	// Silence is how long a connection may send nothing before it counts as lost. Zero takes the default.
	Silence time.Duration
}

// DefaultRetryPolicy rides out a restart or a database election. Its Silence spans several heartbeats of a stream.
var DefaultRetryPolicy = RetryPolicy{
	Patience: time.Minute,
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

// IsTemporary reports whether err is a passing fault: one that was retried until the policy's patience ran out.
func IsTemporary(err error) bool {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal.Status >= http.StatusInternalServerError || refusal.Status == http.StatusTooManyRequests ||
			refusal.Status == http.StatusRequestTimeout || refusal.Code == contract.CodeIdempotencyKeyInUse
	}
	return errors.As(err, new(connectionError))
}

// retry repeats attempt until it succeeds or fails for good. An attempt calls progressed when it has got somewhere,
// which renews the patience.
func (c *Client) retry(ctx context.Context, attempt func(progressed func()) error) error {
	delays := backoff.ExponentialBackOff{
		InitialInterval: c.policy.MinDelay, MaxInterval: c.policy.MaxDelay, Multiplier: 2, RandomizationFactor: 0.5,
	}
	var failures, internal int
	var failingSince time.Time
	for {
		err := attempt(func() { failures, internal = 0, 0 })
		if err != nil && ctx.Err() != nil {
			return ctx.Err()
		}
		if !IsTemporary(err) || c.policy.Patience <= 0 {
			return err
		}
		if failures++; failures == 1 {
			failingSince = time.Now()
			delays.Reset()
		}
		if contract.HasCode(err, contract.CodeInternal) {
			internal++
		}
		delay := delays.NextBackOff()
		if refusal, ok := errors.AsType[*Error](err); ok {
			if refusal.RetryAfter > max(maxRetryAfter, c.policy.Patience) {
				return err
			}
			delay += refusal.RetryAfter
		}
		if internal == maxInternalAttempts || time.Since(failingSince) >= c.policy.Patience {
			return fmt.Errorf("gave up after %d attempts: %w", failures, err)
		}
		c.onRetry(Retry{Attempt: failures, Delay: delay, Err: err})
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
