// Package delta keeps a Delta Lake table of a tenant's live orders. Its data files are the parts of a Parquet export,
// byte for byte.
//
// Each version that it commits holds exactly one completed export. The commit is one file that is created only if it is
// absent, so the table is whole whenever a run is killed and however many run at once.
package delta

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/replica"
)

// outagePause is the longest that a follower waits after a failed round.
const outagePause = 30 * time.Second

// Options adjusts Sync.
type Options struct {
	// Follow starts a round at each interval of Every, until the context ends.
	Follow bool
	Every  time.Duration
	// Verify reads every data file in the first round, and replaces those that differ from the server's.
	Verify bool
	// Retain is how long a replaced file stays, for readers of an earlier version.
	Retain time.Duration
	// Release names this program in its commits.
	Release string
	// Progress is never called concurrently. It should return quickly.
	Progress func(Progress)
}

// Progress is a note for the user, or else how far the work is.
type Progress struct {
	Note string
	// Done and Total count files while Verifying, and otherwise exported orders.
	Verifying   bool
	Done, Total int64
}

// Run is the record of one call of Sync. The fields that replica.Run has too mean the same here.
type Run struct {
	StartedAt       contract.Time `json:"startedAt"`
	DurationSeconds float64       `json:"durationSeconds"`

	// TableVersion is nil until the run has found the table up to date. It holds the server's State at LastCursor.
	TableVersion *int64 `json:"tableVersion"`
	LastCursor   string `json:"lastCursor"`
	Sequence     int64  `json:"sequence"`
	contract.State
	ContentDigest *contract.Digest `json:"contentDigest"`

	Commits      int64 `json:"commits"`
	FilesFetched int64 `json:"filesFetched"`
	BytesFetched int64 `json:"bytesFetched"`
	// FilesKept counts the parts that the table already had.
	FilesKept    int64 `json:"filesKept"`
	FilesDeleted int64 `json:"filesDeleted"`

	Verified bool `json:"verified"`
	// Repaired counts the data files that were missing or changed.
	Repaired int64 `json:"repaired"`

	Stopped replica.Stop `json:"stopped"`
	Error   string       `json:"error,omitempty"`
}

// Sync brings the table up to every write that the server acknowledged before the call. The Run is filled in even when
// there is an error. With Follow, the end of the context is no error.
func Sync(ctx context.Context, api *client.Client, storage Storage, options Options) (Run, error) {
	started := time.Now()
	run := Run{StartedAt: contract.NewTime(started), Stopped: replica.StopCaughtUp}
	err := runRounds(ctx, api, storage, options, &run)
	switch {
	case err == nil:
	case ctx.Err() == nil:
		run.Stopped = replica.StopFailed
	case options.Follow:
		run.Stopped, err = replica.StopInterrupted, nil
	default:
		run.Stopped, err = replica.StopInterrupted, ctx.Err()
	}
	if err != nil {
		run.Error = err.Error()
	}
	run.DurationSeconds = float64(time.Since(started).Milliseconds()) / 1000
	return run, err
}

func runRounds(ctx context.Context, api *client.Client, storage Storage, options Options, run *Run) error {
	for following := false; ; {
		started := time.Now()
		s := &syncer{
			api: api, storage: storage, options: options, run: run,
			verifying: options.Verify && !run.Verified, audits: map[string]audit{},
		}
		err := s.round(ctx)
		pause := options.Every - time.Since(started)
		switch {
		case !options.Follow || ctx.Err() != nil:
			return err
		case err == nil && !following:
			following = true
			s.note(fmt.Sprintf("Caught up at sequence %d; following changes every %s. Ctrl-C stops it.", run.Sequence, options.Every))
		case err == nil:
		// A failure of the storage in the first round is more likely a wrong setting than an outage.
		case client.IsTemporary(err) || following && !isFinal(err):
			pause = min(options.Every, outagePause)
			s.note(fmt.Sprintf("Trying again in %s: %s", pause, err))
		default:
			return err
		}
		if !background.Sleep(ctx, pause) {
			return ctx.Err()
		}
	}
}

// isFinal reports whether only a person can mend the cause of an error.
func isFinal(err error) bool {
	return errors.Is(err, errUnfit) || contract.HasCode(err, contract.CodeUnauthenticated) ||
		contract.HasCode(err, contract.CodeForbidden) || contract.HasCode(err, contract.CodeDigestMismatch)
}
