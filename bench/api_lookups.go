package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// lookupTargets is how many different orders are looked up.
const lookupTargets = 3000

func init() {
	scenarios["lookups"] = scenario{
		about: "finding an order by email and by reference, beside finding it by externalId",
		run: func(ctx context.Context, r *rig) error {
			d, orders, err := serving(ctx, r.seeded, "orders")
			if err != nil {
				return err
			}
			return timeLookups(ctx, d, orders, r.Duration/2)
		},
	}
}

// timeLookups looks up the same orders in three ways, each for the duration, and checks that each answer has its order.
func timeLookups(ctx context.Context, d *deployment, at *server, duration time.Duration) error {
	targets, err := findShippedOrders(ctx, at.sdk)
	if err != nil {
		return err
	}
	by := func(filter string, value func(contract.Order) string) func() (outcome, error) {
		var page bytes.Buffer
		return func() (outcome, error) {
			return load(ctx, 1, duration/rounds, func(ctx context.Context, _ int) error {
				order := targets[rand.N(len(targets))]
				query := filter + "=" + url.QueryEscape(value(order))
				err := fetch(ctx, http.MethodGet, at.url+"/v1/orders?"+query, d.key, nil, &page)
				if err == nil && !bytes.Contains(page.Bytes(), []byte(order.ID)) {
					err = fmt.Errorf("%s does not find %s", query, order.ID)
				}
				return err
			})
		}
	}
	sums, err := alternate(
		by("externalId", func(order contract.Order) string { return order.ExternalID }),
		by("email", func(order contract.Order) string { return strings.ToUpper(order.Email) }),
		by("reference", func(order contract.Order) string { return order.Payments[0].Reference }),
		by("reference", func(order contract.Order) string { return order.Shipments[0].TrackingNumber }))
	if err != nil {
		return err
	}
	for i, what := range []string{"email", "payment's reference", "tracking number"} {
		reportWithin("a lookup by "+what+", median", sums[i+1].percentile(50), "by externalId", sums[0].percentile(50))
	}
	return nil
}

// findShippedOrders picks orders from the whole of the tenant's time, through none of the indexes that are measured.
func findShippedOrders(ctx context.Context, sdk *client.Client) (found []contract.Order, err error) {
	first := func(query client.OrderQuery) (contract.Order, error) {
		query.Limit, query.Statuses = 1, []contract.Status{contract.StatusShipped}
		page, err := sdk.ListOrders(ctx, query)
		if err != nil {
			return contract.Order{}, err
		}
		if len(page.Items) == 0 || len(page.Items[0].Shipments) == 0 {
			return contract.Order{}, errors.New("lookups need orders with shipments; raise --orders, or leave out --basic")
		}
		return page.Items[0], nil
	}
	oldest, err := first(client.OrderQuery{})
	if err != nil {
		return nil, err
	}
	newest, err := first(client.OrderQuery{Sort: "-createdAt"})
	if err != nil {
		return nil, err
	}
	step := newest.CreatedAt.Sub(oldest.CreatedAt.Time) / lookupTargets
	for i := range lookupTargets {
		from := contract.NewTime(oldest.CreatedAt.Add(time.Duration(i) * step))
		order, err := first(client.OrderQuery{FromDate: from.String()})
		if err != nil {
			return nil, err
		}
		found = append(found, order)
	}
	return found, nil
}
