// Package client is Orderfeed's Go SDK: typed calls, lazy iterators over lists, the feed and exports, checked
// downloads, and a receiver of webhooks.
//
// Temporary faults are retried. Every attempt at a write carries the same idempotency key, so a call takes effect at
// most once. An iterator ends at its first error. No byte of an export is handed over before its hash is checked.
package client

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// Client calls one server as one tenant. It is safe for concurrent use.
type Client struct {
	baseURL       string
	authorization string
	api           *http.Client // follows no redirect, so that the key goes to baseURL alone
	links         *http.Client
	policy        RetryPolicy
	onRetry       func(Retry)
	reached       *atomic.Bool // a connection has been made, so the address is right
}

// Option configures a Client.
type Option func(*Client)

// WithHTTPClient sends every request through httpClient. Leave its Timeout unset, as it would cut streams short.
func WithHTTPClient(httpClient *http.Client) Option {
	return func(c *Client) { c.links = httpClient }
}

// WithRetryPolicy replaces DefaultRetryPolicy.
func WithRetryPolicy(policy RetryPolicy) Option {
	return func(c *Client) { c.policy = policy.withDefaults() }
}

// WithRetryObserver adds observe to what is called before each wait for a retry, possibly from several goroutines at once.
func WithRetryObserver(observe func(Retry)) Option {
	return func(c *Client) {
		earlier := c.onRetry
		c.onRetry = func(retry Retry) {
			earlier(retry)
			observe(retry)
		}
	}
}

// New makes a client of the server at baseURL, such as "https://orders.example.com". It sends no request.
func New(baseURL, apiKey string, opts ...Option) (*Client, error) {
	baseURL, apiKey = strings.TrimRight(strings.TrimSpace(baseURL), "/"), strings.TrimSpace(apiKey)
	base, err := url.Parse(baseURL)
	isHTTP := err == nil && (base.Scheme == "http" || base.Scheme == "https")
	if !isHTTP || base.Host == "" || strings.ContainsAny(baseURL, "?#") {
		return nil, fmt.Errorf("the server's URL must look like https://HOST[:PORT], not %q", baseURL)
	}
	if apiKey == "" || strings.ContainsFunc(apiKey, unicode.IsControl) {
		return nil, errors.New("the API key is empty or holds a control character")
	}
	c := &Client{
		baseURL:       baseURL,
		authorization: "Bearer " + apiKey,
		links:         &http.Client{Transport: defaultTransport(base.Hostname())},
		policy:        DefaultRetryPolicy,
		onRetry:       func(Retry) {},
		reached:       new(atomic.Bool),
	}
	return c.With(opts...), nil
}

// With returns a client that has further options and shares this one's connections.
func (c *Client) With(opts ...Option) *Client {
	derived := *c
	for _, opt := range opts {
		opt(&derived)
	}
	api := *derived.links
	api.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	derived.api = &api
	return &derived
}

func defaultTransport(host string) *http.Transport {
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		TLSHandshakeTimeout: 10 * time.Second,
		ForceAttemptHTTP2:   true,
		// Requests share an HTTP/2 connection. Without pings, every retry would use the one that went silent.
		HTTP2:               &http.HTTP2Config{SendPingTimeout: 15 * time.Second, PingTimeout: 15 * time.Second},
		MaxIdleConnsPerHost: 256, // with the standard 2, parallel callers would redial for nearly every call
		IdleConnTimeout:     50 * time.Second,
		ReadBufferSize:      64 << 10,
		// On loopback, gzip costs more time than it saves.
		DisableCompression: host == "localhost" || net.ParseIP(host).IsLoopback(),
	}
}

// BaseURL is the server's URL, without a trailing slash.
func (c *Client) BaseURL() string { return c.baseURL }

// Me tells the server's id and the key's tenant and scopes.
func (c *Client) Me(ctx context.Context) (contract.Me, error) {
	return get[contract.Me](ctx, c, "/v1/me", nil)
}
