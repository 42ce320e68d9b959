package store

import (
	"context"
	"net/http"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/lease"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/services/notify/internal/lanes"
)

// maxAttempts is how many of its latest attempts a delivery keeps.
const maxAttempts = 50

// Outcome is an attempt and what follows from it.
type Outcome struct {
	Job     *Job
	Attempt Attempt
	Status  contract.DeliveryStatus
	// RetryAt is set if Status is pending.
	RetryAt time.Time
}

// Record stores the outcomes and ends their claims. It may be repeated after an error.
func (q *Queue) Record(ctx context.Context, outcomes []Outcome) error {
	if err := q.store.disableGone(ctx, outcomes); err != nil {
		return err
	}
	unordered := options.BulkWrite().SetOrdered(false)
	writes := make([]mongo.WriteModel, len(outcomes))
	for i, outcome := range outcomes {
		writes[i] = mongo.NewUpdateOneModel().SetFilter(q.holder.Fence(outcome.Job.ID)).SetUpdate(outcome.settlement())
	}
	result, err := q.store.deliveries.BulkWrite(ctx, writes, unordered)
	if err != nil || result.MatchedCount == int64(len(outcomes)) {
		return err
	}
	// An attempt whose claim was lost settles nothing, but it was made, so it belongs in the log.
	for i, outcome := range outcomes {
		unlogged := bson.M{"_id": outcome.Job.ID, "attempts.time": bson.M{"$ne": outcome.Attempt.Time}}
		writes[i] = mongo.NewUpdateOneModel().SetFilter(unlogged).SetUpdate(bson.M{"$push": outcome.logEntry()})
	}
	_, err = q.store.deliveries.BulkWrite(ctx, writes, unordered)
	return err
}

func (o Outcome) logEntry() bson.M {
	return bson.M{"attempts": bson.M{"$each": []Attempt{o.Attempt}, "$sort": bson.M{"time": 1}, "$slice": -maxAttempts}}
}

func (o Outcome) settlement() bson.M {
	set, unset := bson.M{"status": o.Status}, bson.M{lease.Field: ""}
	if o.Status == contract.DeliveryPending {
		set["nextAttemptAt"], set["retries"] = o.RetryAt, o.Job.Retries+1
	} else {
		set["finishedAt"], unset["nextAttemptAt"] = o.Attempt.Time.Add(time.Duration(o.Attempt.DurationMs)*time.Millisecond), ""
	}
	if url := o.Job.Address(); url != o.Job.URL {
		set["url"], set["receiver"] = url, lanes.KeyOf(o.Job.Tenant, o.Job.EndpointID, url)
	}
	return bson.M{"$set": set, "$unset": unset, "$push": o.logEntry()}
}

// disableGone disables the endpoints that answered 410, unless their owners have changed them since the claim.
func (s *Store) disableGone(ctx context.Context, outcomes []Outcome) error {
	var gone bson.A
	for _, outcome := range outcomes {
		if endpoint := &outcome.Job.Target.endpoint; outcome.Attempt.Status == http.StatusGone && endpoint.ID != "" {
			gone = append(gone, bson.M{"_id": endpoint.ID, "updatedAt": endpoint.UpdatedAt})
		}
	}
	if gone == nil {
		return nil
	}
	_, err := s.endpoints.UpdateMany(ctx, bson.M{"$or": gone},
		bson.M{"$set": bson.M{"enabled": false, "disabledReason": "The receiver answered 410 Gone.", "updatedAt": time.Now()}})
	return err
}
