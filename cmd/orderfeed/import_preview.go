package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/importer"
	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/orderfile"
	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/orderfile/mapping"
	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/terminal"
	"github.com/orderfeed/orderfeed/internal/api/input"
	"github.com/orderfeed/orderfeed/internal/order/money"
	"github.com/orderfeed/orderfeed/internal/order/rules"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// previewOrders is how many orders a dry run shows.
const previewOrders = 3

// importPreview is what a dry run prints. Its totals cover every order that is not refused.
type importPreview struct {
	DryRun bool `json:"dryRun"`
	importer.Summary
	Totals        []*currencyTotal `json:"totals"`
	Columns       []mapping.Use    `json:"columns"`
	UnusedColumns []string         `json:"unusedColumns"`
	FirstOrders   []contract.Order `json:"firstOrders"`

	byCurrency map[string]*currencyTotal
}

type currencyTotal struct {
	Currency      string         `json:"currency"`
	Orders        int64          `json:"orders"`
	Items         int            `json:"items"`
	Total         contract.Money `json:"total"`
	RefundedTotal contract.Money `json:"refundedTotal"`

	total, refunded decimal.Decimal
	// decimals are the fewest that an order's total has, which are the currency's.
	decimals int
}

func newImportPreview(columns orderfile.Columns) *importPreview {
	return &importPreview{
		DryRun: true, Totals: []*currencyTotal{}, FirstOrders: []contract.Order{}, byCurrency: map[string]*currencyTotal{},
		Columns:       append([]mapping.Use{}, columns.Used...),
		UnusedColumns: append([]string{}, slices.Concat(columns.Unused, columns.Empty)...),
	}
}

func (p *importPreview) add(outcome importer.Outcome) {
	order, _ := rules.Draft(input.NewBody(outcome.JSON)) // The server has accepted it.
	if len(p.FirstOrders) < previewOrders {
		p.FirstOrders = append(p.FirstOrders, order)
	}
	sum := cmp.Or(p.byCurrency[order.Currency], &currencyTotal{Currency: order.Currency, decimals: money.Decimals})
	p.byCurrency[order.Currency] = sum
	_, fraction, _ := strings.Cut(string(order.Total), ".")
	sum.Orders, sum.Items, sum.decimals = sum.Orders+1, sum.Items+len(order.Items), min(sum.decimals, len(fraction))
	sum.total, sum.refunded = money.Sum(sum.total, money.Value(order.Total)), money.Sum(sum.refunded, money.Value(order.RefundedTotal))
}

func (p *importPreview) print(out *terminal.Terminal, summary importer.Summary) error {
	p.Summary = summary
	for _, currency := range slices.Sorted(maps.Keys(p.byCurrency)) {
		sum := p.byCurrency[currency]
		sum.Total = money.Format(contract.Money(sum.total.String()), sum.decimals)
		sum.RefundedTotal = money.Format(contract.Money(sum.refunded.String()), sum.decimals)
		p.Totals = append(p.Totals, sum)
	}
	if !out.Tables {
		return out.JSON(p)
	}
	columns := out.Table("COLUMN", "FIELD")
	for _, use := range p.Columns {
		columns.Row(terminal.Clip(use.Column), use.Field)
	}
	printErr := printSection(out, columns, len(p.Columns))
	if len(p.UnusedColumns) > 0 {
		out.Printf("Unused columns: %s", strings.Join(p.UnusedColumns, ", "))
		out.Printf("")
	}
	first := out.Table("FIRST ORDERS", "CREATED", "STATUS", "TOTAL", "ITEMS", "FIRST ITEM")
	for _, order := range p.FirstOrders {
		first.Row(terminal.Clip(order.ExternalID), shortTime(order.CreatedAt.Time), order.Status, totalOf(order),
			len(order.Items), firstItem(order))
	}
	printErr = cmp.Or(printErr, printSection(out, first, len(p.FirstOrders)))
	totals := out.Table("CURRENCY", "ORDERS", "ITEMS", "TOTAL", "REFUNDED")
	for _, sum := range p.Totals {
		totals.Row(sum.Currency, sum.Orders, sum.Items, sum.Total, sum.RefundedTotal)
	}
	printErr = cmp.Or(printErr, printSection(out, totals, len(p.Totals)))
	out.Printf("Nothing was written. The import would create %s and update %d; %d already imported, %d refused.",
		counted(summary.Created, "order"), summary.Updated, summary.AlreadyImported, summary.Refused)
	return printErr
}

func printSection(out *terminal.Terminal, table *terminal.Table, rows int) error {
	err := table.Flush()
	if rows > 0 {
		out.Printf("")
	}
	return err
}

func firstItem(order contract.Order) string {
	if len(order.Items) == 0 {
		return ""
	}
	item := order.Items[0]
	return fmt.Sprintf("%d × %s at %s", item.Quantity, terminal.Clip(cmp.Or(item.Name, item.SKU)), item.UnitPrice)
}
