package main

import (
	"context"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"time"

	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func init() {
	scenarios["readers"] = scenario{
		about: "every way to read all of the orders, once each, with the commands' memory",
		run:   runReaders,
	}
}

// reading is one pass over count orders or events. Only a command has mib, its peak memory.
type reading struct {
	took  time.Duration
	count int
	mib   float64
}

func runReaders(ctx context.Context, r *rig) error {
	d, all, err := serving(ctx, r.seeded, "all")
	if err != nil {
		return err
	}
	return timeReaders(ctx, d, all, func(what string, run reading) {
		memory := ""
		if run.mib > 0 {
			memory = fmt.Sprintf("; %.0f MiB", run.mib)
		}
		reportFigure(what, "%s; %s each%s", short(run.took), short(run.took/time.Duration(run.count)), memory)
	})
}

func timeReaders(ctx context.Context, d *deployment, all *server, report func(what string, run reading)) error {
	head, err := all.sdk.OrderDigest(ctx)
	if err != nil {
		return err
	}
	js, err := d.jetStream(d.nats.SubscriberURL)
	if err != nil {
		return err
	}
	folder, err := os.MkdirTemp(d.rig.scratch, "readers")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	live, events, replica := int(head.Count), int(head.Sequence), "sqlite:"+filepath.Join(folder, "replica.db")
	export := func(format contract.ExportFormat) func() error {
		return func() error {
			_, err := timeExport(ctx, all.sdk, contract.ExportRequest{Format: format}, live)
			return err
		}
	}
	var run reading
	command := func(args ...string) func() error {
		return func() (err error) {
			_, run.mib, err = runMeasured(d.command(ctx, all, args...))
			return err
		}
	}
	for _, step := range []struct {
		what  string
		count int
		run   func() error
	}{
		{"mongodump (the floor)", live, func() error {
			_, err := timeMongoTool(ctx, d, "mongodump", `"$@" --out=-`)
			return err
		}},
		{"export, JSON Lines", live, export(contract.FormatJSONL)},
		{"export, CSV", live, export(contract.FormatCSV)},
		{"export, Parquet", live, export(contract.FormatParquet)},
		{"feed over HTTP, an event", events, func() error { return readOverHTTP(ctx, all, d.key, events) }},
		{"feed over NATS, an event", events, func() error { return readOverNATS(ctx, js, tenant, events) }},
		{"SDK Orders, decoded", live, func() error { return drain(all.sdk.Orders(ctx, client.OrderQuery{})) }},
		{"SDK Changes, an event", events, func() error { return drain(all.sdk.Changes(ctx, client.FeedQuery{})) }},
		{"orderfeed orders list", live, command("orders", "list")},
		{"orderfeed changes, an event", events, command("changes")},
		{"orderfeed export", live, command("export", "--out", filepath.Join(folder, "export"))},
		{"orderfeed sync", live, command("sync", replica)},
		{"orderfeed sync --verify", live, command("sync", "--verify", replica)},
	} {
		run = reading{count: step.count}
		run.took, err = timed(step.run)
		if err != nil {
			return fmt.Errorf("%s: %w", step.what, err)
		}
		report(step.what, run)
	}
	return nil
}

func drain[Item any](items iter.Seq2[Item, error]) error {
	for _, err := range items {
		if err != nil {
			return err
		}
	}
	return nil
}
