package jobs

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/orderfeed/orderfeed/internal/storage/lease"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
)

// leaseTerm is how long a dead worker's task waits for another worker.
const leaseTerm = 8 * time.Second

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
	// Most calls find nothing, and need no transaction for that.
	err := s.tasks.FindOne(ctx, bson.M{"$and": bson.A{filter, lease.Free()}}).Err()
	if errors.Is(err, mongo.ErrNoDocuments) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("look for a free export task: %w", err)
	}
	var claim *Claim
	// Outside a transaction, this would wait a minute behind one that a dead worker left open on the task.
	err = mongodb.Transact(ctx, s.DB, func(ctx context.Context) (err error) {
		claim, err = s.claimFirst(ctx, filter)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("claim an export task: %w", err)
	}
	return claim, nil
}

// claimFirst removes the tasks that it meets without an unfinished job. They can only come from a change from outside,
// and would stay ahead of every tenant's tasks for ever.
func (s *Store) claimFirst(ctx context.Context, filter bson.M) (*Claim, error) {
	for {
		held, task, err := lease.Claim[Task](ctx, s.tasks, filter, mongodb.Keys("turn", "_id"), leaseTerm)
		if held == nil || err != nil {
			return nil, err
		}
		claim := &Claim{Lease: held, Task: task}
		err = s.jobs.FindOne(ctx, bson.M{"_id": task.JobID, "status": unfinished}).Decode(&claim.Job)
		if !errors.Is(err, mongo.ErrNoDocuments) {
			return claim, err
		}
		if _, err := s.tasks.DeleteOne(ctx, held.Fence()); err != nil {
			return nil, err
		}
	}
}

// Check fails if no work can be done on the claimed task.
func (c *Claim) Check() error {
	switch {
	case c.Task.damaged || c.Job.Damaged:
		return errDamaged
	case c.Job.OldColumns:
		return errOldColumns
	}
	return nil
}
