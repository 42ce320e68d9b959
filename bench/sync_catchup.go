package main

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/orderfeed/orderfeed/pkg/client"
)

func init() {
	scenarios["sync-catchup"] = scenario{
		about: "SQLite catching up on random updates, beside a script that upserts pages of the feed, and any --from-binary",
		run:   runSyncCatchUp,
	}
}

// follower is a program that keeps a copy of the orders.
type follower struct {
	name string
	// driver and address open the copy.
	driver, address string
	// catchUp is the command that applies the changes after a cursor.
	catchUp func(cursor string) *exec.Cmd
}

func runSyncCatchUp(ctx context.Context, r *rig) error {
	d, at, err := serving(ctx, r.seeded, "all")
	if err != nil {
		return err
	}
	syncWith := func(name, binary string) follower {
		path := filepath.Join(r.scratch, name+".db")
		return follower{name, "sqlite", path, func(string) *exec.Cmd {
			command := d.command(ctx, at, "sync", "sqlite:"+path)
			command.Path = binary
			return command
		}}
	}
	scriptPath := filepath.Join(r.scratch, "script.db")
	followers := []follower{syncWith("sync", r.binary)}
	if r.FromBinary != "" {
		followers = append(followers, syncWith("earlier sync", r.FromBinary))
	}
	firstLoads := []*exec.Cmd{d.script(ctx, at, "sync-script", scriptPath)}
	for _, f := range followers {
		firstLoads = append(firstLoads, f.catchUp(""))
	}
	for _, command := range firstLoads {
		if _, _, err := runMeasured(command); err != nil {
			return err
		}
	}
	script := func(cursor string) *exec.Cmd { return d.script(ctx, at, "sync-script", scriptPath, cursor) }
	return compareCatchUp(ctx, d, at, append(followers, follower{"script", "sqlite", scriptPath, script}))
}

// compareCatchUp updates a tenth of the orders, or at most 100,000, and times each follower. The first one is ours.
func compareCatchUp(ctx context.Context, d *deployment, at *server, followers []follower) error {
	events := min(d.rig.Orders/10, 100_000)
	times := make([]latencies, len(followers))
	var peak float64
	for range rounds {
		before, err := at.sdk.OrderDigest(ctx)
		if err != nil {
			return err
		}
		if err := updateAtRandom(ctx, at.sdk, followers[0], events); err != nil {
			return err
		}
		head, err := at.sdk.OrderDigest(ctx)
		if err := cmp.Or(err, d.flushToDisk(ctx)); err != nil {
			return err
		}
		for i, f := range followers {
			took, mib, err := runMeasured(f.catchUp(before.FeedCursor))
			if err := cmp.Or(err, checkCopy(ctx, f.driver, f.address, head.State)); err != nil {
				return fmt.Errorf("%s: %w", f.name, err)
			}
			times[i] = append(times[i], took/time.Duration(events))
			if i == 0 {
				peak = max(peak, mib)
			}
		}
	}
	for i := 1; i < len(followers); i++ {
		what := fmt.Sprintf("each of %d random updates, median", events)
		reportSpeedUp(what, times[0].percentile(50), followers[i].name, times[i].percentile(50))
	}
	reportMemory("peak memory of catching up", peak)
	return nil
}

// updateAtRandom gives new notes to orders that it picks from a copy.
func updateAtRandom(ctx context.Context, sdk *client.Client, from follower, count int) error {
	db, err := sql.Open(from.driver, from.address)
	if err != nil {
		return err
	}
	defer db.Close()
	rows, err := db.QueryContext(ctx, "SELECT id FROM orders ORDER BY random() LIMIT $1", count)
	if err != nil {
		return err
	}
	defer rows.Close()
	writers, ctx := errgroup.WithContext(ctx)
	writers.SetLimit(32)
	for rows.Next() && ctx.Err() == nil {
		var id string
		if err := rows.Scan(&id); err != nil {
			return err
		}
		writers.Go(func() error {
			note := fmt.Sprint("Leave it with the neighbour at number ", rand.Int64())
			_, err := sdk.PatchOrder(ctx, id, client.OrderPatch{Note: client.Set(note)})
			return err
		})
	}
	return cmp.Or(writers.Wait(), rows.Err())
}
