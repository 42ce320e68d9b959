package jobs

import (
	"context"
	"errors"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/orderfeed/orderfeed/internal/lease"
	"github.com/orderfeed/orderfeed/internal/mongodb"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// leaseTerm is how long a dead worker's task waits for another.
const leaseTerm = 8 * time.Second

// ErrTooLate says that a worker's result was refused: its job has ended, or another worker took its task.
var ErrTooLate = errors.New("the task is no longer this worker's")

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

// Result is what a worker made of a stretch.
type Result struct {
	// Part is nil if the stretch was empty. Its object is in the bucket.
	Part   *Part
	Digest contract.Digest
	// Rest is set if the part filled up before the stretch ended.
	Rest *Place
}

// Publish makes a result part of its job and gives up the claim. After ErrTooLate nothing refers to the part's object;
// after any other error something may.
func (s *Store) Publish(ctx context.Context, claim *Claim, result Result) error {
	err := s.change(ctx, claim.Job.ID, func(ctx context.Context, job *Job) error {
		if time.Now().After(job.Deadline) {
			return ErrTooLate
		}
		if err := s.addPart(ctx, job, result); err != nil {
			return err
		}
		if err := s.replaceTask(ctx, claim, nextTask(job, claim.Task, result.Rest)); err != nil {
			return err
		}
		return s.save(ctx, job)
	})
	if err == nil && result.Part != nil {
		recordsWritten.Add(float64(result.Part.Records))
		bytesWritten.Add(float64(result.Part.Bytes))
	}
	return err
}

func (s *Store) addPart(ctx context.Context, job *Job, result Result) error {
	if result.Part == nil {
		return nil
	}
	part := *result.Part
	part.JobID, part.Index = job.ID, job.PartsDone
	job.Status, job.PartsDone = contract.ExportPartial, job.PartsDone+1
	if part.Kind == contract.PartDeletions {
		job.Deletions += part.Records
	} else {
		job.Records += part.Records
		job.SignedDigest += int64(result.Digest)
	}
	_, err := s.parts.InsertOne(ctx, part)
	return err
}

// nextTask is what takes a finished task's place: the rest of its stretch, the manifest after the last one, or nothing.
func nextTask(job *Job, done Task, rest *Place) *Task {
	if rest != nil {
		done.From, done.Turn, done.Quick = *rest, done.Turn+1, false
		return &done
	}
	if job.Pending.add(done.Kind, -1); job.Pending.Total() == 0 {
		return &Task{ID: done.ID, JobID: done.JobID, Turn: -1, Quick: true, Manifest: true}
	}
	return nil
}

func (s *Store) replaceTask(ctx context.Context, claim *Claim, next *Task) (err error) {
	if next == nil {
		err = s.tasks.FindOneAndDelete(ctx, claim.Fence()).Err()
	} else {
		err = s.tasks.FindOneAndReplace(ctx, claim.Fence(), next).Err()
	}
	if errors.Is(err, mongo.ErrNoDocuments) {
		return ErrTooLate
	}
	return err
}

// change runs a transaction on a job that has not ended, or returns ErrTooLate.
func (s *Store) change(ctx context.Context, id string, work func(context.Context, *Job) error) error {
	defer s.listeners.tell(id)
	return mongodb.Transact(ctx, s.db, func(ctx context.Context) error {
		var job Job
		err := s.jobs.FindOne(ctx, bson.M{"_id": id, "status": unfinished}).Decode(&job)
		if errors.Is(err, mongo.ErrNoDocuments) {
			return ErrTooLate
		} else if err != nil {
			return err
		}
		return work(ctx, &job)
	})
}
