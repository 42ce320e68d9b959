package store

import (
	"context"
	"maps"
	"slices"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/lease"
	"github.com/orderfeed/orderfeed/internal/mongodb"
	"github.com/orderfeed/orderfeed/services/notify/internal/lanes"
)

// Queue is one replica's view of the pending deliveries.
type Queue struct {
	store  *Store
	holder *lease.Holder
}

// Queue makes a Queue whose claims last for term unless they are renewed.
func (s *Store) Queue(term time.Duration) *Queue {
	return &Queue{store: s, holder: lease.NewHolder(s.deliveries, term)}
}

func due() bson.M { return bson.M{"nextAttemptAt": bson.M{"$lte": time.Now()}} }

// Search passes each due delivery that nobody holds to found, oldest first. It leaves out the receivers in skip, and
// the rest of any receiver for which found returns false.
func (q *Queue) Search(ctx context.Context, skip []lanes.Key, found func(lanes.Ref) bool) error {
	const batch = 1024
	find := options.Find().SetHint(dueIndex).SetSort(dueIndex).SetBatchSize(batch).SetProjection(bson.M{"receiver": 1, "nextAttemptAt": 1})
	var row struct {
		lanes.Ref `bson:",inline"`
		DueAt     time.Time `bson:"nextAttemptAt"`
	}
	for now, again := time.Now(), true; again; {
		filter := lease.Free()
		filter["nextAttemptAt"], filter["receiver"] = bson.M{"$gte": row.DueAt, "$lte": now}, bson.M{"$nin": skip}
		cursor, err := q.store.deliveries.Find(ctx, filter, find)
		if err != nil {
			return err
		}
		for again = false; !again && err == nil && cursor.Next(ctx); {
			if err = cursor.Decode(&row); err == nil && !found(row.Ref) {
				skip, again = append(skip, row.Key), true
			}
		}
		if err == nil {
			err = cursor.Err()
		}
		_ = cursor.Close(ctx)
		if err != nil {
			return err
		}
	}
	return nil
}

// Job is a claimed delivery with what it takes to send it.
type Job struct {
	ID         string `bson:"_id"`
	Tenant     string `bson:"tenant"`
	EndpointID string `bson:"endpointId"`
	URL        string `bson:"url"`
	Body       []byte `bson:"body"`
	Retries    int    `bson:"retries"`

	// Lane is where the job was picked, which a change of its URL since then does not alter.
	Lane   lanes.Key `bson:"-"`
	Target *Target   `bson:"-"`
}

var jobFields = bson.M{"tenant": 1, "endpointId": 1, "url": 1, "body": 1, "retries": 1}

// Target is an endpoint, or a tenant's callbacks, at the time of a claim.
type Target struct {
	Keys [][]byte
	// Obstacle says why nothing can be sent, if so.
	Obstacle string

	endpoint Endpoint
}

// Address is where the job goes: an endpoint's deliveries follow a change of its URL.
func (j *Job) Address() string {
	if j.Target.endpoint.URL != "" {
		return j.Target.endpoint.URL
	}
	return j.URL
}

// Claim takes those of the deliveries that are still due and free, and returns them by id.
func (q *Queue) Claim(ctx context.Context, refs []lanes.Ref) (map[string]*Job, error) {
	ids := make([]string, len(refs))
	for i, ref := range refs {
		ids[i] = ref.ID
	}
	claimed, err := lease.ClaimBatch[*Job](ctx, q.holder, ids, due(), jobFields)
	if err != nil {
		return nil, err
	}
	jobs, endpoints, callbacks := map[string]*Job{}, map[string]*Target{}, map[string]*Target{}
	for _, job := range claimed {
		targets, owner := endpoints, job.EndpointID
		if owner == "" {
			targets, owner = callbacks, job.Tenant
		}
		if targets[owner] == nil {
			targets[owner] = &Target{Obstacle: "not sent: the endpoint has been deleted"}
		}
		job.Target, jobs[job.ID] = targets[owner], job
	}
	for _, ref := range refs {
		if job := jobs[ref.ID]; job != nil {
			job.Lane = ref.Key
		}
	}
	if err := q.store.loadTargets(ctx, endpoints, callbacks); err != nil {
		return nil, err
	}
	return jobs, nil
}

// loadTargets fills in the targets that exist, which are given by endpoint and by tenant.
func (s *Store) loadTargets(ctx context.Context, endpoints, callbacks map[string]*Target) error {
	secrets, err := s.callbackSecrets(ctx, slices.Collect(maps.Keys(callbacks)))
	if err != nil {
		return err
	}
	for tenant, target := range callbacks {
		*target = s.target(tenant, secrets[tenant])
	}
	if len(endpoints) == 0 {
		return nil
	}
	found, err := mongodb.FindAll[Endpoint](ctx, s.endpoints, bson.M{"_id": bson.M{"$in": slices.Collect(maps.Keys(endpoints))}})
	for _, endpoint := range found {
		target := Target{Obstacle: "not sent: the endpoint is disabled"}
		if endpoint.Enabled {
			target = s.target(endpoint.ID, endpoint.Secrets)
		}
		target.endpoint = endpoint
		*endpoints[endpoint.ID] = target
	}
	return err
}

// target keeps a damaged secret from failing the other deliveries of its batch.
func (s *Store) target(owner string, secrets []secret) Target {
	keys, err := s.unseal(owner, secrets)
	if err != nil {
		return Target{Obstacle: "not sent: the signing secret cannot be read"}
	}
	return Target{Keys: keys}
}

// Renew extends the claims on the deliveries.
func (q *Queue) Renew(ctx context.Context, ids []string) error { return q.holder.Renew(ctx, ids) }

// Release gives up every claim.
func (q *Queue) Release(ctx context.Context) error { return q.holder.Release(ctx, due()) }
