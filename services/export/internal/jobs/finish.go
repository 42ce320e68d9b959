package jobs

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/internal/api/httpapi"
	"github.com/orderfeed/orderfeed/internal/api/idempotency"
	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/internal/webhook/outbox"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

var webhookTypes = map[contract.ExportStatus]contract.WebhookType{
	contract.ExportCompleted: contract.WebhookExportCompleted,
	contract.ExportFailed:    contract.WebhookExportFailed,
	contract.ExportCancelled: contract.WebhookExportCancelled,
}

// Complete ends a job whose manifest is in the bucket. blank may hold a last part without records.
func (s *Store) Complete(ctx context.Context, claim *Claim, blank []Part) error {
	return countOutcome(contract.ExportCompleted, s.change(ctx, claim.Job.ID, func(ctx context.Context, job *Job) error {
		if job.Damaged {
			return errDamaged
		}
		if err := s.addParts(ctx, job, blank); err != nil {
			return err
		}
		return s.finish(ctx, job, contract.ExportCompleted)
	}))
}

// Fail ends a job for a cause that its worker met, unless the task is no longer that worker's.
func (s *Store) Fail(ctx context.Context, claim *Claim, cause contract.ExportError) error {
	return countOutcome(contract.ExportFailed, s.change(ctx, claim.Job.ID, func(ctx context.Context, job *Job) error {
		if err := s.replaceTask(ctx, claim, nil); err != nil {
			return err
		}
		job.Error = &cause
		return s.finish(ctx, job, contract.ExportFailed)
	}))
}

// FailOverdue ends every job that is past its deadline.
func (s *Store) FailOverdue(ctx context.Context) error {
	overdue, err := findAll[Job](ctx, s.jobs, bson.M{"status": unfinished, "deadline": bson.M{"$lte": time.Now()}}, "deadline")
	if err != nil {
		return err
	}
	var failures []error
	for _, job := range overdue {
		err := countOutcome(contract.ExportFailed, s.change(ctx, job.ID, s.timeOut))
		switch {
		case err == nil || errors.Is(err, ErrTooLate):
			background.Progress(ctx)
		case mongodb.Unavailable(err):
			return err
		default:
			// One job that cannot be ended must not hold up the others.
			failures = append(failures, err)
		}
	}
	return errors.Join(failures...)
}

func (s *Store) timeOut(ctx context.Context, job *Job) error {
	job.Error = &contract.ExportError{Code: contract.CodeExportTimedOut, Message: fmt.Sprintf(
		"The export did not finish within %d s. Its ready parts are not the whole snapshot; "+
			"start another with a larger timeoutSeconds.", job.Request.TimeoutSeconds)}
	return s.finish(ctx, job, contract.ExportFailed)
}

// Cancel ends a job at its caller's request. Its ready parts stay.
func (s *Store) Cancel(ctx context.Context, call Call, id string) (idempotency.Response, error) {
	return s.stop(ctx, call, id, func(job *Job) error {
		if job.Status.Finished() {
			return contract.Errorf(contract.CodeInvalidState, "The export has already ended as %s.", job.Status)
		}
		return nil
	})
}

// Delete cancels a job if need be, hides it, and leaves all its files to the next sweep.
func (s *Store) Delete(ctx context.Context, call Call, id string) (idempotency.Response, error) {
	return s.stop(ctx, call, id, func(job *Job) error {
		job.Deleted, job.ExpiresAt, job.SweepAt = true, time.Now(), time.Now().Add(firstSweep)
		job.Shape = "" // The search for a base need not pass over it.
		return nil
	})
}

// stop applies prepare to a job, and cancels it unless it has ended.
func (s *Store) stop(ctx context.Context, call Call, id string, prepare func(*Job) error) (idempotency.Response, error) {
	defer s.listeners.tell(id)
	cancelled := false
	response, err := s.Ledger.Do(ctx, call.Key, func(ctx context.Context) (none idempotency.Response, err error) {
		job, err := s.Get(ctx, call.Tenant, id)
		if err != nil {
			return none, err
		}
		if err := prepare(&job); err != nil {
			return none, err
		}
		cancelled = !job.Status.Finished()
		if cancelled {
			err = s.finish(ctx, &job, contract.ExportCancelled)
		} else {
			err = s.save(ctx, &job)
		}
		if err != nil {
			return none, err
		}
		return call.Respond(ctx, job)
	})
	if cancelled && !response.Replayed {
		err = countOutcome(contract.ExportCancelled, err)
	}
	return response, err
}

// finish ends a job, frees what it held, adds its notice and starts the tenant's next job.
func (s *Store) finish(ctx context.Context, job *Job, status contract.ExportStatus) error {
	now := time.Now()
	job.Status, job.FinishedAt, job.SweepAt = status, now, now.Add(min(firstSweep, s.limits.Retention))
	if !job.Deleted {
		job.ExpiresAt = now.Add(s.limits.Retention)
	}
	webhook := contract.Webhook{Type: webhookTypes[status], Timestamp: contract.NewTime(now), Data: contract.ExportSummary{
		ID: job.ID, Status: status, StatusURL: outbox.StatusURL(s.PublicURL, job.ID),
	}}
	if status == contract.ExportCompleted {
		webhook.Data.RecordCount = &job.Records
	}
	body, err := httpapi.Marshal(webhook)
	if err != nil {
		return err
	}
	if err := s.save(ctx, job); err != nil {
		return err
	}
	if _, err := s.tasks.DeleteMany(ctx, bson.M{"job": job.ID}); err != nil {
		return fmt.Errorf("remove an export's tasks: %w", err)
	}
	if err := s.Orders.Unpin(ctx, job.ID); err != nil {
		return err
	}
	if _, _, err := s.advanceQueue(ctx, job.Tenant); err != nil {
		return err
	}
	callbackOnly := job.Request.Announce != nil && !*job.Request.Announce
	if callbackOnly && job.Request.CallbackURL == "" {
		return nil
	}
	return s.outbox.Add(ctx, outbox.Notice{
		ExportID: job.ID, Tenant: job.Tenant, Type: webhook.Type, Body: body,
		CallbackURL: job.Request.CallbackURL, SealedCallbackURL: job.SealedCallbackURL, CallbackOnly: callbackOnly,
	})
}
