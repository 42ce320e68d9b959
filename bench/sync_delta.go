package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

func init() {
	scenarios["sync-delta"] = scenario{
		about: "a refresh of a Delta Lake table after 1% recent changes, beside its first load",
		run:   runDeltaSync,
	}
}

// deltaRun is one run of sync, with a part of the record that it prints.
type deltaRun struct {
	contract.State
	BytesFetched uint64 `json:"bytesFetched"`

	took time.Duration
	mib  float64
}

func runDeltaSync(ctx context.Context, r *rig) error {
	d, at, err := serving(ctx, r.seeded, "all")
	if err != nil {
		return err
	}
	folder := filepath.Join(r.scratch, "delta")
	var loads, refreshes latencies
	var loadBytes, refreshBytes uint64
	var peak float64
	for range rounds {
		first, err := timeDeltaSync(ctx, d, at, folder)
		if err != nil {
			return err
		}
		if err := changeOrders(ctx, d, r.Orders/100, recentOrders); err != nil {
			return err
		}
		refresh, err := timeDeltaSync(ctx, d, at, folder)
		if err != nil {
			return err
		}
		loads, refreshes = append(loads, first.took), append(refreshes, refresh.took)
		loadBytes, refreshBytes = loadBytes+first.BytesFetched, refreshBytes+refresh.BytesFetched
		peak = max(peak, first.mib, refresh.mib)
		// A first load must find no export whose parts the server could reuse.
		if err := errors.Join(deleteExports(ctx, at.sdk, ""), os.RemoveAll(folder)); err != nil {
			return err
		}
	}
	what := fmt.Sprintf("refresh of %d orders, median", r.Orders)
	reportWithin(what, refreshes.percentile(50), "first load", loads.percentile(50))
	reportFigure("bytes fetched by a refresh, mean", "%s; first load %s; %.2f times as many",
		humanize.Bytes(refreshBytes/rounds), humanize.Bytes(loadBytes/rounds), float64(refreshBytes)/float64(loadBytes))
	reportMemory("peak memory of sync", peak)
	return nil
}

// timeDeltaSync times a run. A second run then verifies the table, and must find nothing to fetch.
func timeDeltaSync(ctx context.Context, d *deployment, at *server, folder string) (deltaRun, error) {
	timed, err := syncDelta(ctx, d, at, "delta:"+folder)
	if err != nil {
		return timed, err
	}
	check, err := syncDelta(ctx, d, at, "delta:"+folder, "--verify")
	if err == nil && (check.BytesFetched > 0 || check.State != timed.State || check.Count != int64(d.rig.Orders)) {
		err = fmt.Errorf("a run reported %+v, and its check %+v", timed, check)
	}
	timed.mib = max(timed.mib, check.mib)
	return timed, err
}

func syncDelta(ctx context.Context, d *deployment, at *server, args ...string) (run deltaRun, err error) {
	var record bytes.Buffer
	command := d.command(ctx, at, append([]string{"sync"}, args...)...)
	command.Stdout = &record
	run.took, run.mib, err = runMeasured(command)
	if err != nil {
		return run, err
	}
	err = json.Unmarshal(record.Bytes(), &run)
	return run, err
}
