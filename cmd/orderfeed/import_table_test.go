package main

import (
	"strings"
	"testing"

	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/importer"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func TestAShopMovesInWithADryRunALoadAndATopUp(t *testing.T) {
	sh, api := connected(t)
	const table = "Order;Code;Qty;Price;Status;Till\nA;007;2;1,25;pending;1\nB;X;1;3;paid;1\nA;Y;1;0,5;;2\nC;X;1;1;paid;1\nC;X;0;1;;1\n"
	sh.write("shop.yaml", "map:\n  externalId: Order\n  items.sku: Code\n  items.quantity: Qty\nset:\n  currency: EUR\n")
	run := func(text string, flags ...string) *program {
		p := sh.command(append([]string{"import", "-", "--mapping", "shop.yaml", "--map", "items.unitPrice=Price"}, flags...)...)
		p.Stdin = strings.NewReader(text)
		return p.start()
	}

	dry := run(table, "--dry-run").exits(exitRefused, "standard input, rows 5, 6 (order C): row 6, items[1].quantity: ")
	preview := parseLines[importPreview](t, dry.stdout.String())[0]
	equal(t, "counts", preview.Summary, importer.Summary{Created: 2, Refused: 1})
	equal(t, "totals", *preview.Totals[0], currencyTotal{Currency: "EUR", Orders: 2, Items: 3, Total: "6.00", RefundedTotal: "0.00"})
	equal(t, "unused columns", strings.Join(preview.UnusedColumns, ","), "Till")
	equal(t, "the first order's SKU", preview.FirstOrders[0].Items[0].SKU, "007")
	equal(t, "orders after the dry run", api.Head().Count, 0)

	imported(run(table).exits(exitRefused, "These columns are not imported: Till."), 2, 0, 1)
	later := strings.NewReplacer("pending", "paid", "C;X;0", "C;X;4").Replace(table)
	imported(run(later).exits(exitRefused, "(order A): ", "--update"), 1, 1, 1)
	equal(t, "the top-up", parseLines[importer.Summary](t, run(later, "--update").exits(0).stdout.String())[0],
		importer.Summary{Updated: 1, AlreadyImported: 2})
	equal(t, "the status", parseLines[contract.Order](t, sh.run("orders", "list", "--external-id", "A"))[0].Status, contract.StatusPaid)

	run(table, "--timezone", "Mars").exits(exitUsage, `"Mars" is not a time zone`)
}

func TestAShopifyValueThatHadToChangeIsNamedWhenItLands(t *testing.T) {
	sh, _ := connected(t)
	sh.write("f", "Name,Financial Status,Currency,Total,Refunded Amount,Lineitem quantity,Lineitem name,Lineitem price\n"+
		"#1,refunded,EUR,5.00,5.40,1,Cup,5.00\n#2,paid,EUR,-5.00,0.00,-1,Cup,5.00\n")
	equal(t, "the notes", sh.start("import", "f", "--preset", "shopify").exits(0).stderr.String(), "f, row 2 (order #1): "+
		"Refunded Amount is more than Total, so the refund is only the total; metadata.refundedAmount keeps the file's 5.40\n")
	equal(t, "the notes of a repeat", sh.start("import", "f", "--preset", "shopify").exits(0).stderr.String(), "")
}

func TestTheFolderOfAnExactCSVExportHoldsTheOrdersOfAJSONLinesOne(t *testing.T) {
	sh, api := connected(t)
	sh.run("seed", "--count", "200")
	sh.run("export", "--out", "csv", "--format", "csv", "--no-escape-formulas")
	sh.run("export", "--out", "jsonl")
	other := sh.with("ORDERFEED_API_KEY=" + api.Server.Caller("other").Key)
	imported(other.start("import", "csv").exits(0), 200, 0, 0)
	imported(other.start("import", "jsonl").exits(0), 0, 200, 0)
}
