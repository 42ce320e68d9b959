package main

import (
	"context"
	cryptorand "crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

func init() {
	scenarios["creates"] = scenario{
		about: "creates with idempotency keys over HTTP, relay running, beside a plain Go handler",
		run:   runCreates,
	}
}

// createSide is one side of the comparison: servers on a deployment, and a key for each tenant.
type createSide struct {
	servers []*server
	keys    []string
}

func runCreates(ctx context.Context, r *rig) error {
	// Both sides write to the seeded collection, under tenants of their own that are removed afterwards.
	d, err := r.seeded(ctx)
	if err != nil {
		return err
	}
	r.afterScenario(func() { removeTenants(ctx, d) })
	run := strings.ToLower(cryptorand.Text()[:6])
	var ours, plain createSide
	for i := range manyTenants {
		for name, side := range map[string]*createSide{"ours": &ours, "plain": &plain} {
			key, err := d.newKey(ctx, fmt.Sprint(extraTenantPrefix, run, name, i))
			if err != nil {
				return err
			}
			side.keys = append(side.keys, key)
		}
	}
	bodies := newOrderBodies()
	for _, shape := range []struct {
		what                        string
		clients, instances, tenants int
	}{
		{"a lone create, median", 1, 1, 1},
		{"creates, 64 clients", 64, 1, 1},
		{"creates, 64 clients, 1,000 tenants", 64, 1, manyTenants},
		{"creates, 64 clients, two instances", 64, 2, 1},
	} {
		for len(ours.servers) < shape.instances {
			if err := errors.Join(ours.add(d.serve(ctx, "orders")), plain.add(d.serveChild(ctx, "plain-api"))); err != nil {
				return err
			}
		}
		loadOf := func(side createSide) func() (outcome, error) {
			return func() (outcome, error) {
				return createOrders(ctx, side.servers, side.keys[:shape.tenants], bodies, shape.clients, r.Duration/rounds)
			}
		}
		sums, err := alternate(loadOf(ours), loadOf(plain))
		if err != nil {
			return err
		}
		if shape.clients == 1 {
			reportWithin(shape.what, sums[0].percentile(50), "plain handler", sums[1].percentile(50))
		} else {
			reportRate(shape.what, sums[0].perSecond, "plain handler", sums[1].perSecond)
		}
	}
	return nil
}

func (s *createSide) add(started *server, err error) error {
	s.servers = append(s.servers, started)
	return err
}

func createOrders(
	ctx context.Context, servers []*server, keys []string, bodies [][]byte, clients int, duration time.Duration,
) (outcome, error) {
	return load(ctx, clients, duration, func(ctx context.Context, client int) error {
		url := servers[client%len(servers)].url + "/v1/orders"
		key, body := keys[rand.N(len(keys))], bodies[rand.N(len(bodies))]
		return fetch(ctx, http.MethodPost, url, key, body, nil, contract.HeaderIdempotencyKey, cryptorand.Text())
	})
}

// newOrderBodies are sample orders as a shop sends them: just paid, and without times.
func newOrderBodies() (bodies [][]byte) {
	for batch := range sampleBatches(2, 1000, paidOrders()) {
		for _, order := range batch {
			order.CreatedAt, order.PaidAt = contract.Time{}, contract.Time{}
			for i := range order.Payments {
				order.Payments[i].At = contract.Time{}
			}
			body, _ := json.Marshal(order)
			bodies = append(bodies, body)
		}
	}
	return bodies
}

// extraTenantPrefix starts the names of tenants that a scenario adds to the seeded deployment.
const extraTenantPrefix = "extra-"

// removeTenants removes those tenants, as mongoexport would read their orders too.
func removeTenants(ctx context.Context, d *deployment) {
	for _, collection := range []string{"order_heads", "orders", "order_history"} {
		extra := bson.M{"_id": bson.M{"$gte": extraTenantPrefix, "$lt": extraTenantPrefix + "~"}}
		if _, err := d.db.Collection(collection).DeleteMany(context.WithoutCancel(ctx), extra); err != nil {
			fmt.Fprintln(os.Stderr, "bench: remove the extra tenants:", err)
		}
	}
}
