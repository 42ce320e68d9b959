package main

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

func init() {
	scenarios["sync"] = scenario{
		about: "a first sync into SQLite, beside a script that pages by 1,000 and upserts",
		run:   runSync,
	}
}

func runSync(ctx context.Context, r *rig) error {
	d, at, err := serving(ctx, r.seeded, "all")
	if err != nil {
		return err
	}
	head, err := at.sdk.OrderDigest(ctx)
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	path := filepath.Join(r.scratch, "replica.db")
	sides := []func() *exec.Cmd{
		func() *exec.Cmd { return d.command(ctx, at, "sync", "sqlite:"+path) },
		func() *exec.Cmd {
			script := exec.CommandContext(ctx, self, path)
			script.Env = d.environment("ORDERFEED_URL="+at.url, childVariable+"=sync-script")
			return script
		},
	}
	var times [2]latencies
	var peak float64
	for range rounds {
		for side, command := range sides {
			took, mib, err := timeCopy(ctx, command(), path, head.State)
			if err != nil {
				return err
			}
			times[side] = append(times[side], took)
			if side == 0 {
				peak = max(peak, mib)
			}
		}
	}
	what := fmt.Sprintf("first sync of %d orders, median", head.Count)
	reportSpeedUp(what, times[0].percentile(50), "script", times[1].percentile(50))
	reportMemory("peak memory of sync", peak)
	return nil
}

// timeCopy runs a command that copies the orders to path. It then checks the copy and removes it.
func timeCopy(
	ctx context.Context, command *exec.Cmd, path string, want contract.State,
) (took time.Duration, mib float64, err error) {
	defer os.Remove(path)
	took, mib, err = runMeasured(command)
	if err != nil {
		return 0, 0, err
	}
	got, err := copiedState(ctx, path)
	if err == nil && got != want {
		err = fmt.Errorf("%v copied %+v, not %+v", command.Args, got, want)
	}
	return took, mib, err
}

func copiedState(ctx context.Context, path string) (state contract.State, err error) {
	db, err := sql.Open("sqlite", path)
	if err != nil {
		return state, err
	}
	defer db.Close()
	rows, err := db.QueryContext(ctx, "SELECT id, version FROM orders")
	if err != nil {
		return state, err
	}
	defer rows.Close()
	for rows.Next() {
		var id string
		var version int64
		if err := rows.Scan(&id, &version); err != nil {
			return state, err
		}
		state.Count++
		state.Digest += contract.OrderDigest(id, version)
	}
	return state, rows.Err()
}
