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
		about: "single reads, changes and deletes from 64 clients, relay running, beside a plain Go handler",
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
	return nil
}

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
		return errors.New("the orders ran out; raise --orders or lower --duration")
	}
	url, unique := s.at.url+"/v1/orders/"+s.ids[order], cryptorand.Text()
	var body []byte
	if method == http.MethodPatch {
		body = fmt.Appendf(nil, `{"note":%q}`, unique)
	}
	return fetch(ctx, method, url, s.key, body, nil, contract.HeaderIdempotencyKey, unique)
}
