package delta

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// maxSteps bounds how often a round reads the table. It needs two steps, and one more each time that another writer
// or a lost export gets in its way.
const maxSteps = 10

// syncer is one round, which brings the table up to the server's head as it was at the start.
type syncer struct {
	api     *client.Client
	storage Storage
	options Options
	run     *Run

	me   contract.Me
	head contract.HeadState
	// first is the table as the round found it.
	first *table
	// claimName is that of the round's latest export.
	claimName string

	verifying bool
	audits    map[string]audit
}

func (s *syncer) round(ctx context.Context) (err error) {
	s.me, err = s.api.Me(ctx)
	if err != nil {
		return err
	}
	if !slices.Contains(s.me.Scopes, contract.ScopeExports) {
		return contract.Errorf(contract.CodeForbidden, "A Delta Lake table is made from exports, so the API key needs the scope %s.",
			contract.ScopeExports)
	}
	s.head, err = s.api.OrderDigest(ctx)
	if err != nil {
		return err
	}
	setback := errors.New("another program keeps changing it")
	for range maxSteps {
		done, err := s.step(ctx)
		switch {
		case err == nil && done:
			return nil
		case err == nil:
		case ctx.Err() == nil && isSetback(err):
			setback = err
		default:
			return err
		}
	}
	return fmt.Errorf("gave up on %s after %d attempts: %w", s.storage, maxSteps, setback)
}

// isSetback reports whether a new reading of the table and a new export may get past an error. A run that commits first
// takes the version, and then deletes the files and the exports of the others.
func isSetback(err error) bool {
	ended, ok := errors.AsType[*client.ExportError](err)
	cancelled := ok && ended.Export.Status == contract.ExportCancelled
	return errors.Is(err, fs.ErrExist) || errors.Is(err, fs.ErrNotExist) ||
		cancelled || exportIsGone(err) || errors.Is(err, client.ErrFileLost) || contract.HasCode(err, contract.CodeCursorExpired)
}

// step reads and tidies the table. It then finds the table up to date, or else commits. So a commit counts only once the
// next step has read it back.
func (s *syncer) step(ctx context.Context) (done bool, err error) {
	t, err := readTable(ctx, s.storage)
	if err != nil {
		return false, err
	}
	if err := checkOwner(s.storage, t, s.me); err != nil {
		return false, err
	}
	if s.first == nil {
		s.first = t
	}
	// Files that cannot be deleted do not hold new orders back. The round's last step reports them.
	untidy := s.tidy(ctx, t)
	sound, err := s.soundFiles(ctx, t)
	if err != nil {
		return false, err
	}
	if s.isCurrent(t) && len(sound) == len(t.live) && (!s.verifying || s.auditedState(t) == t.held.State) {
		s.record(t)
		return true, untidy
	}
	if t.version != noVersion && t.held == nil {
		s.note("Another engine has written to the table. The next version holds the server's orders again.")
	}
	return false, s.refresh(ctx, t, sound)
}

// isCurrent reports whether the table's latest commit leaves this round nothing to do.
func (s *syncer) isCurrent(t *table) bool {
	held := t.held
	if held == nil {
		return false
	}
	if t.version > s.first.version {
		return held.Claim == s.claimName || held.Sequence >= s.head.Sequence
	}
	sameOrders := held.Cursor == s.head.FeedCursor && held.ContentDigest != nil && *held.ContentDigest == s.head.ContentDigest
	// Another release may come with new columns.
	sameSettings := held.release == s.options.Release && t.metadata.Configuration[retentionProperty] == retentionText(s.options.Retain)
	return sameOrders && sameSettings && !t.hasUnfinishedRun()
}

// record notes in the run where a current table stands.
func (s *syncer) record(t *table) {
	run, held := s.run, t.held
	if run.LastCursor != held.Cursor {
		run.ContentDigest = nil
	}
	run.TableVersion, run.LastCursor, run.Sequence, run.State = &t.version, held.Cursor, held.Sequence, held.State
	if s.verifying {
		run.Verified, run.ContentDigest = true, held.ContentDigest
	}
	if s.options.Follow && t.version > s.first.version {
		s.note(fmt.Sprintf("Version %d of the table holds sequence %d.", t.version, held.Sequence))
	}
}

func (s *syncer) report(progress Progress) {
	if s.options.Progress != nil {
		s.options.Progress(progress)
	}
}

func (s *syncer) note(text string) { s.report(Progress{Note: text}) }
