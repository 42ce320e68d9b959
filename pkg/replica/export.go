package replica

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// beginExport takes a repair's snapshot at the replica's own position, where every difference is damage.
func (s *syncer) beginExport(ctx context.Context, repair bool) error {
	request := contract.ExportRequest{Format: contract.FormatJSONL, Compression: contract.CompressionZstd, Announce: new(false)}
	if repair {
		request.AsOf = s.at.Cursor
	}
	export, err := s.sdk.CreateExport(ctx, request)
	if repair && contract.HasCode(err, contract.CodeCursorExpired) {
		return s.beginExport(ctx, false)
	}
	if err != nil {
		return err
	}
	load := Load{ExportID: export.ID, Cursor: export.FeedCursor, Sequence: export.Sequence, Repair: repair}
	return s.beginLoad(ctx, load)
}

// stageExport stages each part that the load lacks, as it becomes ready.
func (s *syncer) stageExport(ctx context.Context) error {
	begun := *s.at.Load
	export, err := s.sdk.GetExport(ctx, begun.ExportID)
	if err != nil {
		return err
	}
	s.journal.expect(export.State.Count - begun.Staged.Count)
	if err := s.stageParts(ctx, begun); err != nil {
		return err
	}
	return checkStaged(*s.at.Load, export)
}

func (s *syncer) stageParts(ctx context.Context, begun Load) error {
	stager := s.newStager()
	loaders, loading := errgroup.WithContext(ctx)
	loaders.SetLimit(stager.loaders)
	for part, err := range s.sdk.ExportParts(loading, begun.ExportID, begun.Parts...) {
		if err != nil {
			return cmp.Or(loaders.Wait(), err)
		}
		loaders.Go(func() error {
			if err := loading.Err(); err != nil {
				return err
			}
			chunks := ahead(loading, chunksAhead, func(context.Context) iter.Seq2[chunk, error] { return chunksOf(part) })
			return stager.stage(loading, chunks, func(load *Load) { load.Parts = append(slices.Clip(load.Parts), part.Index) })
		})
	}
	return loaders.Wait()
}

func checkStaged(load Load, export contract.Export) error {
	if staged := load.Staged; staged != export.State.State {
		return fmt.Errorf("%w: %s has digest %s of %d orders, not %s of %d", client.ErrCorrupt, export.ID,
			staged.Digest, staged.Count, export.State.Digest, export.State.Count)
	}
	if got, want := load.StagedContent, export.State.ContentDigest; got != nil && want != nil && *got != *want {
		return fmt.Errorf("%w: %s has content digest %s, not %s", client.ErrCorrupt, export.ID, got, want)
	}
	return nil
}

// deleteExport frees the files of an export that the replica made and no longer needs.
func (s *syncer) deleteExport(ctx context.Context, id string) {
	if id == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), closingTime)
	defer cancel()
	if err := s.sdk.DeleteExport(ctx, id); err != nil && !contract.HasCode(err, contract.CodeNotFound) {
		s.journal.note("export %s is left to expire, as it could not be deleted: %v", id, err)
	}
}
