package objectstore

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
)

const (
	// renewalPause spaces early renewals, because the source may have nothing that lasts longer.
	renewalPause = time.Minute
	// renewalTimeout bounds how long a silent source delays a request for links.
	renewalTimeout = 5 * time.Second
)

// linkCredentials supplies the credentials that sign links. A link ends with its credentials, so they are renewed as
// soon as they would not last for a whole link. The SDK's cache renews them only at their end.
type linkCredentials struct {
	// source is used by nothing else, so emptying it does not affect uploads.
	source *aws.CredentialsCache

	mu        sync.Mutex
	held      aws.Credentials
	renewedAt time.Time
}

// lastingUntil returns credentials that work now and, if the source has such, until the given time.
func (c *linkCredentials) lastingUntil(ctx context.Context, until time.Time) (aws.Credentials, error) {
	held, renew := c.current(until)
	if !renew {
		return held, nil
	}
	ctx, cancel := context.WithTimeout(ctx, renewalTimeout)
	defer cancel()
	c.source.Invalidate()
	fresh, err := c.source.Retrieve(ctx)
	switch {
	case err == nil && canSign(fresh):
		c.mu.Lock()
		defer c.mu.Unlock()
		c.held = fresh
		return fresh, nil
	case canSign(held):
		return held, nil
	case err != nil:
		return aws.Credentials{}, fmt.Errorf("get AWS credentials: %w", err)
	}
	return aws.Credentials{}, errors.New("the AWS credentials have expired, and their source has no newer ones")
}

// current returns the held credentials, and whether this caller should renew them.
func (c *linkCredentials) current(until time.Time) (held aws.Credentials, renew bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if canSign(c.held) && (lasts(c.held, until) || time.Since(c.renewedAt) < renewalPause) {
		return c.held, false
	}
	c.renewedAt = time.Now()
	return c.held, true
}

func lasts(c aws.Credentials, until time.Time) bool { return !c.CanExpire || !c.Expires.Before(until) }

// canSign asks for two seconds, so that a whole one is left after rounding.
func canSign(c aws.Credentials) bool { return c.HasKeys() && lasts(c, time.Now().Add(2*time.Second)) }
