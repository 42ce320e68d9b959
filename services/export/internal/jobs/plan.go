package jobs

import (
	"fmt"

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
)

// plan cuts a job into tasks. idBounds cut a full export's orders into slices; an incremental one is cut by sequence.
func (s *Store) plan(job *Job, idBounds []string) (tasks []Task) {
	add := func(kind contract.PartKind, after, through search.Key) {
		tasks = append(tasks, Task{
			ID: fmt.Sprintf("%s/%06d", job.ID, len(tasks)), JobID: job.ID, Rank: len(tasks),
			Queued: true, Kind: kind, From: RangeStart{After: after}, Through: through,
		})
		job.Pending.add(kind, 1)
	}
	var start search.Key
	var bounds []search.Key
	perPart := slicesPerPart
	for _, id := range idBounds {
		bounds = append(bounds, search.Key{ID: id})
	}
	if job.Since != nil {
		start.Sequence, perPart = job.Since.Sequence, changeSlicesPerPart
		step := max(int64(s.limits.PartOrders/perPart), (job.At.Sequence-start.Sequence)/maxChangeSlices, 1)
		for sequence := start.Sequence + step; sequence+step/2 < job.At.Sequence; sequence += step {
			bounds = append(bounds, search.Key{Sequence: sequence})
		}
	}
	small, after := len(bounds) == 0, start
	for len(bounds) > 0 && !job.Request.SingleFile {
		slices := min(1<<min(len(tasks), perPart), max(len(bounds)/minRangesLeft, 1), perPart)
		add(contract.PartOrders, after, bounds[slices-1])
		after, bounds = bounds[slices-1], bounds[slices:]
	}
	add(contract.PartOrders, after, search.Key{})
	if job.Since != nil {
		add(contract.PartDeletions, start, search.Key{})
	}
	for i := range tasks {
		tasks[i].Quick = small
	}
	return tasks
}
