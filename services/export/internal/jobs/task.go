package jobs

import (
	"github.com/orderfeed/orderfeed/internal/orderstore/search"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// Task is a piece of a job that any worker can take: a stretch of the snapshot or, after all of those, the manifest.
type Task struct {
	ID    string `bson:"_id"`
	JobID string `bson:"job"`
	// Turn orders the tasks of all jobs, lowest first. A job numbers its own on from where the running jobs stood when it
	// started, so running jobs take turns, a task each.
	Turn int `bson:"turn"`
	// Queued tasks wait for their job to start.
	Queued bool `bson:"queued"`
	// Quick tasks are manifests and the whole of small jobs.
	Quick    bool `bson:"quick"`
	Manifest bool `bson:"manifest"`

	Kind    contract.PartKind `bson:"kind"`
	From    Place             `bson:"from"`
	Through search.Key        `bson:"through"`

	damaged bool
}

// Place is where a stretch starts.
type Place struct {
	After search.Key `bson:"after"`
	// Row is how many CSV rows of the next order are in earlier parts.
	Row int `bson:"row,omitempty"`
}

// Query selects what is left of a task's stretch.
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
