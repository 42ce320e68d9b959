package delta

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/parquet-go/parquet-go"
	"golang.org/x/sync/errgroup"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// parallelFiles is how many data files are in memory at once.
const parallelFiles = 3

// fetcher brings the parts of one export that a table lacks into its folder.
type fetcher struct {
	*syncer
	version int64
	// written has the times of the files that lay in the folder before.
	written map[string]time.Time

	mu     sync.Mutex
	result fetched
}

// fetched is an export whose parts all lie in the table's folder.
type fetched struct {
	export contract.Export
	added  []addedFile
	// kept has the paths of the live files that are parts of the export too.
	kept map[string]bool
	// columns are those of the table and of the added files.
	columns columnType
}

// fetch takes each part as it becomes ready. sound has the paths of the live files that may stay, by their hashes.
func (s *syncer) fetch(ctx context.Context, t *table, sound map[string]string, exportID string) (fetched, error) {
	f := &fetcher{syncer: s, version: t.version + 1, written: map[string]time.Time{}, result: fetched{kept: map[string]bool{}}}
	for _, file := range t.dataFiles {
		f.written[file.Name] = file.Modified
	}
	if t.version != noVersion {
		if err := json.Unmarshal([]byte(t.metadata.SchemaString), &f.result.columns); err != nil {
			return fetched{}, fmt.Errorf("the schema of %s is damaged (%w); %w", s.storage, err, errUnfit)
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(1 + parallelFiles) // one more for the watcher
	group.Go(func() error {
		for update, err := range s.api.WatchParts(ctx, exportID) {
			if err != nil {
				return err
			}
			f.result.export = update.Export
			for _, part := range update.Ready {
				if path, held := sound[part.SHA256]; held && hasAllStats(t.live[path]) {
					f.result.kept[path] = true
				} else {
					group.Go(func() error { return f.addPart(ctx, update.Export, part) })
				}
			}
			s.report(Progress{Done: update.Export.Progress.Records, Total: update.Export.State.Count})
		}
		return nil
	})
	err := group.Wait()
	return f.result, err
}

func (f *fetcher) addPart(ctx context.Context, export contract.Export, part contract.ExportPart) error {
	path := dataPath(f.version, part.SHA256)
	data, err := f.store(ctx, export, part, path)
	if err != nil {
		return err
	}
	file, err := openParquet(data)
	if err != nil {
		return fmt.Errorf("open part %d of export %s: %w", part.Index, export.ID, err)
	}
	columns, err := structType(file.Schema())
	if err != nil {
		return err
	}
	added := addedFile{
		Path: path, PartitionValues: map[string]string{}, Size: part.Bytes, ModificationTime: time.Now().UnixMilli(),
		DataChange: true, Stats: string(mustJSON(statsOf(file))),
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.result.added = append(f.result.added, added)
	f.result.columns = merge(f.result.columns, columns)
	return nil
}

// store puts a part at the path, unless a run that did not commit has left it there. It returns the part's bytes.
func (f *fetcher) store(ctx context.Context, export contract.Export, part contract.ExportPart, path string) ([]byte, error) {
	// An older file might be deleted as abandoned before this run commits.
	if time.Since(f.written[path]) < abandonedAfter/2 {
		data, err := f.storage.Read(ctx, path)
		if err != nil || hashOf(data) == part.SHA256 {
			return data, err
		}
	}
	checked, err := f.api.FetchPart(ctx, export, part)
	if err != nil {
		return nil, err
	}
	f.mu.Lock()
	f.run.FilesFetched++
	f.run.BytesFetched += part.Bytes
	f.mu.Unlock()
	return checked.Data, f.storage.Write(ctx, path, checked.Data)
}

func openParquet(data []byte) (*parquet.File, error) {
	return parquet.OpenFile(bytes.NewReader(data), int64(len(data)), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
}
