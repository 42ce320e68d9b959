package jobs

import (
	"context"
	"fmt"
	"slices"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/internal/storage/lease"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/internal/storage/objectstore"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

const (
	// firstSweep is how long after a job's end its workers have noticed it.
	firstSweep = 3 * time.Second
	// sweepBackoff spaces further sweeps. They go on because a frozen worker can upload at any later time.
	sweepBackoff = 8
	// keepRecord is how long an export without files is still swept and, if it expired, answers 410.
	keepRecord = 30 * 24 * time.Hour
)

// Sweep tidies the folder of each ended job that is due.
func (s *Store) Sweep(ctx context.Context, bucket objectstore.Store) error {
	for {
		due := bson.M{"sweepAt": bson.M{"$lte": time.Now()}}
		held, job, err := lease.Claim[Job](ctx, s.jobs, due, mongodb.Keys("sweepAt"), leaseTerm)
		if err != nil {
			return fmt.Errorf("claim an export to sweep: %w", err)
		}
		if held == nil {
			return nil
		}
		// After a failure the lease stays until it runs out, so other jobs are swept meanwhile.
		if err := held.Hold(ctx, func(ctx context.Context) error { return s.sweep(ctx, bucket, job, held) }); err != nil {
			return fmt.Errorf("sweep export %s: %w", job.ID, err)
		}
		background.Progress(ctx)
	}
}

func (s *Store) sweep(ctx context.Context, bucket objectstore.Store, job Job, held *lease.Lease) (err error) {
	now := time.Now()
	if err := s.RemoveUnwanted(ctx, bucket, job); err != nil {
		return err
	}
	since, until := job.FinishedAt, job.ExpiresAt
	if job.Deleted || !now.Before(job.ExpiresAt) {
		since, until = job.ExpiresAt, job.ExpiresAt.Add(keepRecord)
		if _, err := s.parts.DeleteMany(ctx, bson.M{"job": job.ID}); err != nil {
			return fmt.Errorf("remove the records of its parts: %w", err)
		}
	}
	if now.After(until) {
		_, err = s.jobs.DeleteOne(ctx, held.Fence())
		if err != nil {
			return fmt.Errorf("remove its record: %w", err)
		}
		return nil
	}
	next := now.Add(min(max(sweepBackoff*now.Sub(since), firstSweep), until.Sub(now)))
	// If the job was deleted meanwhile, the lease is gone and the earlier time that the deletion set stays.
	_, err = s.jobs.UpdateOne(ctx, held.Fence(), bson.M{"$set": bson.M{"sweepAt": next}, "$unset": bson.M{lease.Field: ""}})
	if err != nil {
		return fmt.Errorf("set its next sweep: %w", err)
	}
	return nil
}

// RemoveUnwanted removes the objects of an ended job that it does not serve: all of them once it is deleted or expired,
// and before that the uploads that did not become parts.
func (s *Store) RemoveUnwanted(ctx context.Context, bucket objectstore.Store, job Job) error {
	served := map[string]bool{}
	if !job.Deleted && time.Now().Before(job.ExpiresAt) {
		parts, err := s.Parts(ctx, job, 0)
		if err != nil {
			return err
		}
		for _, part := range parts {
			served[part.Key] = true
		}
		served[job.Folder()+ManifestFile] = job.Status == contract.ExportCompleted
	}
	stored, err := bucket.List(ctx, job.Folder())
	if err != nil {
		return err
	}
	return bucket.Delete(ctx, slices.DeleteFunc(stored, func(key string) bool { return served[key] }))
}
