package delta

import (
	"context"
	"fmt"
	"maps"
	"time"

	"github.com/orderfeed/orderfeed/internal/base/background"
)

// closingTime bounds the deletion of a failed run's export, which is tried even after the context has ended.
const closingTime = 5 * time.Second

// refresh commits a new export as the table's next version. It fails with fs.ErrExist if that version is taken.
func (s *syncer) refresh(ctx context.Context, t *table, sound map[string]string) error {
	s.claimName = newClaimName(t.version + 1)
	export, err := s.startExport(ctx, s.claimName)
	var result fetched
	if err == nil {
		result, err = s.fetch(ctx, t, sound, export.ID)
	}
	if err != nil {
		ctx, cancel := background.Grace(ctx, closingTime)
		defer cancel()
		_ = s.dropClaim(ctx, s.claimName) // If this fails, a later run drops it.
		return err
	}
	// A commit that failed may still have been stored, so from here on only tidy drops the claim.
	if err := s.storage.Create(ctx, commitPath(t.version+1), encodeCommit(s.commitActions(t, result))); err != nil {
		return fmt.Errorf("commit version %d of %s: %w", t.version+1, s.storage, err)
	}
	s.run.Commits++
	s.run.FilesKept += int64(len(result.kept))
	s.noteRepairs(t, sound)
	return nil
}

// commitActions make the table hold exactly the export's parts. So they also undo what other engines have written.
func (s *syncer) commitActions(t *table, result fetched) []action {
	now := time.Now().UnixMilli()
	export := result.export
	held := snapshot{
		Cursor: export.FeedCursor, Sequence: export.Sequence, SnapshotState: export.State, ExportID: export.ID, Claim: s.claimName,
	}
	actions := []action{{CommitInfo: mustJSON(commitInfo{
		Timestamp: now, Operation: "WRITE", Parameters: []byte(`{"mode":"Overwrite"}`),
		EngineInfo: enginePrefix + s.options.Release, UserMetadata: string(mustJSON(held)),
	})}}
	if t.version == noVersion {
		actions = append(actions, action{Protocol: &plainProtocol})
	}
	// New metadata fails other engines' open transactions, so it is written only when it differs.
	next := nextMetadata(t, result.columns, s.me, s.options.Retain)
	if next.SchemaString != t.metadata.SchemaString || !maps.Equal(next.Configuration, t.metadata.Configuration) {
		actions = append(actions, action{Metadata: &next})
	}
	for path := range t.live {
		if !result.kept[path] {
			actions = append(actions, action{Remove: &removedFile{Path: path, DeletionTimestamp: now, DataChange: true}})
		}
	}
	for _, file := range result.added {
		actions = append(actions, action{Add: &file})
	}
	return actions
}
