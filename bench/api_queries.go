package main

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func init() {
	scenarios["queries"] = scenario{
		about: "one page at a time, with each filter, sort and option",
		run:   runQueries,
	}
}

func runQueries(ctx context.Context, r *rig) error {
	d, orders, err := serving(ctx, r.seeded, "orders")
	if err != nil {
		return err
	}
	var some []string
	for order, err := range orders.sdk.Orders(ctx, client.OrderQuery{CustomerID: "cus-7"}) {
		if err != nil {
			return err
		}
		some = append(some, order.ID)
	}
	// A list that is sorted by one time and filtered by the other is slowest when only the newest orders match.
	newest := client.OrderQuery{Sort: "-createdAt", Paging: client.Paging{Limit: contract.MaxPageLimit}}
	last, err := orders.sdk.ListOrders(ctx, newest)
	if err != nil {
		return err
	}
	late := last.Items[len(last.Items)-1]
	for _, query := range []string{
		"sort=updatedAt&fromDate=" + late.CreatedAt.String(), "sort=createdAt&updatedSince=" + late.UpdatedAt.String(),
		"", "fields=total", "sort=-createdAt", "sort=updatedAt", "updatedSince=2020-01-01",
		"consistency=snapshot", "page=100",
		"status=PAID", "status=PAID,SHIPPED", "status=PAID&sort=updatedAt",
		"customerId=cus-7", "customerId=cus-7&status=PAID",
		"externalId=none", "fromDate=2024-01-02&toDate=2024-01-02", "ids=" + strings.Join(append(some, "none"), ","),
		"count=true", "count=true&status=PAID", "count=true&fromDate=2024-01-02", "count=true&updatedSince=2020-01-01",
	} {
		result, err := load(ctx, 1, r.Duration/20, func(ctx context.Context, _ int) error {
			return fetch(ctx, http.MethodGet, orders.url+"/v1/orders?limit=100&"+query, d.key, nil, nil)
		})
		if err != nil {
			return err
		}
		reportFigure(fmt.Sprintf("limit=100&%.40s", query), "median %s", short(result.percentile(50)))
	}
	if basicOrders {
		return nil
	}
	return timeLookups(ctx, d, orders, r.Duration/5)
}
