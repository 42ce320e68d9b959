// Package sender makes one attempt at a webhook: it signs, posts through the address guard and follows no redirect.
// A receiver can make it neither wait past the timeout nor read much, and its errors reveal nothing of the network.
package sender

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"syscall"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/orderfeed/orderfeed/internal/webhook/addressguard"
	"github.com/orderfeed/orderfeed/internal/webhook/secreturl"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

const (
	// maxResponseBytes bounds a response's headers, and its body.
	maxResponseBytes = 64 << 10
	// bodyTimeout is short, because only the status counts. The body is read for the log and to keep the connection.
	bodyTimeout = 250 * time.Millisecond
	// keptBytes is how much of a response's body its tenant can see.
	keptBytes   = 512
	idleTimeout = 30 * time.Second
	maxIdle     = 1024
)

// Sender posts webhooks.
type Sender struct {
	transport *addressguard.Transport
	timeout   time.Duration
}

// New makes a Sender that waits for each answer no longer than timeout.
func New(guard *addressguard.Guard, timeout time.Duration) *Sender {
	// HTTP/1.1 gives each request a connection of its own, so that none can stall another.
	var protocols http.Protocols
	protocols.SetHTTP1(true)
	return &Sender{timeout: timeout, transport: guard.Transport(net.Dialer{Timeout: timeout}, &http.Transport{
		Protocols: &protocols, TLSHandshakeTimeout: timeout, MaxResponseHeaderBytes: maxResponseBytes, DisableCompression: true,
		MaxIdleConns: maxIdle, MaxIdleConnsPerHost: maxIdle / 4, IdleConnTimeout: idleTimeout,
	})}
}

// Close closes the connections that are kept alive.
func (s *Sender) Close() { s.transport.CloseIdleConnections() }

// Message is a webhook to send.
type Message struct {
	ID, URL string
	Body    []byte
	// Keys each add a signature.
	Keys [][]byte
}

// Answer is what came of an attempt.
type Answer struct {
	// Status is 0 if there was no response.
	Status int
	// Failure is empty if the receiver took the webhook. A tenant may see it.
	Failure           string
	TimedOut, Refused bool
	RetryAfter        time.Duration
	// Response is the start of the response's body, as valid text and without the secrets of the URL.
	Response string
	Took     time.Duration
}

// Send makes one attempt.
func (s *Sender) Send(ctx context.Context, message Message) Answer {
	started := time.Now()
	answer := s.post(ctx, message)
	answer.Took = time.Since(started)
	attemptsMade.WithLabelValues(outcomeLabel(answer)).Inc()
	attemptSeconds.Observe(answer.Took.Seconds())
	return answer
}

func (s *Sender) post(ctx context.Context, message Message) Answer {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	deadline := time.AfterFunc(s.timeout, func() { cancel(context.DeadlineExceeded) })
	defer deadline.Stop()

	request, err := newRequest(ctx, message)
	if err != nil {
		return Answer{Failure: "not sent: the URL is not valid"}
	}
	response, err := s.transport.RoundTrip(request)
	if err != nil {
		return s.explain(errors.Join(context.Cause(ctx), err))
	}
	defer response.Body.Close()
	answer := Answer{Status: response.StatusCode}
	if response.Body != http.NoBody {
		deadline.Reset(bodyTimeout)
		answer.Response = readStart(response.Body, request.URL)
	}
	if response.StatusCode/100 != 2 {
		answer.Failure = fmt.Sprintf("the receiver answered %d", response.StatusCode)
		answer.RetryAfter = contract.RetryAfter(response.Header)
	}
	if response.StatusCode/100 == 3 {
		answer.Failure += "; redirects are not followed"
	}
	return answer
}

// readStart reads a response's body, and returns its start.
func readStart(body io.Reader, target *url.URL) string {
	// A secret that begins in the kept part must be read whole to be found.
	start, _ := io.ReadAll(io.LimitReader(body, keptBytes+addressguard.MaxURLLength))
	_, _ = io.CopyN(io.Discard, body, int64(maxResponseBytes-len(start)))
	text := secreturl.HideIn(string(start), target)
	return strings.Clone(strings.TrimSpace(strings.ToValidUTF8(text[:min(len(text), keptBytes)], "\ufffd")))
}

func newRequest(ctx context.Context, message Message) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, message.URL, bytes.NewReader(message.Body))
	if err != nil {
		return nil, err
	}
	now, signatures := time.Now(), make([]string, len(message.Keys))
	for i, key := range message.Keys {
		signer, err := standardwebhooks.NewWebhookRaw(key)
		if err != nil {
			return nil, err
		}
		signatures[i], err = signer.Sign(message.ID, now, message.Body)
		if err != nil {
			return nil, err
		}
	}
	request.Header = http.Header{
		"Content-Type":      {"application/json"},
		"User-Agent":        {"Orderfeed-Webhooks/1"},
		"Webhook-Id":        {message.ID},
		"Webhook-Timestamp": {strconv.FormatInt(now.Unix(), 10)},
		"Webhook-Signature": {strings.Join(signatures, " ")},
		// This is not sent. It lets net/http repeat the request if a kept connection turns out to be closed.
		"Idempotency-Key": nil,
	}
	if user := request.URL.User; user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	return request, nil
}

// explain never repeats an error's own text, which names local and resolved addresses.
func (s *Sender) explain(err error) Answer {
	if refusal, ok := errors.AsType[addressguard.Refusal](err); ok {
		return Answer{Failure: "not sent: the URL " + refusal.Error(), Refused: true}
	}
	if cause, ok := errors.AsType[net.Error](err); ok && cause.Timeout() {
		return Answer{Failure: fmt.Sprintf("timed out: no answer within %s", s.timeout), TimedOut: true}
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return Answer{Failure: "the host name could not be resolved"}
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return Answer{Failure: "the TLS certificate is expired, not trusted or for another name"}
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return Answer{Failure: "the receiver does not speak TLS"}
	}
	if errors.Is(err, syscall.ECONNREFUSED) {
		return Answer{Failure: "the connection was refused"}
	}
	return Answer{Failure: "the connection failed before a valid HTTP response"}
}
