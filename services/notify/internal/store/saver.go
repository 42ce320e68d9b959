package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/internal/webhook/secreturl"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

const (
	// maxSaves keeps one command short, as the senders of new events wait for it.
	maxSaves    = 256
	saveTimeout = 15 * time.Second
)

// ErrChanged says that a Subscription was not saved, because somebody else has changed it since it was read.
var ErrChanged = errors.New("the subscription has been changed")

// LogEntry is a change to the log of order webhooks. The log only shows what happened: nothing is sent from it.
type LogEntry struct {
	filter, update bson.M
	creates        bool
}

// Attempted is the LogEntry for an attempt at the subscriber's Request, which leaves that with the status.
func Attempted(subscriber *Subscriber, attempt Attempt, status contract.DeliveryStatus) LogEntry {
	endpoint, request := &subscriber.Endpoint, subscriber.Subscription.Request
	created := bson.M{
		"tenant": endpoint.Tenant, "endpointId": endpoint.ID, "type": request.Type, "orders": *request,
		"createdAt": request.Timestamp, "formatVersion": secreturl.Format,
	}
	// Even a pending entry has finishedAt, so that it leaves the log if it is never attempted again.
	changed := bson.M{"url": endpoint.URL, "finishedAt": attempt.Time}
	// An instance that was frozen may report a failure after another has delivered the request.
	if status == contract.DeliveryPending {
		created["status"] = status
	} else {
		changed["status"] = status
	}
	return LogEntry{filter: bson.M{"_id": request.ID}, creates: true, update: bson.M{
		"$setOnInsert": created, "$set": changed,
		"$push": bson.M{"attempts": bson.M{"$each": []Attempt{attempt}, "$slice": -maxAttempts}},
	}}
}

// Abandoned is the LogEntry for a request that will not be sent again.
func Abandoned(id string) LogEntry {
	return LogEntry{
		filter: bson.M{"_id": id, "status": contract.DeliveryPending},
		update: bson.M{"$set": bson.M{"status": contract.DeliveryFailed}},
	}
}

// Saver stores the progress of order webhooks. Senders that come together share one command.
type Saver struct {
	store *Store
	saves *background.Gatherer[*save]
}

type save struct {
	subscription Subscription
	// readStamp is the stamp that the stored Subscription must still have.
	readStamp bson.ObjectID
	log       []LogEntry
	matched   bool
}

// Saver makes a Saver whose writes end with ctx.
func (s *Store) Saver(ctx context.Context) *Saver {
	saver := &Saver{store: s}
	saver.saves = background.NewGatherer(maxSaves, func(saves []*save) error { return saver.write(ctx, saves) })
	return saver
}

// Save durably stores a Subscription and gives it a new stamp. The log entries are stored even if it fails with ErrChanged.
func (s *Saver) Save(subscription *Subscription, log []LogEntry) error {
	own := &save{subscription: *subscription, readStamp: subscription.Stamp, log: log}
	own.subscription.Stamp = bson.NewObjectID()
	if err := s.saves.Do("", own); err != nil {
		return err
	}
	if !own.matched {
		return ErrChanged
	}
	subscription.Stamp = own.subscription.Stamp
	return nil
}

func (s *Saver) write(ctx context.Context, saves []*save) error {
	ctx, cancel := context.WithTimeout(ctx, saveTimeout)
	defer cancel()
	db := s.store.subscriptions.Database()
	var writes []mongo.ClientBulkWrite
	add := func(collection *mongo.Collection, model mongo.ClientWriteModel) {
		writes = append(writes, mongo.ClientBulkWrite{Database: db.Name(), Collection: collection.Name(), Model: model})
	}
	// The log goes first, so that it has every request that an endpoint's cursor has passed.
	for _, save := range saves {
		for _, entry := range save.log {
			add(s.store.deliveries, &mongo.ClientUpdateOneModel{Filter: entry.filter, Update: entry.update, Upsert: &entry.creates})
		}
	}
	first := len(writes)
	for _, save := range saves {
		unchanged := bson.D{{Key: "_id", Value: save.subscription.ID}, {Key: "stamp", Value: save.readStamp}}
		add(s.store.subscriptions, &mongo.ClientReplaceOneModel{Filter: unchanged, Replacement: &save.subscription})
	}
	result, err := db.Client().BulkWrite(ctx, writes, options.ClientBulkWrite().SetOrdered(false).SetVerboseResults(true))
	if failure, ok := errors.AsType[mongo.ClientBulkWriteException](err); ok && onlyLogFailed(failure, first) {
		result, err = failure.PartialResult, nil
	}
	if err != nil {
		return fmt.Errorf("save the progress of order webhooks: %w", err)
	}
	for i, save := range saves {
		save.matched = result.UpdateResults[first+i].MatchedCount == 1
	}
	return nil
}

// onlyLogFailed reports whether all the writes after the log's succeeded. A damaged log entry must not stop any endpoint.
func onlyLogFailed(failure mongo.ClientBulkWriteException, logWrites int) bool {
	for index := range failure.WriteErrors {
		if index >= logWrites {
			return false
		}
	}
	return failure.WriteError == nil && len(failure.WriteConcernErrors) == 0 && failure.PartialResult != nil
}
