package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/orderfeed/orderfeed/internal/localstack"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func init() {
	scenarios["sharded"] = scenario{
		about: "writes, pages and exports on one shard and on two, beside a replica set",
		run:   runSharded,
	}
}

// layout is a deployment with a tenth of --orders, and its server.
type layout struct {
	*deployment
	name string
	all  *server
	// manyKeys belong to further tenants, with names on both sides of the first one's.
	manyKeys []string
}

func runSharded(ctx context.Context, r *rig) error {
	config := localstack.MongoConfig{Dir: filepath.Join(r.scratch, "sharded"), Progress: os.Stderr}
	cluster, err := localstack.StartShardedCluster(ctx, config, 1)
	if err != nil {
		return err
	}
	r.afterScenario(cluster.Kill)
	routed := func(database string) string { return cluster.URI(database, cluster.Routers[0]) }
	layouts := []*layout{{name: "a replica set"}, {name: "one shard"}, {name: "two shards"}}
	for i, uriOf := range []func(string) string{r.mongoURI, routed, routed} {
		if err := layouts[i].start(ctx, r, uriOf); err != nil {
			return err
		}
	}
	// The first tenant's orders now lie apart from its head, and so do those of half of the other tenants.
	for _, collection := range []string{ordersCollection, "order_history"} {
		if err := cluster.MoveRange(ctx, layouts[2].db.Collection(collection), tenant); err != nil {
			return err
		}
	}
	for _, l := range layouts {
		if err := seed(ctx, l.all.sdk, r.Orders/10); err != nil {
			return err
		}
	}
	return compareLayouts(ctx, r, layouts)
}

func (l *layout) start(ctx context.Context, r *rig, uriOf func(string) string) (err error) {
	l.deployment, err = r.emptyAt(ctx, uriOf)
	if err != nil {
		return err
	}
	for i := range manyTenants {
		key, err := l.newKey(ctx, fmt.Sprint([]string{"a", "z"}[i%2], i))
		if err != nil {
			return err
		}
		l.manyKeys = append(l.manyKeys, key)
	}
	l.all, err = l.serve(ctx, "all")
	return err
}

func compareLayouts(ctx context.Context, r *rig, layouts []*layout) error {
	bodies, duration := newOrderBodies(), r.Duration/rounds
	for _, use := range []struct {
		what string
		run  func(*layout) (outcome, error)
	}{
		{"orders exported", func(l *layout) (outcome, error) {
			run, err := timeExport(ctx, l.all.sdk, contract.ExportRequest{}, r.Orders/10)
			return outcome{perSecond: float64(r.Orders/10) / run.took.Seconds()}, err
		}},
		{"pages of 100, 8 clients", func(l *layout) (outcome, error) {
			return walkPages(ctx, l.deployment, l.all, "", pageClients, duration)
		}},
		{"creates, 1 client", func(l *layout) (outcome, error) {
			return createOrders(ctx, []*server{l.all}, []string{l.key}, bodies, 1, duration)
		}},
		{"creates, 64 clients", func(l *layout) (outcome, error) {
			return createOrders(ctx, []*server{l.all}, []string{l.key}, bodies, 64, duration)
		}},
		{"creates, 64 clients, 1,000 tenants", func(l *layout) (outcome, error) {
			return createOrders(ctx, []*server{l.all}, l.manyKeys, bodies, 64, duration)
		}},
	} {
		var loads []func() (outcome, error)
		for _, l := range layouts {
			loads = append(loads, func() (outcome, error) { return use.run(l) })
		}
		sums, err := alternate(loads...)
		if err != nil {
			return fmt.Errorf("%s: %w", use.what, err)
		}
		for i := 1; i < len(layouts); i++ {
			reportRate(use.what+", "+layouts[i].name, sums[i].perSecond, layouts[0].name, sums[0].perSecond)
		}
	}
	return nil
}
