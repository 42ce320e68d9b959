package jobs

import (
	"context"
	"errors"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/idempotency"
	"github.com/orderfeed/orderfeed/internal/ids"
	"github.com/orderfeed/orderfeed/internal/mongodb"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// pinGrace keeps a job's history past its deadline, for replicas whose clocks differ.
const pinGrace = time.Hour

// Call is a caller's request to change a job.
type Call struct {
	Tenant string
	Key    *idempotency.Key
	// Respond makes the answer from the changed job, inside the transaction that records it.
	Respond func(context.Context, Job) (idempotency.Response, error)
}

// Accept fixes a new job's snapshot, keeps its history readable and adds its tasks. collectionURL is where its caller
// finds exports.
func (s *Store) Accept(ctx context.Context, call Call, order Order, collectionURL string) (idempotency.Response, error) {
	head, err := s.orders.Head(ctx, call.Tenant)
	if err != nil {
		return idempotency.Response{}, err
	}
	var idBounds []string
	if slice := max(s.limits.PartOrders/slicesPerPart, 1); order.Since == nil && head.Count > int64(slice) {
		if idBounds, err = s.orders.Split(ctx, call.Tenant, order.Filter, slice); err != nil {
			return idempotency.Response{}, err
		}
	}
	id, now := ids.New(IDPrefix), time.Now()
	draft := Job{
		ID: id, Tenant: call.Tenant, Status: contract.ExportQueued, Revision: 1, StatusURL: collectionURL + "/" + id,
		Order: order, At: head.Position(), CreatedAt: now, UpdatedAt: now, ExpiresAt: now.Add(s.limits.Retention),
		Deadline: now.Add(time.Duration(order.Request.TimeoutSeconds) * time.Second),
	}
	if order.AsOf != nil {
		draft.At = *order.AsOf
	}
	defer s.listeners.tell(id)
	return s.ledger.Do(ctx, call.Key, func(ctx context.Context) (idempotency.Response, error) {
		job := draft
		if err := s.insert(ctx, &job, idBounds); err != nil {
			return idempotency.Response{}, err
		}
		return call.Respond(ctx, job)
	})
}

func (s *Store) insert(ctx context.Context, job *Job, idBounds []string) (err error) {
	pin := orderstore.Pin{ID: job.ID, Tenant: job.Tenant, From: job.At, ExpiresAt: job.Deadline.Add(pinGrace)}
	if job.Since != nil {
		pin.From = *job.Since
	}
	if job.Mark, err = s.orders.Pin(ctx, pin, job.At); err != nil {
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
		return contract.Errorf(contract.CodeRateLimited,
			"The tenant has %d exports running and %d queued, which is the limit. Wait for one to end, or cancel one.", running, queued)
	}
	if _, err := s.tasks.InsertMany(ctx, s.plan(job, idBounds)); err != nil {
		return err
	}
	if job.Status == contract.ExportRunning {
		if err := s.startTasks(ctx, job); err != nil {
			return err
		}
	}
	_, err = s.jobs.InsertOne(ctx, job)
	return err
}

// advanceQueue starts a tenant's oldest queued jobs while there is room, and counts the outcome. It first writes the
// tenant's queue document, so that a job cannot be queued behind one that is ending at that moment.
func (s *Store) advanceQueue(ctx context.Context, tenant string) (running, queued int, err error) {
	if _, err := s.queues.UpdateByID(ctx, tenant, bson.M{"$inc": bson.M{"turns": 1}}, options.UpdateOne().SetUpsert(true)); err != nil {
		return 0, 0, err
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
	for running = len(open) - len(waiting); running < s.limits.Running && len(waiting) > 0; running, waiting = running+1, waiting[1:] {
		job := &waiting[0]
		job.Status, job.StartedAt = contract.ExportRunning, time.Now()
		if err := s.save(ctx, job); err != nil {
			return 0, 0, err
		}
		if err := s.startTasks(ctx, job); err != nil {
			return 0, 0, err
		}
	}
	return running, len(waiting), nil
}

// startTasks lets workers take a job's tasks, in turns with those of the running jobs. The turns start where the others
// stand: starting at 0, a stream of new jobs would always go ahead of a long one.
func (s *Store) startTasks(ctx context.Context, job *Job) error {
	var next Task
	err := s.tasks.FindOne(ctx, bson.M{"queued": false, "turn": bson.M{"$gte": 0}}, options.FindOne().SetSort(mongodb.Keys("turn"))).Decode(&next)
	if err != nil && !errors.Is(err, mongo.ErrNoDocuments) {
		return err
	}
	_, err = s.tasks.UpdateMany(ctx, bson.M{"job": job.ID}, bson.M{"$set": bson.M{"queued": false}, "$inc": bson.M{"turn": next.Turn}})
	return err
}
