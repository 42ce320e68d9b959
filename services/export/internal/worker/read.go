package worker

import (
	"context"

	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/internal/orderstore/search"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

const (
	// firstChunk is how many orders are read before their size is known, and maxChunk the most in any read.
	firstChunk, maxChunk = 32, 8000
	// A read of chunkBytes keeps a processor for less than a millisecond, so it hardly delays a request that wants it.
	chunkBytes = 512 << 10
	// pieceBytes is what a worker writes between two chances to give way, in well under a millisecond.
	pieceBytes = 96 << 10
)

// read calls visit with each of a query's versions and its content digest, until visit returns false. It fails at a
// version that was changed from outside.
func (p *Pool) read(ctx context.Context, query search.Query, visit func(codec.Version, contract.Digest) bool) error {
	for limit := firstChunk; ; {
		// A filter that few orders match can make one read pass over most of a large tenant.
		chunk, err := mongodb.AllowSlow(ctx, func(ctx context.Context) (search.Listing, error) {
			return p.Search.List(ctx, query, limit)
		})
		if err != nil || len(chunk.Versions) == 0 {
			return err
		}
		size, pieces := 0, 0
		for _, version := range chunk.Versions {
			content, err := version.Content()
			if err != nil {
				return err
			}
			if size/pieceBytes > pieces {
				pieces = size / pieceBytes
				p.Foreground.GiveWay(p.Workers)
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
		limit = min(chunkBytes/(size/len(chunk.Versions))+1, maxChunk)
	}
}
