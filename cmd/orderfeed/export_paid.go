package main

import (
	"context"
	"slices"
	"time"

	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/terminal"
	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

const (
	// The search for an order without paidAt reads one page, so that it never takes longer than the export.
	paidOrdersSearched = 1000
	paidSearchTimeout  = 5 * time.Second
)

// noteMissingPaidAt says so if a range of payment dates has missed an order that was created as PAID without paidAt.
func noteMissingPaidAt(ctx context.Context, api *client.Client, filter contract.ExportFilter, out *terminal.Terminal) {
	if filter.PaidFrom == "" && filter.PaidTo == "" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, paidSearchTimeout)
	defer cancel()
	page, err := api.ListOrders(ctx, client.OrderQuery{
		Paging: client.Paging{Limit: paidOrdersSearched}, Fields: []string{"paidAt"},
		Statuses: []contract.Status{contract.StatusPaid}, FromDate: filter.PaidFrom, ToDate: filter.PaidTo,
		CustomerID: filter.CustomerID, Email: filter.Email,
	})
	if err != nil {
		out.Notef("Could not look for paid orders that have no paidAt: %s", err)
		return
	}
	i := slices.IndexFunc(page.Items, func(order contract.Order) bool { return order.PaidAt.IsZero() })
	if i >= 0 {
		out.Notef("Some orders of this period, such as %s, were created as PAID without paidAt, and are not in the export. "+
			"To get them, export with --status paid, --from-date and --to-date.", page.Items[i].ID)
	}
}
