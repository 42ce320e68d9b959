package worker

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"

	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/internal/orderstore/search"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/services/export/internal/jobs"
	"github.com/orderfeed/orderfeed/services/export/internal/partfile"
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
	content, rest, err := p.fill(ctx, file, job, claim.Task)
	if err != nil {
		return err
	}
	if file.Blank() {
		return p.publish(ctx, claim, jobs.Result{})
	}
	part, err := p.uploadPart(ctx, newKey(claim), file)
	if err != nil {
		return err
	}
	part.SignedContent = int64(content)
	if job.Shape != "" {
		part.Range = claim.Task.RangeBefore(rest)
	}
	return p.publish(ctx, claim, jobs.Result{Parts: []jobs.Part{part}, Rest: rest})
}

// newKey names the object of one attempt at a part.
func newKey(claim *jobs.Claim) string {
	attempt := strings.ToLower(rand.Text()[:16])
	return claim.Job.Folder() + string(claim.Task.Kind) + "-" + attempt + partfile.Extension(claim.Job.Request)
}

// publish removes the result's objects if the job refuses it.
func (p *Pool) publish(ctx context.Context, claim *jobs.Claim, result jobs.Result) error {
	err := p.Jobs.Publish(ctx, claim, result)
	if errors.Is(err, jobs.ErrTooLate) {
		var keys []string
		for _, part := range result.Parts {
			keys = append(keys, part.Key)
		}
		_ = p.Bucket.Delete(ctx, keys) // If this fails, a sweep removes the objects.
	}
	return err
}

// fill adds a task's versions to the file until it is full. It returns the content digest of those that start in the
// file, and where the task must go on if the file had no room for all.
func (p *Pool) fill(
	ctx context.Context, file *partfile.File, job *jobs.Job, task jobs.Task,
) (content contract.Digest, rest *jobs.RangeStart, err error) {
	row := task.From.Row
	var lastWhole codec.Version
	err = p.read(ctx, job, task, func(version codec.Version, sealed contract.Digest) bool {
		hasRoom := !file.Full() && (file.Single() || file.Records < 2*int64(p.PartOrders))
		if hasRoom {
			// An order that spans several files counts in the first.
			if row == 0 {
				content += sealed
			}
			row = file.Add(version, row)
		}
		if hasRoom && row == 0 {
			lastWhole = version
			return true
		}
		rest = &jobs.RangeStart{After: task.From.After, Row: row}
		if lastWhole != nil {
			rest.After = search.KeyOf(lastWhole)
		}
		return false
	})
	return content, rest, err
}
