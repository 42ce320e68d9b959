package delta

import (
	"context"
	"fmt"

	"github.com/orderfeed/orderfeed/internal/storage/objectstore"
)

// noVersion is the version of a table before its first commit.
const noVersion = -1

// table is the latest version of a table, and what lay in its folders when that was read.
type table struct {
	version int64
	// checkpoint is the version of the newest checkpoint.
	checkpoint int64
	protocol   protocol
	metadata   metadata
	// live and removed have the data files by their paths in the log, which are URIs.
	live         map[string]addedFile
	removed      map[string]removedFile
	transactions map[string]transaction
	// held is nil unless the latest commit is ours.
	held *snapshot

	logFiles, dataFiles, workFiles []objectstore.Entry
}

// readTable replays the log from its newest checkpoint. It fails with fs.ErrNotExist if the log has a gap, as it may
// seem to while another run shortens it.
func readTable(ctx context.Context, storage Storage) (*table, error) {
	logFiles, err := storage.List(ctx, logFolder)
	if err != nil {
		return nil, err
	}
	t := &table{
		version: noVersion, checkpoint: noVersion, logFiles: logFiles,
		live: map[string]addedFile{}, removed: map[string]removedFile{}, transactions: map[string]transaction{},
	}
	for _, file := range logFiles {
		switch {
		case commitName.MatchString(file.Name):
			t.version = max(t.version, versionInName(file.Name))
		case checkpointName.MatchString(file.Name):
			t.checkpoint = max(t.checkpoint, versionInName(file.Name))
		}
	}
	t.version = max(t.version, t.checkpoint)
	if t.checkpoint != noVersion {
		if err := t.replay(ctx, storage, checkpointPath(t.checkpoint), decodeCheckpoint); err != nil {
			return nil, err
		}
	}
	// The checkpoint's own commit changes nothing more, but only it has the commitInfo.
	for version := max(t.checkpoint, 0); version <= t.version; version++ {
		if err := t.replay(ctx, storage, commitPath(version), decodeCommit); err != nil {
			return nil, err
		}
	}
	t.dataFiles, err = storage.List(ctx, "")
	if err != nil {
		return nil, err
	}
	t.workFiles, err = storage.List(ctx, workFolder)
	return t, err
}

func (t *table) replay(ctx context.Context, storage Storage, path string, decode func([]byte) ([]action, error)) error {
	data, err := storage.Read(ctx, path)
	if err != nil {
		return fmt.Errorf("read the log of %s: %w", storage, err)
	}
	actions, err := decode(data)
	if err != nil {
		return fmt.Errorf("%s of %s is damaged; sync into a new folder: %w", path, storage, err)
	}
	t.held = nil
	for _, a := range actions {
		t.apply(a)
	}
	return nil
}

func (t *table) apply(a action) {
	switch {
	case a.CommitInfo != nil:
		t.held = snapshotIn(a.CommitInfo)
	case a.Txn != nil:
		t.transactions[a.Txn.AppID] = *a.Txn
	case a.Add != nil:
		t.live[a.Add.Path] = *a.Add
		delete(t.removed, a.Add.Path)
	case a.Remove != nil:
		t.removed[a.Remove.Path] = *a.Remove
		delete(t.live, a.Remove.Path)
	case a.Metadata != nil:
		t.metadata = *a.Metadata
	case a.Protocol != nil:
		t.protocol = *a.Protocol
	}
}

// dataSizes has the size of each file beside the log, by its name.
func (t *table) dataSizes() map[string]int64 {
	sizes := make(map[string]int64, len(t.dataFiles))
	for _, file := range t.dataFiles {
		sizes[file.Name] = file.Size
	}
	return sizes
}
