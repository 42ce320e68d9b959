package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

func init() {
	scenarios["import-table"] = scenario{
		about: "orderfeed import of a CSV file in which the rows of each order lie far apart",
		run:   runImportTable,
	}
}

const rowsPerOrder = 4

func runImportTable(ctx context.Context, r *rig) error {
	file := filepath.Join(r.scratch, "sales.csv")
	defer os.Remove(file)
	if err := writeScatteredTable(file, r.Orders); err != nil {
		return err
	}
	d, server, err := serving(ctx, r.empty, "orders")
	if err != nil {
		return err
	}
	took, mib, err := d.timeLoad(ctx, d.command(ctx, server, "import", file, "--set", "currency=EUR",
		"--map", "externalId=Invoice", "--map", "createdAt=Date", "--map", "customerId=Customer", "--map", "items.sku=Code",
		"--map", "items.name=Description", "--map", "items.quantity=Quantity", "--map", "items.unitPrice=Price"))
	if err == nil {
		reportFigure(fmt.Sprintf("%d rows of %d orders", r.Orders*rowsPerOrder, r.Orders), "%s", short(took))
		reportMemory("import's peak memory", mib)
	}
	return err
}

// writeScatteredTable writes each order's first row, then each one's second, and so on.
func writeScatteredTable(path string, orders int) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	buffer := bufio.NewWriter(file)
	fmt.Fprintln(buffer, "Invoice,Date,Customer,Code,Description,Quantity,Price")
	for row := range orders * rowsPerOrder {
		order := row % orders
		at := time.Date(2020, 1, 1, 0, 0, order, 0, time.UTC).Format(time.RFC3339)
		fmt.Fprintf(buffer, "%d,%s,c%d,P%d,Product number %[4]d,%d,%d.95\n", 500_000+order, at, order%9973, row%4001, row%5+1, row%40)
	}
	return errors.Join(buffer.Flush(), file.Sync(), file.Close())
}
