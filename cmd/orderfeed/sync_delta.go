package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/delta"
	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/terminal"
	"github.com/orderfeed/orderfeed/pkg/client"
)

const (
	deltaScheme   = "delta:"
	defaultEvery  = 5 * time.Minute
	defaultRetain = 24 * time.Hour
)

// bucketURL matches s3://BUCKET/PREFIX. It leaves out what other tools would read as a password, a port or a query.
var bucketURL = regexp.MustCompile(`^s3://([\w.-]+)(?:/((?:[^/?#]+/?)*))?$`)

// deltaFlags are pointers, so that one that is given for another target can be refused.
type deltaFlags struct {
	Every  *time.Duration `group:"Delta Lake" placeholder:"5m" help:"How often --follow refreshes the table."`
	Retain *time.Duration `group:"Delta Lake" placeholder:"24h" help:"How long replaced files stay, for readers of earlier versions."`
}

func (f deltaFlags) refuseGiven() error {
	if f != (deltaFlags{}) {
		return errors.New("--every and --retain are only for a Delta Lake table")
	}
	return nil
}

func (c *syncCommand) isDelta() bool { return strings.HasPrefix(c.Target, deltaScheme) }

func (c *syncCommand) validateDelta() error {
	location := strings.TrimPrefix(c.Target, deltaScheme)
	// Other tools disagree on which folder delta:///name means, and no shell expands a ~ after the colon.
	isFolder := location != "" && isLocalPath(location) && !strings.HasPrefix(location, "//") && !strings.HasPrefix(location, "~")
	switch every, retain := c.Delta.Every, c.Delta.Retain; {
	case !isFolder && !bucketURL.MatchString(location):
		return errors.New("name the table as delta:DIR or delta:s3://BUCKET/PREFIX, such as delta:orders or delta:/data/orders")
	case every != nil && !c.Follow:
		return errors.New("--every needs --follow")
	case every != nil && *every <= 0:
		return errors.New("--every must be more than 0")
	case retain != nil && *retain < 0:
		return errors.New("--retain must not be negative")
	}
	return nil
}

func (c *syncCommand) openDelta(ctx context.Context) (delta.Storage, error) {
	location := strings.TrimPrefix(c.Target, deltaScheme)
	if match := bucketURL.FindStringSubmatch(location); match != nil {
		return delta.OpenBucket(ctx, match[1], match[2])
	}
	return delta.Folder(location), nil
}

func (c *syncCommand) runDelta(ctx context.Context, api *client.Client, out *terminal.Terminal) error {
	storage, err := c.openDelta(ctx)
	if err != nil {
		return err
	}
	collectSooner()
	bar := out.Bar("Syncing")
	run, err := delta.Sync(ctx, api, storage, delta.Options{
		Follow: c.Follow, Verify: c.Verify, Release: buildVersion(),
		Every:  *cmp.Or(c.Delta.Every, new(defaultEvery)),
		Retain: *cmp.Or(c.Delta.Retain, new(defaultRetain)),
		Progress: func(p delta.Progress) {
			switch {
			case p.Note != "":
				out.Notef("%s", p.Note)
			case p.Verifying:
				bar.Set(p.Done, p.Total, counted(p.Done, "file")+" verified")
			default:
				bar.Set(p.Done, p.Total, counted(p.Done, "order")+" exported")
			}
		},
	})
	bar.Close()
	return errors.Join(err, showDeltaRun(out, run))
}

func showDeltaRun(out *terminal.Terminal, run delta.Run) error {
	if !out.Tables {
		return out.JSON(run)
	}
	table := out.Table()
	table.Row("Stopped", fmt.Sprintf("%s, after %.3fs and %s", run.Stopped, run.DurationSeconds, counted(run.Commits, "commit")))
	table.Row("Files", fmt.Sprintf("%d fetched (%s), %d kept, %d repaired, %d deleted",
		run.FilesFetched, humanize.Bytes(uint64(run.BytesFetched)), run.FilesKept, run.Repaired, run.FilesDeleted))
	if run.TableVersion != nil {
		table.Row("Table", fmt.Sprintf("version %d has %s at sequence %d, digest %s",
			*run.TableVersion, counted(run.Count, "order"), run.Sequence, run.Digest))
	}
	if run.Verified {
		table.Row("Verified", "every file had the server's hash, and the rows had its digest")
	} else {
		table.Row("Verified", "no; a run with --verify reads every file")
	}
	return table.Flush()
}
