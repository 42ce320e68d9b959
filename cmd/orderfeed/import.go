package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/importer"
	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/orderfile"
	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/terminal"
	"github.com/orderfeed/orderfeed/pkg/client"
)

type importCommand struct {
	Files  []string `arg:"" name:"file" help:"CSV, TSV, XLSX, JSON Lines or a JSON array; an export's folder; or - for standard input."`
	DryRun bool     `help:"Check everything and print counts, totals and the first orders. Write nothing."`
	Update bool     `help:"Replace the orders that have changed in the file since they were imported."`
	Label  string   `placeholder:"TEXT" help:"Name the source of orders that have no externalId. Use the same label each time."`

	tableFlags `embed:"" group:"Tables"`
	Connection `embed:""`
}

func (*importCommand) Help() string {
	return `A table has a row for each item, and rows with one externalId are one order. Bad orders are reported and the others land.
Running it again, after an interruption or after fixing rows, creates only the orders that are missing. Examples:

	orderfeed import orders_export.csv --preset shopify --dry-run
	orderfeed import sales.xlsx --map externalId=Invoice --map items.sku=Code --set currency=GBP
	orderfeed import orders.jsonl.gz --update`
}

func (c *importCommand) Validate() error {
	for _, file := range c.Files {
		if urlLike.MatchString(file) {
			return errors.New("import reads local files, not URLs; download the file first, or pipe it in")
		}
	}
	return c.readOptions()
}

func (c *importCommand) Run(ctx context.Context, api *client.Client, out *terminal.Terminal) error {
	limitMemory(importMemoryLimit)
	began := time.Now()
	c.options.Labelled = c.Label != ""
	input, err := orderfile.Find(c.Files, c.options)
	if err == nil {
		err = scanWithBar(ctx, input, out)
	}
	if err != nil {
		return err
	}
	columns := input.Columns()
	if len(columns.SkippedSheets) > 0 {
		out.Notef("These sheets are hidden or lack the columns, and are not imported: %s.", strings.Join(columns.SkippedSheets, ", "))
	}
	if len(columns.Unused) > 0 && !c.DryRun {
		out.Notef("These columns are not imported: %s.", strings.Join(columns.Unused, ", "))
	}
	preview := newImportPreview(columns)
	summary, err := c.send(ctx, api, input, preview, out)
	if summary == (importer.Summary{}) {
		if err != nil {
			return err
		}
		out.Notef("The input is empty.")
	}
	var printErr error
	if c.DryRun {
		printErr = preview.print(out, summary)
	} else {
		printErr = out.Result(summary, "Created %s in %s; %d updated, %d already imported, %d refused.",
			counted(summary.Created, "order"), since(began), summary.Updated, summary.AlreadyImported, summary.Refused)
	}
	if err != nil && !c.DryRun {
		out.Notef("The import is unfinished. Running it again doubles no order.")
	}
	if err == nil && summary.Refused > 0 {
		err = refusedError{fmt.Errorf("%d of %s refused; fix them and run the same command again",
			summary.Refused, counted(accepted(summary)+summary.Refused, "order"))}
	}
	return cmp.Or(printErr, err)
}

func accepted(s importer.Summary) int64 { return s.Created + s.Updated + s.AlreadyImported }

func scanWithBar(ctx context.Context, input *orderfile.Input, out *terminal.Terminal) error {
	bar := out.Bar("Reading")
	defer bar.Close()
	done := make(chan error, 1)
	go func() { done <- input.Scan(ctx) }()
	ticker := time.NewTicker(100 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case err := <-done:
			return err
		case <-ctx.Done(): // Nothing waits for the scan, as a read of a pipe cannot be interrupted.
			return ctx.Err()
		case <-ticker.C:
			read, total := input.Progress()
			bar.Set(read, total, humanize.IBytes(uint64(read)))
		}
	}
}

func (c *importCommand) send(
	ctx context.Context, api *client.Client, input *orderfile.Input, preview *importPreview, out *terminal.Terminal,
) (importer.Summary, error) {
	config := importer.Config{Source: input, Label: c.Label, Update: c.Update, DryRun: c.DryRun}
	activity := "Importing"
	if c.DryRun {
		activity = "Checking"
	}
	config.Accepted = func(outcome importer.Outcome) {
		for _, adjustment := range outcome.Adjustments {
			out.Notef("%s: %s", outcome.Place, adjustment)
		}
		if c.DryRun {
			preview.add(outcome)
		}
	}
	bar := out.Bar(activity)
	defer bar.Close()
	config.Progress = func(p importer.Progress) { bar.Set(p.Bytes, p.BytesTotal, counted(accepted(p.Summary), "order")) }
	config.Refused = func(refusal importer.Refusal) { out.Notef("%s: %s", refusal.Place, describeRefusal(refusal)) }
	return importer.Run(ctx, api, config)
}

func describeRefusal(refusal importer.Refusal) string {
	cause := *refusal.Cause
	if len(cause.Details) == 0 {
		return strings.Join(append([]string{cause.Message}, faults(&cause)...), "; ")
	}
	cause.Details = slices.Clone(cause.Details)
	for i, detail := range cause.Details {
		cause.Details[i].Field = refusal.Place.Field(detail.Field)
	}
	return strings.Join(faults(&cause), "; ")
}
