package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func init() {
	scenarios["export-options"] = scenario{
		about: "exports with filters, and of a state that has changed since, beside a plain one",
		run:   runExportOptions,
	}
}

func runExportOptions(ctx context.Context, r *rig) error {
	d, orders, err := serving(ctx, r.seeded, "orders")
	if err != nil {
		return err
	}
	plain, err := medianExport(ctx, d, contract.ExportRequest{}, r.Orders)
	if err != nil {
		return err
	}
	compare := func(what string, request contract.ExportRequest, records int) error {
		run, err := medianExport(ctx, d, request, records)
		if err == nil {
			reportWithin(fmt.Sprintf("%s: %d orders", what, records), run.took, "a plain export", plain.took)
		}
		return err
	}
	for _, narrow := range []struct {
		what   string
		filter contract.ExportFilter
		same   client.OrderQuery
	}{
		{"one status", contract.ExportFilter{Status: "PAID"}, client.OrderQuery{Statuses: []contract.Status{"PAID"}}},
		{
			"two statuses", contract.ExportFilter{Status: "PAID,SHIPPED"},
			client.OrderQuery{Statuses: []contract.Status{"PAID", "SHIPPED"}},
		},
		{"one customer", contract.ExportFilter{CustomerID: "cus-7"}, client.OrderQuery{CustomerID: "cus-7"}},
		{"one day", contract.ExportFilter{ToDate: "2024-01-01"}, client.OrderQuery{ToDate: "2024-01-01"}},
	} {
		narrow.same.Count = true
		page, err := orders.sdk.ListOrders(ctx, narrow.same)
		if err == nil {
			err = compare(narrow.what, contract.ExportRequest{Filter: narrow.filter}, int(*page.Page.TotalCount))
		}
		if err != nil {
			return err
		}
	}
	if err := compare("two fields", contract.ExportRequest{Fields: []string{"status", "total"}}, r.Orders); err != nil {
		return err
	}
	// A busy shop changes orders while its export runs, so the export has to read some from the history.
	asOf, behind := "", 0
	for range 3 {
		before, changed, err := changeEveryHundredth(ctx, d)
		if err != nil {
			return err
		}
		asOf, behind = cmp.Or(asOf, before), behind+changed
		if err := compare(fmt.Sprint(behind, " changes ago"), contract.ExportRequest{AsOf: asOf}, r.Orders); err != nil {
			return err
		}
	}
	return nil
}
