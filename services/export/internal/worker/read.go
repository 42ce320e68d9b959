package worker

import (
	"context"

	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/internal/orderstore/search"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/services/export/internal/jobs"
)

const (
	// firstChunk is how many orders are read before their size is known, and maxChunk the most in any read.
	firstChunk, maxChunk = 32, 8000
	// A small read keeps a processor for less than a millisecond, so it hardly delays a request that wants it.
	smallReadBytes = 512 << 10
	// Large reads save round trips, which are a sixth of the work for JSON Lines. A table gains little by them, and needs
	// the memory for its columns.
	largeReadBytes = 2 << 20
	// pieceBytes is what a worker writes between two chances to give way, in well under a millisecond.
	pieceBytes = 96 << 10
)

// read calls visit with each of a task's versions and its content digest, until visit returns false. It fails at a
// version that was changed from outside.
func (p *Pool) read(ctx context.Context, job *jobs.Job, task jobs.Task, visit func(codec.Version, contract.Digest) bool) error {
	query := job.Query(task)
	for limit := firstChunk; ; {
		// A filter that few orders match can make one read pass over most of a large tenant.
		chunk, err := mongodb.AllowSlow(ctx, func(ctx context.Context) (search.Listing, error) {
			return p.Search.List(ctx, query, limit)
		})
		if err != nil || len(chunk.Versions) == 0 {
			return err
		}
		size, pieces, readBytes := 0, 0, smallReadBytes
		if job.Request.Format == contract.FormatJSONL {
			readBytes = largeReadBytes
		}
		for _, version := range chunk.Versions {
			content, err := version.Content()
			if err != nil {
				return err
			}
			if size/pieceBytes > pieces {
				pieces = size / pieceBytes
				paused := p.Foreground.GiveWay(p.Workers)
				if paused {
					readBytes = smallReadBytes
				}
			}
			if !visit(version, content) {
				return nil
			}
			size += len(version)
		}
		background.Progress(ctx)
		if !chunk.More {
			return nil
		}
		query.After = search.KeyOf(chunk.Versions[len(chunk.Versions)-1])
		limit = min(readBytes/(size/len(chunk.Versions))+1, maxChunk)
	}
}
