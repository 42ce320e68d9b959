package jobs

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/internal/api/httpapi"
	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/internal/erasure"
	"github.com/orderfeed/orderfeed/internal/storage/lease"
	"github.com/orderfeed/orderfeed/internal/storage/objectstore"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// Erase makes the exports that hold the batch's data expire early, and then removes their files and their filters. It
// postpones each erasure that still has such an export.
func (s *Store) Erase(ctx context.Context, batch *erasure.Batch, bucket objectstore.Store, grace time.Duration) error {
	if err := s.findHolders(ctx, batch); err != nil {
		return fmt.Errorf("find the exports that hold erased data: %w", err)
	}
	// began has, for each export, when the first of its erasures began.
	began := map[string]time.Time{}
	for _, e := range batch.Erasures {
		for _, id := range e.Exports {
			if earlier, known := began[id]; !known || e.StartedAt.Before(earlier) {
				began[id] = e.StartedAt
			}
		}
	}
	if len(began) == 0 {
		return nil
	}
	holders, err := findAll[Job](ctx, s.jobs, bson.M{"_id": bson.M{"$in": slices.Collect(maps.Keys(began))}}, "_id")
	if err != nil {
		return err
	}
	// All get their expiry before any is removed, as that needs S3.
	for i := range holders {
		if err := s.expireEarly(ctx, &holders[i], began[holders[i].ID], grace); err != nil {
			return err
		}
	}
	reasons := map[string]string{}
	for _, job := range holders {
		reasons[job.ID] = reasonToKeep(job)
		if reasons[job.ID] != "" {
			continue
		}
		if err := s.removeErased(ctx, batch, bucket, job); err != nil {
			return fmt.Errorf("remove export %s: %w", job.ID, err)
		}
		background.Alive(ctx)
	}
	batch.Postpone(func(e erasure.Erasure) (reason string) {
		for _, id := range e.Exports {
			reason = cmp.Or(reasons[id], reason)
		}
		return reason
	})
	return nil
}

// expireEarly leaves alone a job that has not ended.
func (s *Store) expireEarly(ctx context.Context, job *Job, began time.Time, grace time.Duration) error {
	from := slices.MaxFunc([]time.Time{began, job.FinishedAt}, time.Time.Compare)
	// A process whose clock was ahead must not make the erasure wait longer.
	expiry := slices.MinFunc([]time.Time{from, time.Now()}, time.Time.Compare).Add(grace)
	if !job.Status.Finished() || !expiry.Before(job.ExpiresAt) {
		return nil
	}
	// A sweep that is under way loses its lease, as it would plan the next one by the old expiry.
	change := bson.M{
		"$min": bson.M{"expiresAt": expiry, "sweepAt": expiry}, "$inc": bson.M{"revision": 1}, "$unset": bson.M{lease.Field: ""},
	}
	if _, err := s.jobs.UpdateByID(ctx, job.ID, change); err != nil {
		return fmt.Errorf("let export %s expire early: %w", job.ID, err)
	}
	job.ExpiresAt = expiry
	return nil
}

// reasonToKeep is empty for a job whose files can be removed for good.
func reasonToKeep(job Job) string {
	switch {
	case !job.Status.Finished():
		return fmt.Sprintf("Export %s holds the data and has not ended.", job.ID)
	case time.Now().Before(job.ExpiresAt):
		return fmt.Sprintf("Export %s holds the data until it expires at %s. Deleting it ends the wait.",
			job.ID, contract.NewTime(job.ExpiresAt))
	case job.Status != contract.ExportCompleted && time.Since(job.FinishedAt).Abs() < firstSweep:
		return fmt.Sprintf("Export %s has just been stopped, and an upload may still be under way.", job.ID)
	}
	return ""
}

func (s *Store) removeErased(ctx context.Context, batch *erasure.Batch, bucket objectstore.Store, job Job) error {
	if err := s.RemoveUnwanted(ctx, bucket, job); err != nil {
		return err
	}
	if err := s.Ledger.Rewrite(ctx, job.Tenant, []string{job.ID}, eraseAnswer); err != nil {
		return err
	}
	// The shape is a hash of the filter, from which a short customer id could be guessed.
	forget := bson.M{"$set": bson.M{"request.filter": bson.M{}, "filter": bson.M{}}, "$unset": bson.M{"shape": ""}}
	if _, err := s.jobs.UpdateByID(ctx, job.ID, forget); err != nil {
		return fmt.Errorf("remove its filter: %w", err)
	}
	return batch.DropExport(ctx, job.ID)
}

// eraseAnswer takes the person out of an answer that was recorded for an idempotent replay.
func eraseAnswer(body []byte) ([]byte, error) {
	var export contract.Export
	if err := json.Unmarshal(body, &export); err != nil {
		return nil, err
	}
	export.Request.Filter.CustomerID, export.Request.Filter.Email = "", ""
	return httpapi.Marshal(export)
}
