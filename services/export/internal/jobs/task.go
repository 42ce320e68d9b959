package jobs

import (
	"github.com/orderfeed/orderfeed/internal/orderstore/search"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// Task is a piece of a job that any worker can take: a range of the snapshot or, after all of those, the manifest.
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

	damaged bool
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
