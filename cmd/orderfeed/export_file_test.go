package main

import (
	"bytes"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/orderfeed/orderfeed/app"
	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/order/ordertest"
	"github.com/orderfeed/orderfeed/internal/order/tabular"
	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func savedFile(sh shell, name string, compression contract.Compression) []byte {
	sh.t.Helper()
	data, err := os.ReadFile(sh.path(name))
	apptest.Must(sh.t, err)
	reader, err := client.Decompress(bytes.NewReader(data), compression)
	apptest.Must(sh.t, err)
	defer reader.Close()
	data, err = io.ReadAll(reader)
	apptest.Must(sh.t, err)
	return data
}

func TestAnExportInManyPartsBecomesOneFileWithOneHeader(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	d.Config.Export.PartOrders = 10
	api := d.Serve(app.All).Caller("shop")
	ids := api.Seed(60)
	slices.Sort(ids)
	sh := newShell(t, "ORDERFEED_URL="+api.URL, "ORDERFEED_API_KEY="+api.Key, "TMPDIR=.")

	sh.write("orders.csv", "an earlier file")
	result := exported(sh.start("export", "--out", "orders.csv", "--rows", "orders").exits(0))
	equal(t, "the file", result.File, "orders.csv")
	equal(t, "it had many parts", result.Parts > 3, true)
	csv := savedFile(sh, "orders.csv", contract.CompressionNone)
	equal(t, "byte-order marks", bytes.Count(csv, []byte(tabular.ByteOrderMark)), 1)
	var firstCells []string
	for _, row := range ordertest.Cells(t, csv) {
		firstCells = append(firstCells, row[0])
	}
	equal(t, "the first column", strings.Join(firstCells, " "), "id "+strings.Join(ids, " "))

	equal(t, "standard output", sh.run("export", "--out", "-", "--id", result.ID), string(csv))
	sh.start("export", "--out", "orders.xlsx", "--id", result.ID).exits(exitFailed, "has the format csv")
	sh.run("export", "--out", "ORDERS.CSV.GZ", "--rows", "orders")
	equal(t, "the compressed file", string(savedFile(sh, "ORDERS.CSV.GZ", contract.CompressionGzip)), string(csv))
	equal(t, "JSON Lines", sh.run("export", "--out", "-"), sh.run("orders", "list", "--limit", "100"))

	equal(t, "Parquet rows", len(ordertest.ReadParquet(t, []byte(sh.run("export", "--out", "-", "--format", "parquet")))), 60)

	reader, writer, err := os.Pipe()
	apptest.Must(t, errors.Join(err, reader.Close()))
	defer writer.Close()
	unread := sh.command("export", "--out", "-")
	unread.Stdout = writer
	unread.start().exits(exitClosedPipe)

	apptest.Must(t, api.SDK.DeleteOrder(t.Context(), ids[0]))
	sh.run("export", "--out", "changes.jsonl.zst", "--since", result.FeedCursor)
	changes := parseLines[contract.Order](t, string(savedFile(sh, "changes.jsonl.zst", contract.CompressionZstd)))
	equal(t, "only a tombstone", len(changes) == 1 && changes[0].Deleted, true)
	equal(t, "the files", strings.Join(filesIn(t, sh.dir), " "), "ORDERS.CSV.GZ changes.jsonl.zst orders.csv")
}

func TestTheOrdersPaidInAMonthAreOneWorkbookThatAFailedExportKeeps(t *testing.T) {
	sh, api := connected(t)
	paid := func(day, email string, more ...string) string {
		return api.Create(append(more, `"createdAt":"2024-11-01","email":"`+email+`","paidAt":"`+day+`"`)...).ID
	}
	want := paid("2024-12-31", "ada@example.com")
	paid("2025-01-01", "ada@example.com", `"note":"`+strings.Repeat("n", 40_000)+`"`)
	dayBefore := paid("2024-11-30", "ada@example.com")
	paid("2024-12-15", "bob@example.com")
	undated := api.Create(`"createdAt":"2024-12-02","email":"ada@example.com","status":"PAID"`).ID
	sh.start("export", "--out", "december.xlsx", "--paid-from", "2024-12-01", "--paid-to", "2024-12-31", "--email", "ADA@example.com").
		exits(0, undated, "without paidAt")
	sh.start("export", "--out", "december.xlsx").exits(exitFailed, string(contract.CodeExportTooLarge), "note")
	equal(t, "orders with the SKU", sh.run("export", "--out", "-", "--sku", "none"), "")
	inNewYork := sh.run("export", "--out", "-", "--paid-to", "2024-11-29", "--timezone", "America/New_York")
	equal(t, "midnight in UTC is the day before in New York", strings.Contains(inNewYork, dayBefore), true)

	book, err := excelize.OpenFile(sh.path("december.xlsx"))
	apptest.Must(t, err)
	rows, err := book.GetRows("Orders")
	apptest.Must(t, err)
	equal(t, "the rows", len(rows), 2)
	equal(t, "the order", rows[1][0], want)

	for reason, args := range map[string]string{
		"does not fit":       "a.csv --format jsonl",
		"fit the name":       "a.csv --compression gzip",
		"must be JSON Lines": "- --format csv --since x",
		"compressed already": "a.xlsx.gz",
		"for one file":       "a.json",
		"not a time zone":    "a.xlsx --to-date 2024-12-31 --timezone Berlin",
		"always in UTC":      "a.xlsx --timezone Europe/Berlin",
	} {
		sh.start(strings.Fields("export --out "+args)...).exits(exitUsage, reason)
	}
	inParts := exported(sh.start("export", "--out", "b.parquet/", "--format", "parquet").exits(0))
	sh.start("export", "--out", "b.parquet", "--id", inParts.ID).exits(0)
	equal(t, "the folder has a manifest", slices.Contains(filesIn(t, sh.path("b.parquet")), client.ManifestFile), true)
	sh.start("export", "--out", "c.parquet", "--id", inParts.ID).exits(exitFailed, "cannot be joined")
	equal(t, "the files", strings.Join(filesIn(t, sh.dir), " "), "b.parquet december.xlsx")
}
