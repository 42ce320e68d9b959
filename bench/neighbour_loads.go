package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// heavyLoad is many clients of one tenant. Each repeats its call as soon as the server allows.
type heavyLoad struct {
	what string
	// clients has, for each client, the calls that it makes in rotation.
	clients [][]call
	// service is the one that gets the calls, if it is not the orders service.
	service string
}

// prepareHeavyLoads creates the orders that the loads need: a fifth of --orders, and some of 500 KB.
func prepareHeavyLoads(ctx context.Context, d *deployment, at *server) ([]heavyLoad, error) {
	const largeOrders = 30
	many := d.rig.Orders / 5
	if err := seed(ctx, at.sdk, many); err != nil {
		return nil, err
	}
	large, ids, err := seedTenant(ctx, d, at, "large", largeOrders, func(order *contract.Order) {
		order.Note = strings.Repeat("Leave it at the door. ", 500_000/22)
	})
	if err != nil {
		return nil, err
	}
	js, err := d.jetStream(d.nats.URL)
	if err != nil {
		return nil, err
	}
	// The idle figures must not include the relay's work on these orders. One more is the quiet tenant's.
	if _, err := awaitMessages(ctx, js, contract.StreamName, many+largeOrders+1); err != nil {
		return nil, err
	}
	var patches []call
	for i, id := range slices.Concat(ids, ids) {
		body := fmt.Appendf(nil, `{"customerId":"%d"}`, i)
		patches = append(patches, call{key: large, method: http.MethodPatch, path: "/v1/orders/" + id, body: body})
	}
	clients := func(count int, calls ...call) [][]call { return slices.Repeat([][]call{calls}, count) }
	get := func(key, path string) call { return call{key: key, method: http.MethodGet, path: path} }
	post := func(key, path string, body []byte) call {
		return call{key: key, method: http.MethodPost, path: path, body: body}
	}
	stall := func(key, query string) call {
		return call{key: key, method: http.MethodGet, path: "/v1/changes" + query, stalls: true}
	}
	pages := clients(150, get(large, "/v1/orders"))
	// The loads that write come last, as they leave work for the next server's relay.
	return []heavyLoad{
		{what: "150 clients run filtered counts", clients: clients(150, get(d.key, "/v1/orders?count=true&fromDate=2000-01-01"))},
		{what: "150 clients read pages of 500 KB orders", clients: pages},
		{what: "500 NDJSON readers stall", clients: clients(500, stall(d.key, ""))},
		{what: "500 NDJSON readers of 500 KB orders stall", clients: clients(500, stall(large, ""))},
		{what: "40 clients post exports", clients: clients(40, post(d.key, "/v1/exports", []byte("{}"))), service: "export"},
		{what: "150 clients patch 500 KB orders", clients: clients(150, patches...)},
		{what: "64 clients send batches of 14 MiB", clients: clients(64, post(d.key, "/v1/order-batches", largeBatch()))},
		{what: "batches, patches, pages and 1,500 stalled readers at once", clients: slices.Concat(
			clients(8, post(large, "/v1/order-batches", largeBatch())), clients(150, patches...), pages,
			clients(100, stall(large, "")), clients(1400, stall(large, "?start=now")))},
	}, nil
}

func seedTenant(ctx context.Context, d *deployment, at *server, name string, count int, reshape func(*contract.Order),
) (key string, ids []string, err error) {
	key, err = d.newKey(ctx, name)
	if err != nil {
		return "", nil, err
	}
	sdk, err := client.New(at.url, key)
	if err != nil {
		return "", nil, err
	}
	ids, err = seedWith(ctx, sdk, count, reshape)
	return key, ids, err
}

// largeBatch has the most orders, each with enough items to make 14 MiB in all.
func largeBatch() []byte {
	const item = `{"sku":"SKU-12345","name":"A red mug","quantity":2,"unitPrice":"2.55"},`
	items := strings.Repeat(item, 14<<20/contract.MaxBatchOrders/len(item))
	order := json.RawMessage(`{"currency":"GBP","items":[` + strings.TrimSuffix(items, ",") + `]}`)
	body, _ := json.Marshal(map[string][]json.RawMessage{"orders": slices.Repeat([]json.RawMessage{order}, contract.MaxBatchOrders)})
	return body
}

// runningLoad counts a heavyLoad's answers. Read them after stop.
type runningLoad struct {
	stop func() error

	mutex                   sync.Mutex
	served, refused, failed int
	slowestRefusal          time.Duration
}

func (h heavyLoad) start(ctx context.Context, url string) *runningLoad {
	ctx, cancel := context.WithCancel(ctx)
	var clients errgroup.Group
	running := &runningLoad{stop: func() error {
		cancel()
		return clients.Wait()
	}}
	for i, calls := range h.clients {
		clients.Go(func() error {
			for next := i; ctx.Err() == nil; next++ {
				answer, err := calls[next%len(calls)].send(ctx, url)
				if err != nil && ctx.Err() == nil {
					return err
				}
				running.count(answer)
				background.Sleep(ctx, answer.retryAfter)
			}
			return nil
		})
	}
	return running
}

func (l *runningLoad) count(a answer) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	switch {
	case a.status >= http.StatusInternalServerError:
		l.failed++
	case a.status == http.StatusTooManyRequests:
		l.refused++
		l.slowestRefusal = max(l.slowestRefusal, a.took)
	case a.status != 0:
		l.served++
	}
}

// call is a request that may be refused.
type call struct {
	key, method, path string
	body              []byte
	// stalls asks for NDJSON and then reads nothing.
	stalls bool
}

type answer struct {
	status           int
	took, retryAfter time.Duration
}

// send fails if the call was wrong, but not if the server was too busy for it.
func (c call) send(ctx context.Context, url string) (answer, error) {
	request, err := http.NewRequestWithContext(ctx, c.method, url+c.path, bytes.NewReader(c.body))
	if err != nil {
		return answer{}, err
	}
	request.Header.Set("Authorization", "Bearer "+c.key)
	if c.stalls {
		request.Header.Set("Accept", contract.MediaNDJSON)
	}
	started := time.Now()
	response, err := plainClient.Do(request)
	if err != nil {
		return answer{}, err
	}
	defer response.Body.Close()
	seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
	a := answer{status: response.StatusCode, took: time.Since(started), retryAfter: time.Duration(seconds) * time.Second}
	if a.status >= http.StatusBadRequest && a.status < http.StatusTooManyRequests {
		return a, fmt.Errorf("%s %s: %s", c.method, c.path, response.Status)
	}
	if c.stalls && a.status == http.StatusOK {
		<-ctx.Done()
		return a, nil
	}
	_, err = io.Copy(io.Discard, response.Body)
	return a, err
}
