package jobs

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/orderstore/search"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

const (
	// A snapshot is cut into equal slices, and a task's range is one or more of them. The first ranges are small, so that
	// a part is ready early.
	slicesPerPart = 4
	// A range takes at most one in minRangesLeft of the remaining slices. So ranges get smaller toward the end of an
	// export, and the workers finish together.
	minRangesLeft = 4
	// Changes are cut finer than orders, as an incremental export is usually small and should still run in parallel.
	changeSlicesPerPart = 16
	// maxChangeSlices bounds the tasks that one transaction adds.
	maxChangeSlices = 32_000
	// A copy takes less time than a task's two transactions, so a task makes several.
	copiesPerTask = 12
)

// survey is what the plan of a full export rests on. The zero survey plans one task for all orders.
type survey struct {
	// sample cuts the orders into slices.
	sample search.Sample
	// reusable are parts of an earlier job, in the order of their ranges.
	reusable []Part
}

// survey reads what a job's plan needs. It is done before the transaction that adds the job, to keep that short.
func (s *Store) survey(ctx context.Context, job *Job, head orderstore.Head) (found survey, err error) {
	if job.Since != nil {
		return found, nil
	}
	reads, ctx := errgroup.WithContext(ctx)
	if slice := s.limits.sliceOrders(); head.Count > int64(slice) {
		reads.Go(func() (err error) {
			found.sample, err = search.New(s.Orders).Sample(ctx, job.Tenant, job.Filter, slice)
			return err
		})
	}
	reads.Go(func() (err error) {
		found.reusable, err = s.reusableParts(ctx, job, head)
		return err
	})
	err = reads.Wait()
	return found, err
}

func (l Limits) sliceOrders() int { return max(l.PartOrders/slicesPerPart, 1) }

// plan cuts a job into tasks, and counts their ranges in the job.
func (s *Store) plan(job *Job, found survey) (tasks []Task) {
	var small bool
	if job.Since != nil {
		tasks = planChanges(job, s.limits)
		small = len(tasks) == 2
	} else {
		tasks = planOrders(found)
		small = len(tasks) == 1
	}
	if job.Request.SingleFile {
		tasks = joinOrders(tasks)
	}
	for i := range tasks {
		task := &tasks[i]
		task.ID, task.JobID = fmt.Sprintf("%s/%06d", job.ID, i), job.ID
		task.Rank, task.Queued, task.Quick = i, true, small
		job.Pending.add(task.Kind, task.ranges())
	}
	return tasks
}

// planOrders cuts a full export by id. The copies come last, as they are short and fill the time in which the last
// ranges are written.
func planOrders(found survey) (tasks []Task) {
	for _, gap := range gapsBetween(found.reusable) {
		bounds := []search.Key{{ID: gap.After}}
		for _, id := range append(found.sample.Split(gap.After, gap.Through), gap.Through) {
			bounds = append(bounds, search.Key{ID: id})
		}
		// Small ranges also suit the newest orders, which change most: a repeat then writes few unchanged ones with them.
		if gap.Through == "" {
			tasks = append(tasks, shrinkingRanges(bounds, slicesPerPart)...)
		} else {
			tasks = append(tasks, equalRanges(bounds)...)
		}
	}
	for copies := range slices.Chunk(found.reusable, copiesPerTask) {
		tasks = append(tasks, Task{Kind: contract.PartOrders, Copies: copies})
	}
	return tasks
}

// gapsBetween returns the ranges of ids that none of the sorted parts covers.
func gapsBetween(parts []Part) (gaps []IDRange) {
	covered := ""
	for _, part := range parts {
		if part.Range.After != covered {
			gaps = append(gaps, IDRange{After: covered, Through: part.Range.After})
		}
		covered = part.Range.Through
	}
	if len(parts) == 0 || covered != "" {
		gaps = append(gaps, IDRange{After: covered})
	}
	return gaps
}

// planChanges cuts an incremental export by sequence. Its deletions are one more task.
func planChanges(job *Job, limits Limits) []Task {
	start := search.Key{Sequence: job.Since.Sequence}
	step := max(int64(limits.PartOrders/changeSlicesPerPart), (job.At.Sequence-start.Sequence)/maxChangeSlices, 1)
	bounds := []search.Key{start}
	for sequence := start.Sequence + step; sequence+step/2 < job.At.Sequence; sequence += step {
		bounds = append(bounds, search.Key{Sequence: sequence})
	}
	tasks := shrinkingRanges(append(bounds, search.Key{}), changeSlicesPerPart)
	return append(tasks, Task{Kind: contract.PartDeletions, From: RangeStart{After: start}})
}

// joinOrders puts one task in the place of all those that write orders. They come first, and their ranges are adjacent.
func joinOrders(tasks []Task) []Task {
	for len(tasks) > 1 && tasks[1].Kind == contract.PartOrders {
		tasks[1].From = tasks[0].From
		tasks = tasks[1:]
	}
	return tasks
}

// shrinkingRanges makes tasks of at most perPart slices. bounds run from the first slice's start to the last one's end.
func shrinkingRanges(bounds []search.Key, perPart int) (tasks []Task) {
	for len(bounds) > 1 {
		count := min(1<<min(len(tasks), perPart), max((len(bounds)-2)/minRangesLeft, 1), perPart)
		tasks = append(tasks, writeTask(bounds[0], bounds[count]))
		bounds = bounds[count:]
	}
	return tasks
}

// equalRanges makes as few tasks as can hold the slices between the bounds.
func equalRanges(bounds []search.Key) []Task {
	count := len(bounds) - 1
	tasks := make([]Task, (count+slicesPerPart-1)/slicesPerPart)
	for i := range tasks {
		tasks[i] = writeTask(bounds[i*count/len(tasks)], bounds[(i+1)*count/len(tasks)])
	}
	return tasks
}
