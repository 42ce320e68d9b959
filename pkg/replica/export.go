package replica

import (
	"context"
	"fmt"
	"iter"
	"slices"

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
	parts := ahead(ctx, 1, func(ctx context.Context) iter.Seq2[client.Part, error] {
		return s.sdk.ExportParts(ctx, begun.ExportID, begun.Parts...)
	})
	for part, err := range parts {
		if err != nil {
			return err
		}
		load := *s.at.Load
		load.Parts = append(slices.Clip(load.Parts), part.Index)
		chunks := ahead(ctx, chunksAhead, func(context.Context) iter.Seq2[chunk, error] { return chunksOf(part) })
		if err := s.stage(ctx, load, chunks); err != nil {
			return err
		}
	}
	return checkStaged(*s.at.Load, export)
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
