package main

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/orderfeed/orderfeed/e2e/upgrade/fixture"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// lists are walked from their start, and from cursors that the release made.
var lists = []string{
	"/v1/orders?sort=createdAt", "/v1/orders?sort=-createdAt", "/v1/orders?sort=updatedAt", "/v1/orders?sort=-updatedAt",
	"/v1/orders?updatedSince=2020-01-01", "/v1/orders?includeDeleted=true", "/v1/orders?status=PENDING,PAID",
	"/v1/orders?customerId=customer-1&fields=total", "/v1/orders?fromDate=2024-01-01",
	"/v1/orders?consistency=snapshot&sort=-updatedAt", "/v1/changes?start=oldest",
}

// keepCursors reads two pages of one of Shop's lists, and keeps the second one's cursors for the walks at the end.
func (r *recorder) keepCursors(ctx context.Context, list string) error {
	type page = contract.Page[json.RawMessage]
	path, _, _ := strings.Cut(list, "?")
	first, err := fixture.Call[page](ctx, r.api, fixture.Get(fixture.Shop, list+"&limit=2"))
	if err != nil {
		return err
	}
	at := path + "?limit=2&cursor="
	second, err := fixture.Call[page](ctx, r.api, fixture.Get(fixture.Shop, at+*first.Page.NextCursor))
	if err != nil {
		return err
	}
	for _, cursor := range []*string{second.Page.NextCursor, second.Page.PrevCursor} {
		if cursor != nil {
			r.reads = append(r.reads, fixture.Get(fixture.Shop, at+*cursor))
		}
	}
	return nil
}

// readOrders records every way to read the orders.
func (r *recorder) readOrders(ctx context.Context) error {
	for _, list := range append(lists, "/v1/orders/"+r.orders[fixture.Shop][3]+"/versions?count=false") {
		r.reads = append(r.reads, fixture.Get(fixture.Shop, list))
		if err := r.keepCursors(ctx, list); err != nil {
			return err
		}
	}
	r.reads = append(r.reads,
		fixture.Get(fixture.Shop, "/v1/orders?externalId=007"),
		fixture.Get(fixture.Shop, "/v1/changes?cursor="+r.Finished[0].FeedCursor))
	r.Heads = map[string]fixture.Head{}
	for _, tenant := range tenants {
		if err := r.readTenant(ctx, tenant); err != nil {
			return err
		}
	}
	for _, read := range r.reads {
		walk, err := r.api.Walk(ctx, read.Tenant, read.Path)
		if err != nil {
			return err
		}
		r.Walks = append(r.Walks, walk)
	}
	return nil
}

func (r *recorder) readTenant(ctx context.Context, tenant string) (err error) {
	r.reads = append(r.reads, fixture.Get(tenant, "/v1/orders"), fixture.Get(tenant, "/v1/changes"))
	for _, id := range r.orders[tenant] {
		r.reads = append(r.reads, fixture.Get(tenant, "/v1/orders/"+id+"/versions"))
	}
	live, err := fixture.Call[contract.Page[contract.Order]](ctx, r.api, fixture.Get(tenant, "/v1/orders?limit=1000"))
	if err != nil {
		return err
	}
	for _, order := range live.Items {
		if _, err := r.exchange(ctx, fixture.Get(tenant, "/v1/orders/"+order.ID)); err != nil {
			return err
		}
	}
	r.Heads[tenant], err = fixture.Call[fixture.Head](ctx, r.api, fixture.Get(tenant, "/v1/order-digest"))
	return err
}

// awaitRelay waits until the stream has every change so far.
func (r *recorder) awaitRelay(ctx context.Context) error {
	var changes int64
	for _, tenant := range tenants {
		head, err := fixture.Call[fixture.Head](ctx, r.api, fixture.Get(tenant, "/v1/order-digest"))
		if err != nil {
			return err
		}
		changes += head.Sequence
	}
	return await(ctx, "the relay", func() (bool, error) {
		messages, err := fixture.ReadStream(ctx, r.nats.URL)
		return int64(len(messages)) == changes, err
	})
}
