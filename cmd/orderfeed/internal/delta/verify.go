package delta

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/parquet-go/parquet-go"
	"golang.org/x/sync/errgroup"

	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

// audit is what reading one data file found.
type audit struct {
	// intact says that the file has the hash in its name, which the server gave.
	intact bool
	state  contract.State
}

// soundFiles returns the paths of the live files that may stay, by their hashes. They are ours and have their size.
// With Verify, they also have their hash.
func (s *syncer) soundFiles(ctx context.Context, t *table) (map[string]string, error) {
	sizes := t.dataSizes()
	sound := map[string]string{}
	for path, file := range t.live {
		if hash := hashInName(path); hash != "" && sizes[path] == file.Size {
			sound[hash] = path
		}
	}
	if !s.verifying {
		return sound, nil
	}
	if err := s.auditFiles(ctx, slices.Collect(maps.Values(sound))); err != nil {
		return nil, err
	}
	maps.DeleteFunc(sound, func(_, path string) bool { return !s.audits[path].intact })
	return sound, nil
}

// noteRepairs counts our files that a commit has replaced because they were not sound.
func (s *syncer) noteRepairs(t *table, sound map[string]string) {
	for path := range t.live {
		if hash := hashInName(path); hash != "" && sound[hash] == "" {
			s.run.Repaired++
			s.note(fmt.Sprintf("Replaced %s, which was missing or changed.", path))
		}
	}
}

// auditFiles reads those of the files that this round has not read yet.
func (s *syncer) auditFiles(ctx context.Context, paths []string) error {
	var unread []string
	for _, path := range paths {
		if _, read := s.audits[path]; !read {
			unread = append(unread, path)
		}
	}
	var mu sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelFiles)
	for _, path := range unread {
		group.Go(func() error {
			found, err := auditFile(ctx, s.storage, path)
			if err != nil {
				return fmt.Errorf("verify %s: %w", path, err)
			}
			mu.Lock()
			defer mu.Unlock()
			s.audits[path] = found
			s.report(Progress{Verifying: true, Done: int64(len(s.audits)), Total: int64(len(paths))})
			return nil
		})
	}
	return group.Wait()
}

func auditFile(ctx context.Context, storage Storage, path string) (audit, error) {
	if err := ctx.Err(); err != nil {
		return audit{}, err
	}
	data, err := storage.Read(ctx, path)
	if err != nil || hashOf(data) != hashInName(path) {
		return audit{}, err
	}
	state, err := stateOf(data)
	return audit{intact: true, state: state}, err
}

// stateOf computes the count and the digest of a file's rows.
func stateOf(data []byte) (state contract.State, err error) {
	file, err := openParquet(data)
	if err != nil {
		return state, err
	}
	ids, idsErr := readColumn(file, schema.ID.Name)
	versions, versionsErr := readColumn(file, schema.Version.Name)
	if err := errors.Join(idsErr, versionsErr); err != nil {
		return state, err
	}
	for i, id := range ids {
		state.Count++
		state.Digest += contract.OrderDigest(id.ByteArray(), versions[i].Int64())
	}
	return state, nil
}

// readColumn returns a value for each row. The library's reader of rows would take memory for the other columns too.
func readColumn(file *parquet.File, name string) ([]parquet.Value, error) {
	leaf, found := file.Schema().Lookup(name)
	if !found {
		return nil, fmt.Errorf("it has no column %s", name)
	}
	values := make([]parquet.Value, 0, file.NumRows())
	keep := parquet.ValueWriterFunc(func(batch []parquet.Value) (int, error) {
		for _, value := range batch {
			values = append(values, value.Clone())
		}
		return len(batch), nil
	})
	for _, group := range file.RowGroups() {
		reader := parquet.NewColumnChunkValueReader(group.ColumnChunks()[leaf.ColumnIndex])
		_, err := parquet.CopyValues(keep, reader)
		if err := errors.Join(err, reader.Close()); err != nil {
			return nil, fmt.Errorf("read column %s: %w", name, err)
		}
	}
	return values, nil
}

// auditedState sums up the rows of the live files.
func (s *syncer) auditedState(t *table) (sum contract.State) {
	for path := range t.live {
		sum.Count += s.audits[path].state.Count
		sum.Digest += s.audits[path].state.Digest
	}
	return sum
}
