package main

import (
	"context"
	cryptorand "crypto/rand"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

const manyTenants, ordersPerTenant = 1000, 100

func init() {
	scenarios["tenants"] = scenario{
		about: "reads, changes, exports and live streams spread over 1,000 tenants, beside one of them",
		run:   runTenants,
	}
}

// shop is one of many small tenants.
type shop struct {
	name, key string
	sdk       *client.Client
	ids       []string
}

func openShops(ctx context.Context, d *deployment, at *server) ([]shop, error) {
	shops := make([]shop, manyTenants)
	var opening errgroup.Group
	opening.SetLimit(8)
	for i := range shops {
		opening.Go(func() (err error) {
			s := &shops[i]
			s.name = fmt.Sprint("shop", i)
			s.key, err = d.newKey(ctx, s.name)
			if err != nil {
				return err
			}
			s.sdk, err = client.New(at.url, s.key, client.WithHTTPClient(plainClient))
			if err != nil {
				return err
			}
			s.ids, err = seedWith(ctx, s.sdk, ordersPerTenant, nil)
			return err
		})
	}
	return shops, opening.Wait()
}

func runTenants(ctx context.Context, r *rig) error {
	d, all, err := serving(ctx, r.empty, "all")
	if err != nil {
		return err
	}
	shops, err := openShops(ctx, d, all)
	if err != nil {
		return err
	}
	js, err := d.jetStream(d.nats.URL)
	if err != nil {
		return err
	}
	if _, err := awaitMessages(ctx, js, contract.StreamName, manyTenants*ordersPerTenant); err != nil {
		return err
	}
	order := func(s shop) string { return all.url + "/v1/orders/" + s.ids[rand.N(len(s.ids))] }
	for _, use := range []struct {
		what    string
		clients int
		call    func(shop) error
	}{
		{"pages of 100", 8, func(s shop) error {
			return fetch(ctx, http.MethodGet, all.url+"/v1/orders?limit=100", s.key, nil, nil)
		}},
		{"GETs", 64, func(s shop) error { return fetch(ctx, http.MethodGet, order(s), s.key, nil, nil) }},
		{"whole feeds over HTTP", 8, func(s shop) error { return readOverHTTP(ctx, all, s.key, ordersPerTenant) }},
		{"whole feeds over NATS", 8, func(s shop) error { return readOverNATS(ctx, js, s.name, ordersPerTenant) }},
		{"exports", 8, func(s shop) error {
			_, err := timeExport(ctx, s.sdk, contract.ExportRequest{}, ordersPerTenant)
			return err
		}},
		{"PATCHes", 64, func(s shop) error {
			return fetch(ctx, http.MethodPatch, order(s), s.key, fmt.Appendf(nil, `{"note":%q}`, cryptorand.Text()), nil)
		}},
	} {
		among := func(shops []shop) func() (outcome, error) {
			return func() (outcome, error) {
				return load(ctx, use.clients, r.Duration/rounds, func(context.Context, int) error {
					return use.call(shops[rand.N(len(shops))])
				})
			}
		}
		sums, err := alternate(among(shops), among(shops[:1]))
		if err != nil {
			return fmt.Errorf("%s: %w", use.what, err)
		}
		reportRate(fmt.Sprintf("%s, %d clients", use.what, use.clients), sums[0].perSecond, "one tenant", sums[1].perSecond)
	}
	return followShops(ctx, all, shops, max(1, int(r.Duration.Seconds())))
}

// followShops has every shop create an order a second, and follow its own feed.
func followShops(ctx context.Context, at *server, shops []shop, seconds int) error {
	group, ctx := errgroup.WithContext(ctx)
	keys, arrivals := make([]string, len(shops)), make([]latencies, len(shops))
	for i, s := range shops {
		feed, err := openFeed(ctx, at, s.key, "start=now")
		if err != nil {
			return err
		}
		keys[i] = s.key
		group.Go(func() error {
			defer feed.Close()
			return eachEvent(feed, 4<<10, seconds, arrivals[i].noteArrival)
		})
	}
	var answers latencies
	group.Go(func() (err error) {
		answers, err = writeSteadily(ctx, at, keys, len(shops), seconds*len(shops))
		return err
	})
	if err := group.Wait(); err != nil {
		return err
	}
	reportLatencies("1,000 writes a second: request to its answer", answers)
	reportLatencies("request to the tenant's own stream", slices.Concat(arrivals...))
	return nil
}
