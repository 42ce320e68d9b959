package store

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/orderfeed/orderfeed/internal/storage/lease"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/services/notify/internal/schedule"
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

// deliveryChange is what an Outcome changes in its delivery.
type deliveryChange struct {
	Attempt       Attempt                 `bson:"attempt"`
	Status        contract.DeliveryStatus `bson:"status"`
	NextAttemptAt time.Time               `bson:"nextAttemptAt,omitempty"`
	FinishedAt    time.Time               `bson:"finishedAt,omitempty"`
	Retries       uint                    `bson:"retries,omitempty"`
	// URL and Receiver are set only if the endpoint has moved.
	URL      string       `bson:"url,omitempty"`
	Receiver schedule.Key `bson:"receiver,omitempty"`
}

func (o Outcome) deliveryChange() deliveryChange {
	s := deliveryChange{Attempt: o.Attempt, Status: o.Status}
	if o.Status == contract.DeliveryPending {
		s.NextAttemptAt, s.Retries = o.RetryAt, o.Job.Retries+1
	} else {
		s.FinishedAt = o.Attempt.Time.Add(time.Duration(o.Attempt.DurationMs) * time.Millisecond)
	}
	if endpoint := o.Job.Target.endpoint; endpoint != nil && endpoint.URL != o.Job.URL {
		s.URL, s.Receiver = endpoint.URL, schedule.KeyOf(o.Job.Tenant, endpoint.ID, endpoint.URL)
	}
	return s
}

// earlierAttempts is empty if the field is missing or damaged. An error here would stop the whole batch.
var earlierAttempts = bson.M{"$cond": bson.A{bson.M{"$isArray": "$attempts"}, "$attempts", bson.A{}}}

// applyChange applies the deliveryChange in a delivery's field s. A field that the deliveryChange lacks is removed.
var applyChange = bson.M{
	"status": "$s.status", "nextAttemptAt": "$s.nextAttemptAt", "finishedAt": "$s.finishedAt", "retries": "$s.retries",
	"url":      bson.M{"$ifNull": bson.A{"$s.url", "$url"}},
	"receiver": bson.M{"$ifNull": bson.A{"$s.receiver", "$receiver"}},
	"attempts": bson.M{"$slice": bson.A{
		bson.M{"$concatArrays": bson.A{earlierAttempts, bson.A{"$s.attempt"}}}, -maxAttempts,
	}},
	lease.Field: "$$REMOVE", "s": "$$REMOVE",
}

// Record stores the outcomes and ends their claims. It may be repeated after an error.
func (q *Queue) Record(ctx context.Context, outcomes []Outcome) error {
	if err := q.store.disableGone(ctx, outcomes); err != nil {
		return err
	}
	if err := q.store.noteFailures(ctx, outcomes); err != nil {
		return err
	}
	ids, changes := make([]string, len(outcomes)), make([]deliveryChange, len(outcomes))
	for i, outcome := range outcomes {
		ids[i], changes[i] = outcome.Job.ID, outcome.deliveryChange()
	}
	// Each delivery looks up its own change, so MongoDB plans one statement for the whole batch.
	index := bson.M{"$indexOfArray": bson.A{bson.M{"$literal": ids}, "$_id"}}
	own := bson.M{"$arrayElemAt": bson.A{bson.M{"$literal": changes}, index}}
	pipeline := []bson.M{{"$set": bson.M{"s": own}}, {"$set": applyChange}}
	result, err := q.store.deliveries.UpdateMany(ctx, q.holder.Fence(ids...), pipeline)
	if err != nil {
		return fmt.Errorf("update the deliveries: %w", err)
	}
	if result.MatchedCount == int64(len(outcomes)) {
		return nil
	}
	return q.store.logUnclaimed(ctx, outcomes)
}

// logUnclaimed adds the attempts that the log lacks. One whose claim was lost changes no status, but it was made.
func (s *Store) logUnclaimed(ctx context.Context, outcomes []Outcome) error {
	undamaged := []bson.M{{"attempts": bson.M{"$exists": false}}, {"attempts": bson.M{"$type": "array"}}}
	writes := make([]mongo.WriteModel, len(outcomes))
	for i, outcome := range outcomes {
		entry := bson.M{"$each": []Attempt{outcome.Attempt}, "$sort": bson.M{"time": 1}, "$slice": -maxAttempts}
		writes[i] = mongo.NewUpdateOneModel().
			SetFilter(bson.M{"_id": outcome.Job.ID, "attempts.time": bson.M{"$ne": outcome.Attempt.Time}, "$or": undamaged}).
			SetUpdate(bson.M{"$push": bson.M{"attempts": entry}})
	}
	_, err := s.deliveries.BulkWrite(ctx, writes)
	if err != nil {
		return fmt.Errorf("log the attempts whose claims were lost: %w", err)
	}
	return nil
}

// disableGone disables the endpoints that answered 410, unless their owners have changed them since the claim.
func (s *Store) disableGone(ctx context.Context, outcomes []Outcome) error {
	var gone []*Endpoint
	for _, outcome := range outcomes {
		if endpoint := outcome.Job.Target.endpoint; outcome.Attempt.Status == http.StatusGone && endpoint != nil {
			gone = append(gone, endpoint)
		}
	}
	return s.Disable(ctx, GoneReason, gone...)
}
