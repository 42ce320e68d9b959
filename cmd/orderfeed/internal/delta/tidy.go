package delta

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/orderfeed/orderfeed/internal/storage/objectstore"
)

// abandonedAfter is far longer than a run takes. It bounds what runs leave behind while none of them can commit.
const abandonedAfter = 24 * time.Hour

// isOutdated reports whether no later commit can need a file that a run wrote.
func (t *table) isOutdated(file objectstore.Entry) bool {
	return versionInName(file.Name) <= t.version || time.Since(file.Modified) > abandonedAfter
}

// tidy writes a checkpoint if one is due, and deletes what the table no longer needs, here and on the server. It may be
// stopped at any step, and may run beside other runs.
func (s *syncer) tidy(ctx context.Context, t *table) error {
	if err := errors.Join(s.tidyTable(ctx, t), s.deleteWorkFiles(ctx, t)); err != nil {
		return fmt.Errorf("tidy %s: %w", s.storage, err)
	}
	return nil
}

// tidyTable keeps this order, as a checkpoint forgets the deleted files and readers need it once the log is shortened.
func (s *syncer) tidyTable(ctx context.Context, t *table) error {
	cutoff := time.Now().Add(-s.options.Retain)
	if err := s.deleteDataFiles(ctx, t, cutoff); err != nil {
		return err
	}
	if err := writeCheckpoint(ctx, s.storage, t); err != nil {
		return err
	}
	if err := pointToCheckpoint(ctx, s.storage, t); err != nil {
		return err
	}
	return s.storage.Delete(ctx, expiredLogFiles(t, cutoff))
}

// deleteDataFiles deletes the files that were replaced before the cutoff, and the data files that the log does not name.
func (s *syncer) deleteDataFiles(ctx context.Context, t *table, cutoff time.Time) error {
	var doomed []string
	for _, file := range t.dataFiles {
		_, live := t.live[file.Name]
		_, removed := t.removed[file.Name]
		oursAndUnused := dataName.MatchString(file.Name) && t.isOutdated(file)
		// Another engine's checkpoint forgets the files that it has replaced, though it has not deleted them.
		forgotten := engineDataName.MatchString(file.Name) && !file.Modified.After(cutoff)
		if !live && !removed && (oursAndUnused || forgotten) {
			doomed = append(doomed, file.Name)
		}
	}
	present := t.dataSizes()
	for uri, file := range t.removed {
		if file.DeletionTimestamp > cutoff.UnixMilli() {
			continue
		}
		delete(t.removed, uri)
		path, inside := pathInTable(uri)
		if _, listed := present[path]; inside && (listed || strings.Contains(path, "/")) {
			doomed = append(doomed, path)
		}
	}
	if err := s.storage.Delete(ctx, doomed); err != nil {
		return err
	}
	s.run.FilesDeleted += int64(len(doomed))
	return nil
}

// pathInTable decodes a data file's URI. Another engine may have added a file that lies elsewhere, and is not ours to delete.
func pathInTable(uri string) (path string, inside bool) {
	parsed, err := url.Parse(uri)
	if err != nil || parsed.IsAbs() {
		return "", false
	}
	return parsed.Path, fs.ValidPath(parsed.Path) && !strings.HasPrefix(parsed.Path, "_")
}

// expiredLogFiles are those before the newest checkpoint that is older than the cutoff. The newest checkpoint of all
// does not count, as a reader may just have chosen the one before it.
func expiredLogFiles(t *table, cutoff time.Time) (paths []string) {
	var keepFrom int64
	for _, file := range t.logFiles {
		version := versionInName(file.Name)
		if checkpointName.MatchString(file.Name) && version < t.checkpoint && !file.Modified.After(cutoff) {
			keepFrom = max(keepFrom, version)
		}
	}
	for _, file := range t.logFiles {
		if version := versionInName(file.Name); version != noVersion && version < keepFrom {
			paths = append(paths, logFolder+file.Name)
		}
	}
	slices.Sort(paths)
	return paths
}

// deleteWorkFiles deletes the partial files and the exports of runs that can no longer commit. The export that the table
// holds stays, so that the next one can reuse its parts.
func (s *syncer) deleteWorkFiles(ctx context.Context, t *table) error {
	var partial []string
	var faults []error
	for _, file := range t.workFiles {
		// After another engine's commit, it is not known which of the earlier claims is the table's.
		inUse := versionInName(file.Name) <= t.version && (t.held == nil || file.Name == t.held.Claim)
		switch {
		case !t.isOutdated(file):
		case strings.HasSuffix(file.Name, partialSuffix):
			partial = append(partial, workFolder+file.Name)
		case strings.HasSuffix(file.Name, claimSuffix) && !inUse:
			faults = append(faults, s.dropClaim(ctx, file.Name))
		}
	}
	return errors.Join(append(faults, s.storage.Delete(ctx, partial))...)
}

// hasUnfinishedRun reports whether a run has begun the next version. If that run was killed, a commit of that
// version lets tidy delete its files and its export at once.
func (t *table) hasUnfinishedRun() bool {
	for _, file := range slices.Concat(t.dataFiles, t.workFiles) {
		if versionInName(file.Name) == t.version+1 {
			return true
		}
	}
	return false
}
