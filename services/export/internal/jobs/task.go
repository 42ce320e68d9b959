package jobs

import (
	"github.com/orderfeed/orderfeed/internal/orderstore/search"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// Task is a piece of a job that any worker can take: a range of the snapshot, some parts to copy or, after all of
// those, the manifest.
type Task struct {
	ID    string `bson:"_id"`
	JobID string `bson:"job"`
	// Rank orders the tasks of all jobs, lowest first. A job's ranks start at the lowest rank among the running jobs, so
	// workers alternate between the jobs, one task each.
	Rank int `bson:"turn"`
	// Queued tasks wait for their job to start.
	Queued bool `bson:"queued"`
	// Quick tasks are manifests and the whole of small jobs.
	Quick    bool `bson:"quick"`
	Manifest bool `bson:"manifest"`

	Kind    contract.PartKind `bson:"kind"`
	From    RangeStart        `bson:"from"`
	Through search.Key        `bson:"through"`
	// Copies are parts of an earlier job whose ranges have not changed. A task that has them has no range of its own.
	Copies []Part `bson:"copies,omitempty"`

	damaged bool
}

// Task is the task that writes the range's orders.
func (r IDRange) Task() Task {
	return writeTask(search.Key{ID: r.After}, search.Key{ID: r.Through})
}

func writeTask(after, through search.Key) Task {
	return Task{Kind: contract.PartOrders, From: RangeStart{After: after}, Through: through}
}

// ranges is how many ranges of the snapshot the task stands for.
func (t Task) ranges() int { return max(len(t.Copies), 1) }

// RangeBefore is the range of ids of the part that ended before rest, or at the task's end if rest is nil. It is nil if
// the part begins or ends inside an order.
func (t Task) RangeBefore(rest *RangeStart) *IDRange {
	end := RangeStart{After: t.Through}
	if rest != nil {
		end = *rest
	}
	if t.From.Row != 0 || end.Row != 0 {
		return nil
	}
	return &IDRange{After: t.From.After.ID, Through: end.After.ID}
}

// RangeStart is where a range starts.
type RangeStart struct {
	After search.Key `bson:"after"`
	// Row is how many CSV rows of the next order are in earlier parts.
	Row int `bson:"row,omitempty"`
}

// Query selects what is left of a task's range.
func (j *Job) Query(task Task) search.Query {
	query := search.Query{Tenant: j.Tenant, Filter: j.Filter, At: &j.At, After: task.From.After, Through: task.Through}
	if j.Since != nil {
		query.Sort = search.BySequence
	}
	if task.Kind == contract.PartDeletions {
		query.Kinds = search.Deleted
	}
	return query
}
