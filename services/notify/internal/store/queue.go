package store

import (
	"context"
	"fmt"
	"slices"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/storage/lease"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/services/notify/internal/schedule"
)

// Queue is one instance's view of the pending deliveries.
type Queue struct {
	store  *Store
	holder *lease.Holder
}

// Queue makes a Queue whose claims last for term unless they are renewed.
func (s *Store) Queue(term time.Duration) *Queue {
	return &Queue{store: s, holder: lease.NewHolder(s.deliveries, term)}
}

func (q *Queue) due() bson.M { return bson.M{"nextAttemptAt": bson.M{"$lte": q.store.Clock.Now()}} }

// Search passes each due delivery that nobody holds to found, oldest first. It leaves out the receivers in skip, and
// the rest of any receiver for which found returns false.
func (q *Queue) Search(ctx context.Context, skip []schedule.Key, found func(schedule.Ref) bool) error {
	if err := q.store.Clock.Sync(ctx); err != nil {
		return err
	}
	var from time.Time
	for now := q.store.Clock.Now(); ; {
		refused, err := q.scan(ctx, from, now, skip, found)
		if refused == nil {
			return err
		}
		from, skip = refused.DueAt, append(skip, refused.Key)
	}
}

type dueRef struct {
	schedule.Ref `bson:",inline"`
	DueAt        time.Time `bson:"nextAttemptAt"`
}

// scan is one query of a Search. It stops at the first delivery that found refuses, and returns it.
func (q *Queue) scan(
	ctx context.Context, from, until time.Time, skip []schedule.Key, found func(schedule.Ref) bool,
) (*dueRef, error) {
	const batch = 1024
	filter := lease.Free()
	filter["nextAttemptAt"] = bson.M{"$gte": from, "$lte": until}
	filter["receiver"] = bson.M{"$nin": skip}
	inDueOrder := options.Find().SetHint(dueIndex).SetSort(dueIndex).SetProjection(dueIndex).SetBatchSize(batch)
	cursor, err := q.store.deliveries.Find(ctx, filter, inDueOrder)
	if err != nil {
		return nil, fmt.Errorf("search for due deliveries: %w", err)
	}
	defer cursor.Close(ctx)
	for cursor.Next(ctx) {
		var row dueRef
		mongodb.DecodeReadable(cursor.Current, &row)
		// The query cannot skip a delivery whose receiver is damaged, so stopping there would never end.
		if !found(row.Ref) && !slices.Contains(skip, row.Key) {
			return &row, nil
		}
	}
	if err := cursor.Err(); err != nil {
		return nil, fmt.Errorf("read the due deliveries: %w", err)
	}
	return nil, nil
}

// Job is a claimed delivery with what it takes to send it.
type Job struct {
	ID         string `bson:"_id"`
	Tenant     string `bson:"tenant"`
	EndpointID string `bson:"endpointId"`
	URL        string `bson:"url"`
	SealedURL  []byte `bson:"sealedUrl"`
	Body       []byte `bson:"body"`
	Retries    uint   `bson:"retries"`

	// Receiver names the queue from which the job was picked. It stays the same if the endpoint's URL changes.
	Receiver schedule.Key `bson:"-"`
	Target   Target       `bson:"-"`

	damaged bool
}

var jobFields = bson.M{"tenant": 1, "endpointId": 1, "url": 1, "sealedUrl": 1, "body": 1, "retries": 1}

// UnmarshalBSON reads what it can of a damaged delivery, so that it fails alone and not with its batch.
func (j *Job) UnmarshalBSON(data []byte) error {
	type fields Job
	j.damaged = mongodb.DecodeReadable(data, (*fields)(j))
	return nil
}

// Claim takes those of the deliveries that are still due and free, and returns them by id.
func (q *Queue) Claim(ctx context.Context, refs []schedule.Ref) (map[string]*Job, error) {
	ids := make([]string, len(refs))
	for i, ref := range refs {
		ids[i] = ref.ID
	}
	claimed, err := lease.ClaimBatch[*Job](ctx, q.holder, ids, q.due(), jobFields)
	if err != nil {
		return nil, fmt.Errorf("claim deliveries: %w", err)
	}
	if err := q.store.setTargets(ctx, claimed); err != nil {
		return nil, err
	}
	jobs := make(map[string]*Job, len(claimed))
	for _, job := range claimed {
		jobs[job.ID] = job
	}
	for _, ref := range refs {
		if job := jobs[ref.ID]; job != nil {
			job.Receiver = ref.Key
		}
	}
	return jobs, nil
}

// Renew extends the claims on the deliveries.
func (q *Queue) Renew(ctx context.Context, ids []string) error { return q.holder.Renew(ctx, ids) }

// Release gives up every claim.
func (q *Queue) Release(ctx context.Context) error { return q.holder.Release(ctx, q.due()) }
