package main

import (
	"cmp"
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
	path := filepath.Join(r.scratch, "replica.db")
	var ours, theirs latencies
	var peak float64
	for range rounds {
		took, mib, err := timeCopy(ctx, d.command(ctx, at, "sync", "sqlite:"+path), path, head.State)
		if err != nil {
			return err
		}
		ours, peak = append(ours, took), max(peak, mib)
		took, _, err = timeCopy(ctx, d.script(ctx, at, "sync-script", path), path, head.State)
		if err != nil {
			return err
		}
		theirs = append(theirs, took)
	}
	what := fmt.Sprintf("first sync of %d orders, median", head.Count)
	reportSpeedUp(what, ours.percentile(50), "script", theirs.percentile(50))
	reportMemory("peak memory of sync", peak)
	return nil
}

// script runs one of children as a client of the server.
func (d *deployment) script(ctx context.Context, at *server, child string, args ...string) *exec.Cmd {
	self, err := os.Executable()
	script := exec.CommandContext(ctx, self, args...)
	script.Env = d.environment("ORDERFEED_URL="+at.url, childVariable+"="+child)
	script.Err = cmp.Or(err, script.Err)
	return script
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
	return took, mib, checkCopy(ctx, "sqlite", path, want)
}

// checkCopy compares the ids and versions in the table "orders" of a database with the server's.
func checkCopy(ctx context.Context, driver, address string, want contract.State) error {
	db, err := sql.Open(driver, address)
	if err != nil {
		return err
	}
	defer db.Close()
	rows, err := db.QueryContext(ctx, "SELECT id, version FROM orders")
	if err != nil {
		return err
	}
	defer rows.Close()
	var got contract.State
	for rows.Next() {
		var id string
		var version int64
		if err := rows.Scan(&id, &version); err != nil {
			return err
		}
		got.Count++
		got.Digest += contract.OrderDigest(id, version)
	}
	if rows.Err() == nil && got != want {
		return fmt.Errorf("a copy holds %+v, not %+v", got, want)
	}
	return rows.Err()
}
