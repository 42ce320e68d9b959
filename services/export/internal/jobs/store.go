package jobs

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/api/idempotency"
	"github.com/orderfeed/orderfeed/internal/api/paging"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/storage/keyring"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/internal/webhook/outbox"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// Limits shape the jobs of every tenant.
type Limits struct {
	Running, Queued       int
	PartOrders, PartBytes int
	Retention             time.Duration
}

// Dependencies is what a Store works with.
type Dependencies struct {
	DB     *mongo.Database
	Orders *orderstore.Store
	Ledger *idempotency.Ledger
	Keys   *keyring.Keyring
	// PublicURL starts the links in webhooks.
	PublicURL string
	// Writer is equal in processes that write the same files for the same orders. A part of another writer is not reused.
	Writer string
}

// Store holds the jobs. It is safe for concurrent use, by any number of processes.
type Store struct {
	Dependencies
	limits                     Limits
	jobs, tasks, parts, queues *mongo.Collection
	outbox                     *outbox.Outbox
	listeners                  listeners
	// accepting maps a tenant to the *semaphore.Weighted that Accept holds.
	accepting sync.Map
}

var unfinished = bson.M{"$in": []contract.ExportStatus{contract.ExportQueued, contract.ExportRunning, contract.ExportPartial}}

var baseIndex = mongodb.Keys("shape", "at.seq", "_id")

// Open prepares the Store's collections, and upgrades what an earlier release stored in them.
func Open(ctx context.Context, limits Limits, with Dependencies) (*Store, error) {
	notices, err := outbox.Open(ctx, with.DB)
	if err != nil {
		return nil, err
	}
	index := func(fields ...string) mongo.IndexModel { return mongo.IndexModel{Keys: mongodb.Keys(fields...)} }
	setup := mongodb.Setup{DB: with.DB}
	ensure := func(name string, indexes ...mongo.IndexModel) *mongo.Collection {
		return setup.Ensure(ctx, mongodb.Schema{Name: name, Indexes: indexes})
	}
	s := &Store{
		Dependencies: with, limits: limits, outbox: notices,
		jobs: ensure("exports",
			index("tenant", "_id"), index("status", "tenant", "_id"), index("sweepAt"), mongo.IndexModel{Keys: baseIndex}),
		tasks:  ensure("export_tasks", index("queued", "turn", "_id"), index("job")),
		parts:  ensure("export_parts", index("job", "index")),
		queues: ensure("export_queues"),
	}
	if setup.Err != nil {
		return nil, setup.Err
	}
	return s, s.upgrade(ctx)
}

// Get returns a tenant's job, or NOT_FOUND.
func (s *Store) Get(ctx context.Context, tenant, id string) (job Job, err error) {
	job, err = mongodb.FindOne[Job](ctx, s.jobs, bson.M{"_id": id, "tenant": tenant, "deleted": false})
	if errors.Is(err, mongo.ErrNoDocuments) {
		return job, contract.Errorf(contract.CodeNotFound, "There is no such export.")
	}
	if err != nil {
		return job, fmt.Errorf("read an export: %w", err)
	}
	return job, nil
}

// Parts returns the parts that were ready when the job was read, from an index on.
func (s *Store) Parts(ctx context.Context, job Job, from int) ([]Part, error) {
	if from >= job.PartsDone {
		return nil, nil
	}
	return findAll[Part](ctx, s.parts, bson.M{"job": job.ID, "index": bson.M{"$gte": from, "$lt": job.PartsDone}}, "index")
}

// Page reads a page of a tenant's unexpired jobs, newest first. The walk's query is a status, or empty for all.
func (s *Store) Page(
	ctx context.Context, tenant string, walk *paging.Walk[contract.ExportStatus, string],
) (contract.Page[Job], error) {
	filter := bson.M{"tenant": tenant, "deleted": false, "$or": []bson.M{
		{"status": unfinished}, {"expiresAt": bson.M{"$gt": time.Now().Add(ShortestLink)}},
	}}
	if walk.Query != "" {
		filter["status"] = walk.Query
	}
	return paging.Newest(ctx, walk, s.jobs, filter, func(job Job) Job { return job })
}

// change runs a transaction on a job that has not ended, or returns ErrTooLate.
func (s *Store) change(ctx context.Context, id string, work func(context.Context, *Job) error) error {
	defer s.listeners.tell(id)
	return mongodb.Transact(ctx, s.DB, func(ctx context.Context) error {
		var job Job
		err := s.jobs.FindOne(ctx, bson.M{"_id": id, "status": unfinished}).Decode(&job)
		if errors.Is(err, mongo.ErrNoDocuments) {
			return ErrTooLate
		}
		if err != nil {
			return fmt.Errorf("read export %s: %w", id, err)
		}
		return work(ctx, &job)
	})
}

// save writes a changed job. ctx belongs to the transaction that read it.
func (s *Store) save(ctx context.Context, job *Job) error {
	job.Revision++
	job.UpdatedAt = time.Now()
	_, err := s.jobs.ReplaceOne(ctx, bson.M{"_id": job.ID}, job)
	if err != nil {
		return fmt.Errorf("save an export: %w", err)
	}
	return nil
}

func findAll[Document any](ctx context.Context, collection *mongo.Collection, filter bson.M, sort string) ([]Document, error) {
	found, err := mongodb.FindAll[Document](ctx, collection, filter,
		options.Find().SetSort(mongodb.Keys(sort)).SetBatchSize(10_000))
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", collection.Name(), err)
	}
	return found, nil
}
