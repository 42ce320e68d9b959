package worker

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/internal/storage/objectstore"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/services/export/internal/jobs"
)

// copiesAtOnce hides the time that a distant object store takes for each.
const copiesAtOnce = 4

// copyParts copies a task's parts into its job's folder, and publishes them. A part that cannot be copied, for any
// reason, becomes a task to write its range.
func (p *Pool) copyParts(ctx context.Context, claim *jobs.Claim) error {
	var result jobs.Result
	var sources []jobs.Part
	for _, part := range claim.Task.Copies {
		matches, err := p.recheck(ctx, &claim.Job, part)
		if err != nil {
			return err
		}
		if matches {
			sources = append(sources, part)
			continue
		}
		p.Log.Warn("the orders of an unchanged range no longer add up to its part; run `orderfeed check`",
			"export", claim.Job.ID, "tenant", claim.Job.Tenant)
		result.NotCopied = append(result.NotCopied, *part.Range)
	}
	objects, err := p.copyObjects(ctx, claim, sources)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		p.Log.Warn("parts of an earlier export could not be copied, and are written anew", "export", claim.Job.ID, "error", err)
	}
	for i, part := range sources {
		if objects[i].Key != "" {
			result.Parts = append(result.Parts, part.StoredAs(objects[i]))
		} else {
			result.NotCopied = append(result.NotCopied, *part.Range)
		}
	}
	return p.publish(ctx, claim, result)
}

// recheck reports whether a small tenant's stored orders still add up to the part. For a large tenant it reads nothing.
func (p *Pool) recheck(ctx context.Context, job *jobs.Job, part jobs.Part) (bool, error) {
	if job.Mark.Count > p.RecheckOrders {
		return true, nil
	}
	var sum contract.Digest
	err := p.read(ctx, job, part.Range.Task(), func(_ codec.Version, content contract.Digest) bool {
		sum += content
		return true
	})
	return sum == contract.Digest(part.SignedContent), err
}

// copyObjects returns a copy of each part's object, or a zero Object in its place. A lost source concerns only its own
// part. Any other failure ends the remaining copies, as each would wait for the same answer.
func (p *Pool) copyObjects(ctx context.Context, claim *jobs.Claim, parts []jobs.Part) ([]objectstore.Object, error) {
	objects, lost := make([]objectstore.Object, len(parts)), make([]error, len(parts))
	copies, ctx := errgroup.WithContext(ctx)
	copies.SetLimit(copiesAtOnce)
	for i, part := range parts {
		copies.Go(func() (err error) {
			objects[i], err = p.Bucket.Copy(ctx, part.Object(), newKey(claim))
			background.Alive(ctx)
			if errors.Is(err, objectstore.ErrSourceLost) {
				lost[i] = err
				return nil
			}
			return err
		})
	}
	err := copies.Wait()
	return objects, errors.Join(err, errors.Join(lost...))
}
