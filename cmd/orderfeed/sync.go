package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/terminal"
	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/replica"
	"github.com/orderfeed/orderfeed/pkg/replica/postgres"
	"github.com/orderfeed/orderfeed/pkg/replica/sqlite"
)

const sqliteScheme = "sqlite:"

type syncCommand struct {
	Target string `arg:"" help:"Where the replica is: sqlite:PATH, postgres://USER@HOST/DATABASE, delta:DIR or delta:s3://BUCKET/PREFIX."`
	Follow bool   `short:"f" help:"Go on applying changes as they happen, until Ctrl-C."`
	Verify bool   `help:"Read every row, and repair any order whose content differs from the server's."`

	Delta      deltaFlags `embed:""`
	Connection `embed:""`
}

func (*syncCommand) Help() string {
	return `The first run loads a snapshot, and later ones apply the changes since. It may be stopped at any moment. Examples:

	orderfeed sync sqlite:orders.db --follow
	orderfeed sync postgres://shop@localhost/reports --verify
	orderfeed sync delta:lake/orders

Give PostgreSQL's password in PGPASSWORD or ~/.pgpass, because other users can see a command's arguments.`
}

func (c *syncCommand) Validate() error {
	if c.isDelta() {
		return c.validateDelta()
	}
	if err := c.Delta.refuseGiven(); err != nil {
		return err
	}
	if postgres.IsURL(c.Target) {
		return nil
	}
	path, ok := strings.CutPrefix(c.Target, sqliteScheme)
	if !ok { // The text may hold a password, so the message does not repeat it.
		return errors.New("name the replica as sqlite:PATH, postgres://USER@HOST/DATABASE, delta:DIR or delta:s3://BUCKET/PREFIX")
	}
	// Other tools disagree on which file sqlite:///name means.
	if path == "" || path == ":memory:" || strings.HasPrefix(path, "//") || !isLocalPath(path) {
		return errors.New("name the replica as sqlite:PATH with the path of a local file, " +
			"such as sqlite:orders.db or sqlite:/data/orders.db")
	}
	return nil
}

type openTarget interface {
	replica.Target
	io.Closer
}

func (c *syncCommand) open(ctx context.Context) (openTarget, error) {
	if postgres.IsURL(c.Target) {
		return postgres.Open(ctx, c.Target)
	}
	return sqlite.Open(ctx, strings.TrimPrefix(c.Target, sqliteScheme))
}

func (c *syncCommand) Run(ctx context.Context, api *client.Client, out *terminal.Terminal) (err error) {
	limitMemory(syncMemoryLimit)
	if c.isDelta() {
		return c.runDelta(ctx, api, out)
	}
	target, err := c.open(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, target.Close()) }()

	bar, following := out.Bar("Syncing"), false
	progress := func(p replica.Progress) {
		if p.Note != "" {
			out.Notef("%s", p.Note)
		}
		// The client notes only a second attempt, which may be far off.
		if retry := p.Retry; retry != nil && retry.Attempt == 1 && retry.Delay >= time.Second {
			out.Notef("Trying again in %s: %s", retry.Delay.Round(time.Second), retry.Err)
		}
		if p.Phase == replica.PhaseFollowing && !following {
			following = true
			out.Notef("Caught up at sequence %d; following changes. Ctrl-C stops it.", p.Run.Sequence)
		}
		done, total := p.Run.Read, p.Run.Expected
		if p.Phase == replica.PhaseFollowing {
			done, total = 1, 1
		}
		bar.Set(done, total, fmt.Sprintf("%s: %d read, sequence %d", p.Phase, p.Run.Read, p.Run.Sequence))
	}
	run, err := replica.Sync(ctx, api, target, replica.Options{Follow: c.Follow, Verify: c.Verify, Progress: progress})
	bar.Close()
	if errors.Is(err, replica.ErrRefused) {
		err = refusedError{err}
	}
	return errors.Join(err, showRun(out, run))
}

func showRun(out *terminal.Terminal, run replica.Run) error {
	if !out.Tables {
		return out.JSON(run)
	}
	table := out.Table()
	table.Row("Run", run.ID)
	table.Row("Stopped", fmt.Sprintf("%s, after %.3fs with a lag of %.3fs", run.Stopped, run.DurationSeconds, run.LagSeconds))
	table.Row("Read", fmt.Sprintf("%d of %d expected; %d pages, %d retries", run.Read, run.Expected, run.Pages, run.Retries))
	table.Row("Orders", fmt.Sprintf("%d new, %d updated, %d unchanged, %d deleted, %d refused",
		run.New, run.Updated, run.Unchanged, run.Deleted, run.Refused))
	if run.LastCursor != "" {
		table.Row("Cursors", run.FirstCursor+" to "+run.LastCursor)
		table.Row("Server", fmt.Sprintf("%s at sequence %d, digest %s",
			counted(run.Count, "order"), run.Sequence, run.Digest))
	}
	switch {
	case run.Verified && run.ContentDigest != nil:
		table.Row("Verified", fmt.Sprintf("the rows have the server's digest and its content digest, %s", run.ContentDigest))
	case run.Verified:
		table.Row("Verified", "the rows had the server's content before the latest changes")
	default:
		table.Row("Verified", "no; a run with --verify compares every row with the server")
	}
	if run.Repaired > 0 {
		table.Row("Repaired", fmt.Sprintf("%d: %s", run.Repaired, strings.Join(run.RepairedIDs, " ")))
	}
	for _, exception := range run.Exceptions {
		table.Row("Refused", fmt.Sprintf("%s version %d: %s", exception.ID, exception.Version, exception.Cause))
	}
	return table.Flush()
}
