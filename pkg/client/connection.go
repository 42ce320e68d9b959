package client

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"
)

// send makes one attempt. A status other than 2xx is an *Error. The server may take grace longer than the policy's
// Silence to begin its answer.
func (c *Client) send(via *http.Client, req *http.Request, grace time.Duration) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(req.Context())
	watchdog := time.AfterFunc(c.policy.Silence+grace, func() {
		// The other open connections are probably dead too, and each would cost a retry the same wait.
		via.CloseIdleConnections()
		cancel(fmt.Errorf("the connection was silent for %s", c.policy.Silence))
	})
	resp, err := via.Do(req.WithContext(ctx))
	watchdog.Stop()
	if err != nil {
		cancel(nil)
		return nil, c.classify(req.URL, err)
	}
	c.reached.Store(true)
	resp.Body = &watchedBody{resp.Body, watchdog, c.policy.Silence, cancel}
	if resp.StatusCode/100 != 2 {
		defer func() { _ = resp.Body.Close() }()
		return nil, responseError(resp)
	}
	return resp, nil
}

// classify tells a wrong address or certificate, which waiting cannot fix, from a lost connection.
func (c *Client) classify(target *url.URL, err error) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err // a presigned URL is a credential, and must stay out of logs
	}
	err = fmt.Errorf("cannot reach %s://%s: %w", target.Scheme, target.Host, err)
	if failed, ok := errors.AsType[*net.OpError](err); !ok || failed.Op != "dial" {
		c.reached.Store(true)
	} else if !c.reached.Load() {
		return fmt.Errorf("%w (is the server running, and is its URL right?)", err)
	}
	if errors.As(err, new(*tls.CertificateVerificationError)) || errors.Is(err, http.ErrSchemeMismatch) {
		return err
	}
	return connectionError{err}
}

// watchedBody fails a Read that waits too long. Time between reads does not count, so a slow consumer is never
// mistaken for a silent server.
type watchedBody struct {
	body     io.ReadCloser
	watchdog *time.Timer
	silence  time.Duration
	cancel   context.CancelCauseFunc
}

func (b *watchedBody) Read(p []byte) (int, error) {
	b.watchdog.Reset(b.silence)
	n, err := b.body.Read(p)
	b.watchdog.Stop()
	if err != nil && !errors.Is(err, io.EOF) {
		err = connectionError{fmt.Errorf("reading the answer: %w", err)}
	}
	return n, err
}

func (b *watchedBody) Close() error {
	defer b.cancel(nil)
	return b.body.Close()
}
