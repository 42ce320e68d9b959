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

// Result is what a worker made of a task.
type Result struct {
	// Parts have their objects in the bucket. An empty range gives none.
	Parts []Part
	// Rest is set if a part filled up before the task's range ended.
	Rest *RangeStart
	// NotCopied are the ranges of those of the task's Copies that must be written after all.
	NotCopied []IDRange
}

// Publish makes a result part of its job and gives up the claim. After ErrTooLate nothing refers to the parts' objects;
// after any other error something may.
func (s *Store) Publish(ctx context.Context, claim *Claim, result Result) error {
	copied := len(claim.Task.Copies) > 0
	err := s.change(ctx, claim.Job.ID, func(ctx context.Context, job *Job) error {
		if time.Now().After(job.Deadline) {
			return ErrTooLate
		}
		if copied {
			job.PartsReused += len(result.Parts)
		}
		if err := s.addParts(ctx, job, result.Parts); err != nil {
			return err
		}
		if err := s.addWrites(ctx, job, claim.Task, result.NotCopied); err != nil {
			return err
		}
		if err := s.replaceTask(ctx, claim, nextTask(job, claim.Task, result.Rest)); err != nil {
			return err
		}
		return s.save(ctx, job)
	})
	if err == nil {
		countParts(result.Parts, copied)
	}
	return err
}

func (s *Store) addParts(ctx context.Context, job *Job, parts []Part) error {
	if len(parts) == 0 {
		return nil
	}
	numbered := make([]Part, len(parts))
	for i, part := range parts {
		part.JobID, part.Index = job.ID, job.PartsDone
		numbered[i] = part
		job.Status, job.PartsDone = contract.ExportPartial, job.PartsDone+1
		if part.Kind == contract.PartDeletions {
			job.Deletions += part.Records
		} else {
			job.Records += part.Records
			job.SignedDigest += part.SignedDigest
			job.SignedContent += part.SignedContent
		}
	}
	if _, err := s.parts.InsertMany(ctx, numbered); err != nil {
		return fmt.Errorf("add an export's parts: %w", err)
	}
	return nil
}

// addWrites adds a task for each range that a finished task could not copy.
func (s *Store) addWrites(ctx context.Context, job *Job, done Task, ranges []IDRange) error {
	if len(ranges) == 0 {
		return nil
	}
	tasks := make([]Task, len(ranges))
	for i, orders := range ranges {
		tasks[i] = orders.Task()
		tasks[i].ID, tasks[i].JobID, tasks[i].Rank = fmt.Sprintf("%s/%02d", done.ID, i), job.ID, done.Rank+i
	}
	job.Pending.add(contract.PartOrders, len(tasks))
	if _, err := s.tasks.InsertMany(ctx, tasks); mongo.IsDuplicateKeyError(err) {
		return ErrTooLate
	} else if err != nil {
		return fmt.Errorf("add the tasks for parts that were not copied: %w", err)
	}
	return nil
}

// nextTask is what takes a finished task's place: the rest of its range, the manifest after the last one, or nothing.
func nextTask(job *Job, done Task, rest *RangeStart) *Task {
	if rest != nil {
		done.From, done.Rank, done.Quick = *rest, done.Rank+1, false
		return &done
	}
	job.Pending.add(done.Kind, -done.ranges())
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
