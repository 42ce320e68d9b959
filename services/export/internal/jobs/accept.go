package jobs

import (
	"context"
	"fmt"
	"time"

	"github.com/orderfeed/orderfeed/internal/api/idempotency"
	"github.com/orderfeed/orderfeed/internal/base/ids"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/webhook/secreturl"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// pinGrace keeps a job's history past its deadline, for instances whose clocks differ.
const pinGrace = time.Hour

// Call is a caller's request to change a job.
type Call struct {
	Tenant string
	Key    *idempotency.Key
	// Respond makes the answer from the changed job, inside the transaction that records it.
	Respond func(context.Context, Job) (idempotency.Response, error)
}

// add fixes a new job's snapshot, keeps its history readable and adds its tasks.
func (s *Store) add(ctx context.Context, call Call, spec Spec) (idempotency.Response, error) {
	head, err := s.Orders.Head(ctx, call.Tenant)
	if err != nil {
		return idempotency.Response{}, err
	}
	id, now := ids.New(idPrefix), time.Now()
	draft := Job{
		ID: id, Tenant: call.Tenant, Status: contract.ExportQueued, Revision: 1, Format: secreturl.Format,
		Spec: spec, At: head.Position(), CreatedAt: now, UpdatedAt: now, ExpiresAt: now.Add(s.limits.Retention),
		Deadline: now.Add(time.Duration(spec.Request.TimeoutSeconds) * time.Second),
	}
	draft.Request.CallbackURL, draft.SealedCallbackURL = secreturl.Seal(s.Keys, id, spec.Request.CallbackURL)
	if spec.AsOf != nil {
		draft.At = *spec.AsOf
	}
	if draft.At == head.Position() {
		draft.SnapshotContent = &head.SignedContent
	}
	draft.Shape, err = s.shapeOf(&draft)
	if err != nil {
		return idempotency.Response{}, err
	}
	found, err := s.survey(ctx, &draft, head)
	if err != nil {
		return idempotency.Response{}, err
	}
	defer s.listeners.tell(id)
	return s.Ledger.Do(ctx, call.Key, func(ctx context.Context) (idempotency.Response, error) {
		job := draft
		if err := s.insert(ctx, &job, found); err != nil {
			return idempotency.Response{}, err
		}
		return call.Respond(ctx, job)
	})
}

func (s *Store) insert(ctx context.Context, job *Job, found survey) (err error) {
	pin := orderstore.Pin{ID: job.ID, Tenant: job.Tenant, From: job.At, ExpiresAt: job.Deadline.Add(pinGrace)}
	if job.Since != nil {
		pin.From = *job.Since
	}
	if job.SnapshotContent != nil {
		pin.Content = &job.At.Sequence
	}
	job.Mark, err = s.Orders.Pin(ctx, pin, job.At)
	if err != nil {
		return err
	}
	if pin.From.Sequence > job.At.Sequence {
		return contract.FieldError(contract.CodeValidationFailed, contract.Detail{Field: "since", Reason: "is after asOf"})
	}
	running, queued, err := s.advanceQueue(ctx, job.Tenant)
	switch {
	case err != nil:
		return err
	case running < s.limits.Running:
		job.Status, job.StartedAt = contract.ExportRunning, job.CreatedAt
	case queued >= s.limits.Queued:
		return s.errQueueFull()
	}
	if _, err := s.tasks.InsertMany(ctx, s.plan(job, found)); err != nil {
		return fmt.Errorf("add an export's tasks: %w", err)
	}
	if job.Status == contract.ExportRunning {
		if err := s.startTasks(ctx, job); err != nil {
			return err
		}
	}
	_, err = s.jobs.InsertOne(ctx, job)
	if err != nil {
		return fmt.Errorf("add an export: %w", err)
	}
	return nil
}
