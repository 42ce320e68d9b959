package jobs

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// ErrTooLate says that a worker's result was refused: its job has ended, or another worker took its task.
var ErrTooLate = errors.New("the task is no longer this worker's")

// Result is what a worker made of a range.
type Result struct {
	// Part is nil if the range was empty. Its object is in the bucket.
	Part *Part
	// Digest and Content are the two digests of the versions that start in the part.
	Digest, Content contract.Digest
	// Rest is set if the part filled up before the range ended.
	Rest *RangeStart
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
		job.SignedContent += int64(result.Content)
	}
	_, err := s.parts.InsertOne(ctx, part)
	if err != nil {
		return fmt.Errorf("add a part: %w", err)
	}
	return nil
}

// nextTask is what takes a finished task's place: the rest of its range, the manifest after the last one, or nothing.
func nextTask(job *Job, done Task, rest *RangeStart) *Task {
	if rest != nil {
		done.From, done.Rank, done.Quick = *rest, done.Rank+1, false
		return &done
	}
	job.Pending.add(done.Kind, -1)
	if job.Pending.Total() == 0 {
		return &Task{ID: done.ID, JobID: done.JobID, Rank: -1, Quick: true, Manifest: true}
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
	if err != nil {
		return fmt.Errorf("replace a finished export task: %w", err)
	}
	return nil
}
