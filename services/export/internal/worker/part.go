package worker

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"

	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/services/export/internal/jobs"
	"github.com/orderfeed/orderfeed/services/export/internal/partfile"
)

// pieceBytes is what a worker writes between two chances to give way, in well under a millisecond.
const pieceBytes = 96 << 10

// makePart writes the start of a stretch, or all of it, to the bucket and publishes it.
func (p *Pool) makePart(ctx context.Context, claim *jobs.Claim) error {
	file := partfile.New(claim.Job.Request, claim.Task.Kind, p.PartBytes)
	defer file.Recycle()
	rest, err := p.fill(ctx, file, claim.Job.Query(claim.Task), claim.Task.From.Row)
	if err != nil {
		return err
	}
	result := jobs.Result{Digest: file.Digest, Rest: rest}
	if file.Blank() {
		return p.Jobs.Publish(ctx, claim, result)
	}
	key := claim.Job.Folder() + string(claim.Task.Kind) + "-" + strings.ToLower(rand.Text()[:16]) + partfile.Extension(claim.Job.Request)
	if result.Part, err = p.uploadPart(ctx, key, file); err != nil {
		return err
	}
	if err = p.Jobs.Publish(ctx, claim, result); errors.Is(err, jobs.ErrTooLate) {
		_ = p.Bucket.Delete(ctx, []string{key}) // What this misses, a sweep removes.
	}
	return err
}

// fill adds a query's versions to the file until it is full, and returns where the rest starts if there is any.
func (p *Pool) fill(ctx context.Context, file *partfile.File, query orderstore.Query, row int) (*jobs.Place, error) {
	for limit := firstChunk; ; {
		chunk, err := p.Orders.List(ctx, query, limit)
		if err != nil || len(chunk.Versions) == 0 {
			return nil, err
		}
		size, pieces, nextBytes := 0, 0, p.ChunkBytes
		for i, version := range chunk.Versions {
			if size/pieceBytes > pieces {
				if pieces = size / pieceBytes; p.Foreground.GiveWay(p.Workers) {
					nextBytes = minChunkBytes
				}
			}
			if !file.Full() && file.Records < 2*int64(p.PartOrders) {
				if row = file.Add(version, row); row == 0 {
					size += len(version)
					continue
				}
			}
			if i > 0 {
				query.After = orderstore.KeyOf(chunk.Versions[i-1])
			}
			return &jobs.Place{After: query.After, Row: row}, nil
		}
		if !chunk.More {
			return nil, nil
		}
		query.After = orderstore.KeyOf(chunk.Versions[len(chunk.Versions)-1])
		limit = min(nextBytes/(size/len(chunk.Versions))+1, maxChunk)
	}
}
