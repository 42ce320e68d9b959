package worker

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"

	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/internal/orderstore/search"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/services/export/internal/jobs"
	"github.com/orderfeed/orderfeed/services/export/internal/partfile"
)

const (
	// firstChunk is how many orders are read before their size is known, and maxChunk the most in any read.
	firstChunk, maxChunk = 32, 8000
	// A read of chunkBytes keeps a processor for less than a millisecond, so it hardly delays a request that wants it.
	chunkBytes = 512 << 10
	// pieceBytes is what a worker writes between two chances to give way, in well under a millisecond.
	pieceBytes = 96 << 10
)

// makePart writes the start of a task's range, or all of it, to the bucket and publishes it.
func (p *Pool) makePart(ctx context.Context, claim *jobs.Claim) error {
	job := &claim.Job
	if job.Whole() {
		if err := partfile.CheckRows(job.Request, job.State().Count); err != nil {
			return err
		}
	}
	file := partfile.New(job.Request, claim.Task.Kind, p.PartBytes)
	defer file.Recycle()
	result, err := p.fill(ctx, file, job.Query(claim.Task), claim.Task.From.Row)
	if err != nil {
		return err
	}
	result.Digest = file.Digest
	if file.Blank() {
		return p.Jobs.Publish(ctx, claim, result)
	}
	attempt := strings.ToLower(rand.Text()[:16])
	key := job.Folder() + string(claim.Task.Kind) + "-" + attempt + partfile.Extension(job.Request)
	result.Part, err = p.uploadPart(ctx, key, file)
	if err != nil {
		return err
	}
	err = p.Jobs.Publish(ctx, claim, result)
	if errors.Is(err, jobs.ErrTooLate) {
		_ = p.Bucket.Delete(ctx, []string{key}) // If this fails, a sweep removes the object.
	}
	return err
}

// fill adds a query's versions to the file until it is full, starting at a CSV row of the first. It sets the result's
// Content and Rest, and fails at a version that was changed from outside.
func (p *Pool) fill(ctx context.Context, file *partfile.File, query search.Query, row int) (jobs.Result, error) {
	var result jobs.Result
	for limit := firstChunk; ; {
		// A filter that few orders match can make one read pass over most of a large tenant.
		chunk, err := mongodb.AllowSlow(ctx, func(ctx context.Context) (search.Listing, error) {
			return p.Search.List(ctx, query, limit)
		})
		if err != nil || len(chunk.Versions) == 0 {
			return result, err
		}
		size, pieces := 0, 0
		for i, version := range chunk.Versions {
			content, err := version.Content()
			if err != nil {
				return result, err
			}
			if size/pieceBytes > pieces {
				pieces = size / pieceBytes
				p.Foreground.GiveWay(p.Workers)
			}
			hasRoom := !file.Full() && (file.Single() || file.Records < 2*int64(p.PartOrders))
			if hasRoom {
				// An order that spans several files counts in the first.
				if row == 0 {
					result.Content += content
				}
				row = file.Add(version, row)
			}
			if !hasRoom || row != 0 {
				if i > 0 {
					query.After = search.KeyOf(chunk.Versions[i-1])
				}
				result.Rest = &jobs.RangeStart{After: query.After, Row: row}
				return result, nil
			}
			size += len(version)
		}
		background.Progress(ctx)
		if !chunk.More {
			return result, nil
		}
		query.After = search.KeyOf(chunk.Versions[len(chunk.Versions)-1])
		limit = min(chunkBytes/(size/len(chunk.Versions))+1, maxChunk)
	}
}
