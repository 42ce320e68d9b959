package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
)

// Failures is the attempts at an endpoint that have failed since its last success.
type Failures struct {
	Count int64     `bson:"count"`
	Since time.Time `bson:"since"`
	Last  Attempt   `bson:"last"`
}

// IsZero reports whether nothing has failed.
func (f Failures) IsZero() bool { return f.Count == 0 }

// Add counts a failed attempt.
func (f *Failures) Add(attempt Attempt) {
	f.merge(Failures{Count: 1, Since: attempt.Time, Last: attempt})
}

func (f *Failures) merge(other Failures) {
	if other.IsZero() {
		return
	}
	if f.IsZero() || other.Since.Before(f.Since) {
		f.Since = other.Since
	}
	if !other.Last.Time.Before(f.Last.Time) {
		f.Last = other.Last
	}
	f.Count += other.Count
}

// noteFailures brings the Failures of the outcomes' endpoints up to date. It writes nothing while they are well.
func (s *Store) noteFailures(ctx context.Context, outcomes []Outcome) error {
	type news struct {
		recovered bool
		failures  Failures
	}
	byEndpoint := map[string]news{}
	for _, outcome := range outcomes {
		endpoint := outcome.Job.Target.endpoint
		if endpoint == nil || !endpoint.Enabled {
			continue
		}
		latest, known := byEndpoint[endpoint.ID]
		if outcome.Attempt.Error != "" {
			latest.failures.Add(outcome.Attempt)
			byEndpoint[endpoint.ID] = latest
		} else if known || !endpoint.Failures.IsZero() {
			byEndpoint[endpoint.ID] = news{recovered: true}
		}
	}
	if len(byEndpoint) == 0 {
		return nil
	}
	var writes []mongo.WriteModel
	for id, latest := range byEndpoint {
		update := bson.M{"$set": bson.M{"failures": latest.failures}}
		if !latest.recovered {
			update = bson.M{
				"$inc": bson.M{"failures.count": latest.failures.Count},
				"$min": bson.M{"failures.since": latest.failures.Since},
				"$set": bson.M{"failures.last": latest.failures.Last},
			}
		} else if latest.failures.IsZero() {
			update = bson.M{"$unset": bson.M{"failures": ""}}
		}
		writes = append(writes, mongo.NewUpdateOneModel().SetFilter(bson.M{"_id": id}).SetUpdate(update))
	}
	_, err := s.endpoints.BulkWrite(ctx, writes, options.BulkWrite().SetOrdered(false))
	// One write fails alone only if its endpoint is damaged, and that must not hold up the others' outcomes.
	if _, ofSingleWrites := errors.AsType[mongo.BulkWriteException](err); err != nil && !ofSingleWrites {
		return fmt.Errorf("note the endpoints' failures: %w", err)
	}
	return nil
}
