package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/internal/localstack"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func init() {
	scenarios["import"] = scenario{
		about: "orderfeed import, relay running, beside mongoimport of the same orders with the same indexes; CSV; a top-up",
		run:   runImport,
	}
}

func runImport(ctx context.Context, r *rig) error {
	mongoimport, err := localstack.FindProgram(ctx, "mongoimport", os.Stderr)
	if err != nil {
		return err
	}
	file := filepath.Join(r.scratch, "orders.jsonl")
	defer os.Remove(file)
	if err := writeSampleFile(file, r.Orders, 0); err != nil {
		return err
	}
	d, server, err := serving(ctx, r.empty, "orders")
	if err != nil {
		return err
	}
	ours, mib, err := d.timeLoad(ctx, d.command(ctx, server, "import", file))
	if err != nil {
		return err
	}
	if err := timeOtherImports(ctx, r, d, server, ours); err != nil {
		return err
	}
	indexes, err := writeMongoimportFile(ctx, d, file)
	if err != nil {
		return fmt.Errorf("write mongoimport's file: %w", err)
	}
	// One worker is mongoimport's default, and four is as many batches as import keeps in flight.
	for _, workers := range []int{1, 4} {
		r.cleanUp()
		theirs, err := timeMongoimport(ctx, r, mongoimport, file, indexes, workers)
		if err != nil {
			return err
		}
		reportSpeedUp(fmt.Sprintf("import of %d orders", r.Orders), ours, fmt.Sprintf("mongoimport -j %d", workers), theirs)
	}
	reportMemory("import's peak memory", mib)
	return nil
}

// timeOtherImports times the orders that the deployment has loaded as a CSV file, and then a top-up of them.
func timeOtherImports(ctx context.Context, r *rig, d *deployment, loaded *server, first time.Duration) error {
	table, topUp := filepath.Join(r.scratch, "table"), filepath.Join(r.scratch, "top-up.jsonl")
	defer os.RemoveAll(table)
	defer os.Remove(topUp)
	if err := writeSampleFile(topUp, r.Orders, 100); err != nil {
		return err
	}
	took, _, err := d.timeLoad(ctx, d.command(ctx, loaded, "import", topUp, "--update"))
	if err != nil {
		return err
	}
	reportSpeedUp("--update with 1% changed", took, "the first import", first)

	exporter, err := d.serve(ctx, "all")
	if err != nil {
		return err
	}
	export := d.command(ctx, exporter, "export", "--format", "csv", "--compression", "none", "--no-escape-formulas", "--out", table)
	if _, _, err := runMeasured(export); err != nil {
		return err
	}
	exporter.stop()
	parts, err := filepath.Glob(filepath.Join(table, "*.csv"))
	if err != nil {
		return err
	}
	other, server, err := serving(ctx, r.empty, "orders")
	if err != nil {
		return err
	}
	took, mib, err := other.timeLoad(ctx, other.command(ctx, server, append([]string{"import"}, parts...)...))
	server.stop()
	if err == nil {
		reportWithin("the same orders as CSV", took, "JSON Lines", first)
		reportMemory("its peak memory", mib)
	}
	return err
}

// writeSampleFile gives each order an external id. Unless changeEvery is 0, one in that many has another note.
func writeSampleFile(path string, count, changeEvery int) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	buffer := bufio.NewWriter(file)
	encoder := json.NewEncoder(buffer)
	number, giveID := 0, numbered()
	reshape := func(order *contract.Order) {
		number++
		giveID(order)
		if changeEvery > 0 && number%changeEvery == 0 {
			order.Note = "Changed in the shop"
		}
	}
	for batch := range sampleBatches(1, count, reshape) {
		for _, order := range batch {
			_ = encoder.Encode(order) // Flush reports it.
		}
	}
	return errors.Join(buffer.Flush(), file.Sync(), file.Close())
}

// timeLoad runs a command that must fill the collection of orders, and tells its time and peak memory.
func (d *deployment) timeLoad(ctx context.Context, command *exec.Cmd) (took time.Duration, mib float64, err error) {
	if err := d.flushToDisk(ctx); err != nil {
		return 0, 0, err
	}
	took, mib, err = runMeasured(command)
	if err != nil {
		return 0, 0, err
	}
	count, err := d.db.Collection(ordersCollection).CountDocuments(ctx, bson.M{})
	if err != nil {
		return 0, 0, fmt.Errorf("count the loaded orders: %w", err)
	}
	if count != int64(d.rig.Orders) {
		err = fmt.Errorf("%s loaded %d orders of %d", filepath.Base(command.Path), count, d.rig.Orders)
	}
	return took, mib, err
}
