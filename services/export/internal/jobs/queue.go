package jobs

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// advanceQueue starts a tenant's oldest queued jobs while there is room, and counts the outcome. It first writes the
// tenant's queue document, so that a job cannot be queued behind one that is ending at that moment.
func (s *Store) advanceQueue(ctx context.Context, tenant string) (running, queued int, err error) {
	lock := bson.M{"$inc": bson.M{"turns": 1}}
	if _, err := s.queues.UpdateByID(ctx, tenant, lock, options.UpdateOne().SetUpsert(true)); err != nil {
		return 0, 0, fmt.Errorf("lock the tenant's export queue: %w", err)
	}
	open, err := findAll[Job](ctx, s.jobs, bson.M{"status": unfinished, "tenant": tenant}, "createdAt")
	if err != nil {
		return 0, 0, err
	}
	var waiting []Job
	for _, job := range open {
		if job.Status == contract.ExportQueued {
			waiting = append(waiting, job)
		}
	}
	for len(waiting) > 0 && len(open)-len(waiting) < s.limits.Running {
		job := &waiting[0]
		waiting = waiting[1:]
		job.Status, job.StartedAt = contract.ExportRunning, time.Now()
		if err := s.save(ctx, job); err != nil {
			return 0, 0, err
		}
		if err := s.startTasks(ctx, job); err != nil {
			return 0, 0, err
		}
	}
	return len(open) - len(waiting), len(waiting), nil
}

// startTasks lets workers take a job's tasks. Their ranks start where those of the running jobs are. If they started
// at 0, a stream of new jobs would always go ahead of a long one.
func (s *Store) startTasks(ctx context.Context, job *Job) error {
	var next Task
	started := bson.M{"queued": false, "turn": bson.M{"$gte": 0}}
	err := s.tasks.FindOne(ctx, started, options.FindOne().SetSort(mongodb.Keys("turn"))).Decode(&next)
	if err != nil && !errors.Is(err, mongo.ErrNoDocuments) {
		return fmt.Errorf("find the next export task: %w", err)
	}
	start := bson.M{"$set": bson.M{"queued": false}, "$inc": bson.M{"turn": next.Rank}}
	if _, err := s.tasks.UpdateMany(ctx, bson.M{"job": job.ID}, start); err != nil {
		return fmt.Errorf("start the tasks of export %s: %w", job.ID, err)
	}
	return nil
}
