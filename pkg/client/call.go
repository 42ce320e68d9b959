package client

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// CallOption adjusts one write.
type CallOption func(*call)

// IdempotencyKey replaces the call's random key, so that the write is safe to repeat from another process too.
func IdempotencyKey(key string) CallOption {
	return func(k *call) { k.header.Set(contract.HeaderIdempotencyKey, key) }
}

// IfMatch makes the write fail with contract.CodeVersionMismatch unless the order is at this version.
func IfMatch(version int64) CallOption {
	return func(k *call) { k.header.Set("If-Match", `"`+strconv.FormatInt(version, 10)+`"`) }
}

// Replayed stores whether the server answered from its record of an earlier request with the same key.
func Replayed(replayed *bool) CallOption {
	return func(k *call) { k.replayed = append(k.replayed, replayed) }
}

// call is what every attempt at one request has in common.
type call struct {
	method, path string
	query        url.Values
	header       http.Header
	body         []byte
	replayed     []*bool
}

// slowestUpload, in bytes a second, sets how long a large body may take to send.
const slowestUpload = 100 << 10

// open makes one attempt at a call.
func (c *Client) open(ctx context.Context, k call) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, k.method, c.baseURL+k.path, bytes.NewReader(k.body))
	if err != nil {
		return nil, err
	}
	req.URL.RawQuery = k.query.Encode()
	maps.Copy(req.Header, k.header)
	req.Header.Set("Authorization", c.authorization)
	req.Header.Set("User-Agent", "orderfeed-go")
	longPoll, _ := strconv.Atoi(k.query.Get("wait"))
	return c.send(c.api, req, time.Duration(longPoll+len(k.body)/slowestUpload)*time.Second)
}

// answerBuffers lets the pages of a walk share a buffer.
var answerBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// Do makes any call, with the usual retries and errors. It serves for JSON that should pass unchanged: body and answer
// may be a json.RawMessage and a pointer to one, and either may be nil. path is escaped, as "/v1/orders".
func (c *Client) Do(ctx context.Context, method, path string, query url.Values, body, answer any, opts ...CallOption) error {
	if len(path) == 0 || path[0] != '/' { // anything else would change the host
		return fmt.Errorf("the path %q does not start with a slash", path)
	}
	k := call{method: method, path: path, query: query, header: http.Header{}}
	if raw, ok := body.(json.RawMessage); ok {
		k.body = raw
	} else if body != nil {
		encoded, err := json.Marshal(body)
		if err != nil {
			return err
		}
		k.body = encoded
	}
	if method == http.MethodPatch {
		k.header.Set("Content-Type", "application/merge-patch+json")
	} else if len(k.body) > 0 {
		k.header.Set("Content-Type", "application/json")
	}
	for _, opt := range opts {
		opt(&k)
	}
	if method != http.MethodGet && k.header.Get(contract.HeaderIdempotencyKey) == "" {
		k.header.Set(contract.HeaderIdempotencyKey, rand.Text())
	}

	buffer := answerBuffers.Get().(*bytes.Buffer)
	defer answerBuffers.Put(buffer)
	err := c.retry(ctx, func(func()) error {
		resp, err := c.open(ctx, k)
		if err != nil {
			return err
		}
		defer func() { _ = resp.Body.Close() }()
		for _, replayed := range k.replayed {
			*replayed = resp.Header.Get(contract.HeaderIdempotentReplayed) == "true"
		}
		buffer.Reset()
		_, err = buffer.ReadFrom(resp.Body)
		return err
	})
	if err != nil || answer == nil {
		return err
	}
	return decode(buffer.Bytes(), answer)
}

// decode copies what it keeps of data. It skips the search for repeated names, which is a large share of the work.
func decode(data []byte, into any) error {
	if err := jsonv2.Unmarshal(data, into, jsontext.AllowDuplicateNames(true)); err != nil {
		return fmt.Errorf("the answer is not Orderfeed's JSON: %w", err)
	}
	return nil
}

func get[T any](ctx context.Context, c *Client, path string, query url.Values) (T, error) {
	var answer T
	err := c.Do(ctx, http.MethodGet, path, query, nil, &answer)
	return answer, err
}

func write[T any](ctx context.Context, c *Client, method, path string, body any, opts []CallOption) (T, error) {
	var answer T
	err := c.Do(ctx, method, path, nil, body, &answer, opts...)
	return answer, err
}
