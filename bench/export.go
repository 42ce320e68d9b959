package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/orderfeed/orderfeed/internal/localstack"
	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func init() {
	scenarios["export"] = scenario{
		about: "a full export, POST to COMPLETED, beside mongoexport and mongodump",
		run:   runExport,
	}
	scenarios["export-alone"] = scenario{
		about: "a full export with no baseline, for sizes at which mongoexport takes too long",
		run:   runExportAlone,
	}
	scenarios["export-formats"] = scenario{
		about: "full exports in each format, and the service's memory",
		run:   runExportFormats,
	}
}

func runExport(ctx context.Context, r *rig) error {
	d, err := r.seeded(ctx)
	if err != nil {
		return err
	}
	ours, err := medianExport(ctx, d, contract.ExportRequest{}, r.Orders)
	if err != nil {
		return err
	}
	dump, err := medianDump(ctx, d)
	if err != nil {
		return err
	}
	usual, err := timeMongoTool(ctx, d, "mongoexport", `"$@" | gzip -1`)
	if err != nil {
		return err
	}
	reportSpeedUp("gzipped JSON Lines, stored in S3", ours.took, "mongoexport | gzip -1", usual)
	reportWithin("the same", ours.took, "bare mongodump, discarded", dump)
	reportWithin("the first part ready", ours.firstPart, "the whole", ours.took)
	reportMemory("the export service's peak", ours.mib)
	return nil
}

func runExportAlone(ctx context.Context, r *rig) error {
	d, err := r.seeded(ctx)
	if err != nil {
		return err
	}
	run, err := medianExport(ctx, d, contract.ExportRequest{}, r.Orders)
	if err == nil {
		reportFigure(fmt.Sprint(r.Orders, " orders, gzipped JSON Lines"), "%s; %.0f orders/s",
			short(run.took), float64(r.Orders)/run.took.Seconds())
		reportMemory("the export service's peak", run.mib)
	}
	return err
}

// medianDump times mongodump with its output discarded.
func medianDump(ctx context.Context, d *deployment) (time.Duration, error) {
	var dumps latencies
	for range rounds {
		took, err := timeMongoTool(ctx, d, "mongodump", `"$@" --out=-`)
		if err != nil {
			return 0, err
		}
		dumps = append(dumps, took)
	}
	return dumps.percentile(50), nil
}

// timeMongoTool times a shell pipeline in which "$@" is the tool reading the live orders. Its output is discarded.
func timeMongoTool(ctx context.Context, d *deployment, tool, pipeline string) (time.Duration, error) {
	program, err := localstack.FindProgram(ctx, tool, os.Stderr)
	if err != nil {
		return 0, err
	}
	command := exec.CommandContext(ctx, "bash", "-o", "pipefail", "-c", pipeline+" >/dev/null", "bash",
		program, "--quiet", "--uri="+d.mongoURI, "--collection=orders")
	command.Stderr = os.Stderr
	return timed(command.Run)
}

func runExportFormats(ctx context.Context, r *rig) error {
	d, err := r.seeded(ctx)
	if err != nil {
		return err
	}
	var lines exportRun
	for _, request := range []contract.ExportRequest{
		{Format: contract.FormatJSONL, Compression: contract.CompressionGzip},
		{Format: contract.FormatJSONL, Compression: contract.CompressionZstd},
		{Format: contract.FormatJSONL, Compression: contract.CompressionNone},
		{Format: contract.FormatCSV, Compression: contract.CompressionGzip},
		{Format: contract.FormatParquet, Compression: contract.CompressionGzip},
	} {
		run, err := medianExport(ctx, d, request, r.Orders)
		if err != nil {
			return err
		}
		name := fmt.Sprint(request.Format, ", ", request.Compression)
		reportFigure(name, "%s; %.0f orders/s; %.0f MB",
			short(run.took), float64(r.Orders)/run.took.Seconds(), float64(run.bytes)/1e6)
		if lines.took == 0 {
			lines = run
		} else if request.Format != contract.FormatJSONL {
			reportWithin(name, run.took, "JSON Lines", lines.took)
		}
		reportMemory(name+": the service's peak", run.mib)
	}
	return nil
}

// exportRun is what one export took.
type exportRun struct {
	id              string
	took, firstPart time.Duration
	bytes           int64
	parts, reused   int
	// mib is the peak memory of the export service.
	mib float64
}

// medianExport times first exports, which have nothing to reuse.
func medianExport(ctx context.Context, d *deployment, request contract.ExportRequest, records int) (exportRun, error) {
	return medianOnNewProcesses(ctx, d, func(sdk *client.Client) (exportRun, error) {
		if err := deleteExports(ctx, sdk, ""); err != nil {
			return exportRun{}, err
		}
		return timeExport(ctx, sdk, request, records)
	})
}

// medianOnNewProcesses runs an export on a new process each round, so that none gains from an earlier one. It returns
// the round of median time, with the highest peak of all.
func medianOnNewProcesses(ctx context.Context, d *deployment, export func(*client.Client) (exportRun, error)) (exportRun, error) {
	runs, peak := make([]exportRun, rounds), 0.0
	for i := range runs {
		service, err := d.serve(ctx, "export")
		if err != nil {
			return exportRun{}, err
		}
		runs[i], err = export(service.sdk)
		if err != nil {
			return exportRun{}, err
		}
		mib, err := peakMiB(service.command.Process)
		service.stop()
		if err != nil {
			return exportRun{}, err
		}
		peak = max(peak, mib)
	}
	slices.SortFunc(runs, func(a, b exportRun) int { return int(a.took - b.took) })
	runs[rounds/2].mib = peak
	return runs[rounds/2], nil
}

// deleteExports deletes the tenant's exports, except the one with the id.
func deleteExports(ctx context.Context, sdk *client.Client, except string) error {
	for export, err := range sdk.Exports(ctx, client.ExportQuery{}) {
		if err == nil && export.ID != except {
			err = sdk.DeleteExport(ctx, export.ID)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// timeExport times a first export, and deletes it.
func timeExport(ctx context.Context, sdk *client.Client, request contract.ExportRequest, records int) (exportRun, error) {
	run, err := timeKeptExport(ctx, sdk, request, records)
	if err != nil {
		return run, err
	}
	if run.reused > 0 {
		return run, fmt.Errorf("what was to be a first export reused %d parts", run.reused)
	}
	return run, sdk.DeleteExport(ctx, run.id)
}

// timeKeptExport times an export from its POST until the client sees it completed, and checks its count.
func timeKeptExport(
	ctx context.Context, sdk *client.Client, request contract.ExportRequest, records int,
) (run exportRun, err error) {
	started := time.Now()
	export, err := sdk.CreateExport(ctx, request)
	if err != nil {
		return run, err
	}
	for export, err = range sdk.WatchExport(ctx, export.ID) {
		if err != nil {
			return run, err
		}
		run.took = time.Since(started)
		if run.firstPart == 0 && export.Progress.PartsDone > 0 {
			run.firstPart = run.took
		}
	}
	if *export.RecordCount != int64(records) {
		return run, fmt.Errorf("the export has %d orders, not %d", *export.RecordCount, records)
	}
	for _, part := range export.Parts {
		run.bytes += part.Bytes
	}
	run.id, run.parts, run.reused = export.ID, len(export.Parts), export.Progress.PartsReused
	return run, nil
}
