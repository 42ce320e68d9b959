package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"golang.org/x/sync/errgroup"

	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/orderstore/retention"
	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func init() {
	scenarios["purge"] = scenario{
		about:        "purging old versions, beside one deleteMany of as many",
		run:          runPurge,
		ownBuildOnly: true,
	}
	scenarios["versions"] = scenario{
		about: "an order with 10,000 versions, beside one with 100",
		run:   runVersions,
	}
}

func runPurge(ctx context.Context, r *rig) error {
	count := r.Orders / 10
	ours, err := withHistory(ctx, r, count)
	if err != nil {
		return err
	}
	plain, err := withHistory(ctx, r, count)
	if err != nil {
		return err
	}
	purged, err := timed(func() error { return retention.Purge(ctx, ours, time.Now()) })
	if err != nil {
		return err
	}
	left, err := ours.History.CountDocuments(ctx, bson.M{})
	if err != nil {
		return err
	}
	if left > 0 {
		return fmt.Errorf("the purge left %d versions", left)
	}
	deleted, err := timed(func() error {
		_, err := plain.History.DeleteMany(ctx, bson.M{"tenant": tenant})
		return err
	})
	reportWithin(fmt.Sprint("purging ", count, " versions"), purged, "deleteMany", deleted)
	return err
}

// withHistory makes a database of orders that were each replaced once, with no server running.
func withHistory(ctx context.Context, r *rig, count int) (*orderstore.Store, error) {
	d, orders, err := serving(ctx, r.empty, "orders")
	if err != nil {
		return nil, err
	}
	defer orders.stop()
	for batch := range sampleBatches(1, count, numbered()) {
		for _, note := range []string{"first", "second"} {
			request := client.BatchRequest{OnExisting: contract.OnExistingUpdate}
			for _, order := range batch {
				order.Note = note
				line, _ := json.Marshal(order)
				request.Orders = append(request.Orders, line)
			}
			if _, err := orders.sdk.SendBatch(ctx, request); err != nil {
				return nil, err
			}
		}
	}
	if err := d.flushToDisk(ctx); err != nil {
		return nil, err
	}
	return orderstore.Open(ctx, d.db)
}

func runVersions(ctx context.Context, r *rig) error {
	d, all, err := serving(ctx, r.empty, "all")
	if err != nil {
		return err
	}
	ids, err := seedWith(ctx, all.sdk, 2, nil)
	if err != nil {
		return err
	}
	var notes atomic.Int64
	patch := func(url string) error {
		return fetch(ctx, http.MethodPatch, url, d.key, fmt.Appendf(nil, `{"note":"%d"}`, notes.Add(1)), nil)
	}
	many, few := all.url+"/v1/orders/"+ids[0], all.url+"/v1/orders/"+ids[1]
	var patchers errgroup.Group
	patchers.SetLimit(64)
	for url, versions := range map[string]int{many: 10_000, few: 100} {
		for range versions - 1 {
			patchers.Go(func() error { return patch(url) })
		}
	}
	if err := patchers.Wait(); err != nil {
		return err
	}
	get := func(route string) func(string) error {
		return func(url string) error { return fetch(ctx, http.MethodGet, url+route, d.key, nil, nil) }
	}
	for _, use := range []struct {
		what string
		call func(url string) error
	}{{"GET", get("")}, {"a page of 100 versions", get("/versions?limit=100")}, {"PATCH", patch}} {
		of := func(url string) func() (outcome, error) {
			return func() (outcome, error) {
				return load(ctx, 1, r.Duration/2/rounds, func(context.Context, int) error { return use.call(url) })
			}
		}
		sums, err := alternate(of(many), of(few))
		if err != nil {
			return err
		}
		reportWithin(use.what+", median", sums[0].percentile(50), "with 100", sums[1].percentile(50))
	}
	walk, err := timed(func() error { return drain(all.sdk.OrderVersions(ctx, ids[0], client.Paging{})) })
	reportFigure("all versions through the SDK", "%s", short(walk))
	return err
}
