package main

import (
	"context"
	cryptorand "crypto/rand"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync/atomic"

	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func init() {
	scenarios["edits"] = scenario{
		about: "single reads, changes and deletes from 64 clients, beside a plain Go handler; refunds and shipments beside patches",
		run:   runEdits,
	}
}

func runEdits(ctx context.Context, r *rig) error {
	d, ours, err := serving(ctx, r.empty, "orders")
	if err != nil {
		return err
	}
	plain, err := d.serveChild(ctx, "plain-api")
	if err != nil {
		return err
	}
	// Each side has a tenant of its own, as the plain handler's changes would break a history.
	plainKey, err := d.newKey(ctx, "plain")
	if err != nil {
		return err
	}
	sides := []*editSide{{at: ours, key: d.key}, {at: plain, key: plainKey}}
	for _, side := range sides {
		sdk, err := client.New(ours.url, side.key)
		if err == nil {
			side.ids, err = seedWith(ctx, sdk, r.Orders/10, nil)
		}
		if err != nil {
			return err
		}
	}
	for _, edit := range []struct {
		what, method string
		which        func(*editSide) int
	}{
		{"GET of any order", http.MethodGet, (*editSide).anyOrder},
		{"PATCH of any order", http.MethodPatch, (*editSide).anyOrder},
		{"PATCH of one order", http.MethodPatch, func(*editSide) int { return 0 }},
		{"DELETE", http.MethodDelete, func(side *editSide) int { return int(side.deleted.Add(1)) }},
	} {
		loadOf := func(side *editSide) func() (outcome, error) {
			return func() (outcome, error) {
				return load(ctx, 64, r.Duration/rounds, func(ctx context.Context, _ int) error {
					return side.call(ctx, edit.method, edit.which(side))
				})
			}
		}
		sums, err := alternate(loadOf(sides[0]), loadOf(sides[1]))
		if err != nil {
			return err
		}
		reportRate(edit.what, sums[0].perSecond, "plain handler", sums[1].perSecond)
	}
	if basicOrders {
		return nil
	}
	return timeEntries(ctx, d, ours)
}

// timeEntries compares refunds and shipments with patches. Each write goes to an order of its own, all of them paid.
func timeEntries(ctx context.Context, d *deployment, at *server) error {
	key, ids, err := seedTenant(ctx, d, at, "paid", d.rig.Orders/10, paidOrders())
	if err != nil {
		return err
	}
	writes := func(method, route, format string) func() (outcome, error) {
		shuffled := rand.Perm(len(ids))
		var used atomic.Int64
		return func() (outcome, error) {
			return load(ctx, 64, d.rig.Duration/rounds, func(ctx context.Context, _ int) error {
				next := int(used.Add(1))
				if next >= len(ids) {
					return errOrdersRanOut
				}
				url, unique := at.url+"/v1/orders/"+ids[shuffled[next]]+route, cryptorand.Text()
				return fetch(ctx, method, url, key, fmt.Appendf(nil, format, unique), nil, contract.HeaderIdempotencyKey, unique)
			})
		}
	}
	sums, err := alternate(
		writes(http.MethodPatch, "", `{"note":%q}`),
		writes(http.MethodPost, "/refunds", `{"amount":"0.10","reason":"Late","reference":%q}`),
		writes(http.MethodPost, "/shipments", `{"carrier":"DHL","trackingNumber":%q}`))
	if err != nil {
		return err
	}
	reportRate("refunds", sums[1].perSecond, "PATCH", sums[0].perSecond)
	reportRate("shipments", sums[2].perSecond, "PATCH", sums[0].perSecond)
	return nil
}

var errOrdersRanOut = errors.New("the orders ran out; raise --orders or lower --duration")

type editSide struct {
	at      *server
	key     string
	ids     []string
	deleted atomic.Int64
}

func (s *editSide) anyOrder() int { return rand.N(len(s.ids)) }

// call sends a write with an idempotency key, as the SDK does.
func (s *editSide) call(ctx context.Context, method string, order int) error {
	if order >= len(s.ids) {
		return errOrdersRanOut
	}
	url, unique := s.at.url+"/v1/orders/"+s.ids[order], cryptorand.Text()
	var body []byte
	if method == http.MethodPatch {
		body = fmt.Appendf(nil, `{"note":%q}`, unique)
	}
	return fetch(ctx, method, url, s.key, body, nil, contract.HeaderIdempotencyKey, unique)
}
