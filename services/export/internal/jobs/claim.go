package jobs

import (
	"context"
	"errors"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/orderfeed/orderfeed/internal/storage/lease"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
)

// leaseTerm is how long a dead worker's task waits for another.
const leaseTerm = 8 * time.Second

var errNoTask = errors.New("no task is free")

// Claim is a worker's hold on a task.
type Claim struct {
	*lease.Lease
	Task Task
	// Job is as it was when the task was claimed.
	Job Job
}

// Claim takes the next task, or returns nil if none is free.
func (s *Store) Claim(ctx context.Context, quickOnly bool) (*Claim, error) {
	filter := bson.M{"queued": false}
	if quickOnly {
		filter["quick"] = true
	}
	// Most looks find nothing, and need no transaction for that.
	if err := s.tasks.FindOne(ctx, bson.M{"$and": bson.A{filter, lease.Free()}}).Err(); errors.Is(err, mongo.ErrNoDocuments) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var claim Claim
	// Outside a transaction, this would wait a minute behind one that a dead worker left open on the task.
	err := mongodb.Transact(ctx, s.db, func(ctx context.Context) (err error) {
		claim = Claim{}
		if claim.Lease, claim.Task, err = lease.Claim[Task](ctx, s.tasks, filter, mongodb.Keys("turn", "_id"), leaseTerm); err != nil {
			return err
		}
		if claim.Lease == nil {
			return errNoTask
		}
		return s.jobs.FindOne(ctx, bson.M{"_id": claim.Task.JobID}).Decode(&claim.Job)
	})
	if errors.Is(err, errNoTask) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return &claim, nil
}
