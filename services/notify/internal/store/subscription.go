package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/changes"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/internal/webhook/answerkey"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// subscriptionFormat is the version of a stored Subscription.
const subscriptionFormat = 1

// Subscription is how far an endpoint with order events has come in the feed. It has the endpoint's id, but is a
// document of its own, because every request writes it.
type Subscription struct {
	ID     string `bson:"_id"`
	Tenant string `bson:"tenant"`
	// Stamp is new after every write. A sender writes only if it is unchanged, so it never undoes another's write.
	Stamp bson.ObjectID `bson:"stamp"`
	// Cursor is the previousCursor of the next request. Passed is later if the filter has left out events since.
	Cursor orderstore.Position `bson:"cursor"`
	Passed orderstore.Position `bson:"passed"`
	// Request is stored before it is first sent, and stays until it is delivered.
	Request *OrderRequest `bson:"request,omitempty"`
	// Sender is the instance that has an attempt under way, which ends by SendingUntil.
	Sender       string    `bson:"sender,omitempty"`
	SendingUntil time.Time `bson:"sendingUntil,omitempty"`
	// DeliveredTimestamp is the timestamp in the last delivered request, and DeliveredAt the time of that attempt.
	DeliveredTimestamp time.Time `bson:"deliveredTimestamp,omitempty"`
	DeliveredAt        time.Time `bson:"deliveredAt,omitempty"`

	Failures Failures `bson:"failures,omitempty"`
	// Retries is how much of the schedule has been used.
	Retries uint      `bson:"retries,omitempty"`
	RetryAt time.Time `bson:"retryAt,omitempty"`
	// MaxBytes bounds a body until MaxBytesUntil, because the receiver has refused a larger one.
	MaxBytes      int       `bson:"maxBytes,omitempty"`
	MaxBytesUntil time.Time `bson:"maxBytesUntil,omitempty"`

	AnswerKey answerkey.Key `bson:"answerKey"`
	Format    int           `bson:"formatVersion"`
}

// OrderRequest is all that it takes to make the body of an order webhook again from the feed.
type OrderRequest struct {
	ID        string               `bson:"id"`
	Type      contract.WebhookType `bson:"type"`
	Timestamp time.Time            `bson:"timestamp"`
	// Previous and End are the body's two cursors. Its events are those selected between After and End.
	Previous  orderstore.Position `bson:"previous"`
	After     orderstore.Position `bson:"after"`
	End       orderstore.Position `bson:"end"`
	Selection changes.Selection   `bson:"selection"`
	Events    int                 `bson:"events"`
}

// HasRequest reports whether the stored Request is the one with the id.
func (s *Subscription) HasRequest(id string) bool { return s.Request != nil && s.Request.ID == id }

// Delivered moves the Subscription past its Request.
func (s *Subscription) Delivered(at time.Time) {
	s.Cursor, s.Passed = s.Request.End, s.Request.End
	s.DeliveredTimestamp, s.DeliveredAt = s.Request.Timestamp, at
	s.Request, s.Failures = nil, Failures{}
	s.Sender, s.SendingUntil = "", time.Time{}
	s.retryNow()
}

func (s *Subscription) retryNow() { s.Retries, s.RetryAt = 0, time.Time{} }

// Start is the position from which the feed still has events for the Subscription.
func (s *Subscription) Start(head orderstore.Head) orderstore.Position {
	if head.Holds(s.Passed) != nil {
		return head.PositionOf(head.Floor)
	}
	return s.Passed
}

// Subscriptions reads the subscriptions with the ids. It leaves out the damaged ones.
func (s *Store) Subscriptions(ctx context.Context, ids ...string) (map[string]*Subscription, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	found, err := mongodb.FindAll[bson.Raw](ctx, s.subscriptions, bson.M{"_id": bson.M{"$in": ids}})
	if err != nil {
		return nil, fmt.Errorf("read the endpoints' positions in the feed: %w", err)
	}
	byID := make(map[string]*Subscription, len(found))
	for _, document := range found {
		var subscription Subscription
		if bson.Unmarshal(document, &subscription) == nil && subscription.Format == subscriptionFormat {
			byID[subscription.ID] = &subscription
		}
	}
	return byID, nil
}

// subscription is nil if the endpoint has none, or a damaged one.
func (s *Store) subscription(ctx context.Context, id string) (*Subscription, error) {
	found, err := s.Subscriptions(ctx, id)
	return found[id], err
}

// Subscriber is an endpoint with order events, as its sender reads it.
type Subscriber struct {
	Endpoint     Endpoint
	Subscription Subscription
}

// Subscriber reads an endpoint with its Subscription. It returns nil if either is missing.
func (s *Store) Subscriber(ctx context.Context, id string) (*Subscriber, error) {
	// In this order, an endpoint that changes in between comes with an old stamp, so nothing is sent on its old settings.
	subscription, err := s.subscription(ctx, id)
	if err != nil || subscription == nil {
		return nil, err
	}
	endpoint, err := mongodb.FindOne[Endpoint](ctx, s.endpoints, bson.M{"_id": id})
	if errors.Is(err, mongo.ErrNoDocuments) || err == nil && endpoint.Orders == nil {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read an endpoint with order events: %w", err)
	}
	return &Subscriber{Endpoint: endpoint, Subscription: *subscription}, nil
}

// changeSubscription makes the Subscription follow a change of its endpoint, and moves it if start is set. Its sender
// then reads both again, and retries at once.
func (s *Store) changeSubscription(ctx context.Context, was, is Endpoint, start *Start) error {
	if is.Orders == nil {
		return s.deleteSubscription(ctx, was)
	}
	subscription, err := s.subscription(ctx, is.ID)
	if err != nil {
		return err
	}
	if subscription == nil && start == nil {
		return nil // It is damaged. The endpoint's lastError asks for a cursor.
	}
	if subscription == nil {
		subscription = &Subscription{ID: is.ID, Tenant: is.Tenant, AnswerKey: answerkey.New(), Format: subscriptionFormat}
	}
	if start != nil {
		if err := s.move(ctx, subscription, *start); err != nil {
			return err
		}
	}
	if is.Enabled && !was.Enabled {
		subscription.Failures = Failures{}
	}
	subscription.MaxBytes, subscription.MaxBytesUntil = 0, time.Time{}
	subscription.retryNow()
	subscription.Stamp = bson.NewObjectID()
	_, err = s.subscriptions.ReplaceOne(ctx, bson.M{"_id": is.ID}, subscription, options.Replace().SetUpsert(true))
	if err != nil {
		return fmt.Errorf("save an endpoint's position in the feed: %w", err)
	}
	return nil
}

// Start is where an endpoint is to go on in the feed.
type Start struct {
	Position orderstore.Position
	// Expired is the error to answer with if the feed no longer has the position.
	Expired error
}

func (s *Store) move(ctx context.Context, subscription *Subscription, start Start) error {
	if start.Expired != nil {
		// A caller may send back the cursor that it read. Under a filter, that can be older than the feed.
		if start.Position == subscription.Cursor {
			return nil
		}
		return start.Expired
	}
	err := s.abandon(ctx, subscription.Request)
	subscription.Cursor, subscription.Passed = start.Position, start.Position
	subscription.Request, subscription.Failures = nil, Failures{}
	return err
}

func (s *Store) deleteSubscription(ctx context.Context, endpoint Endpoint) error {
	subscription, err := s.subscription(ctx, endpoint.ID)
	if err != nil {
		return err
	}
	if _, err := s.subscriptions.DeleteOne(ctx, bson.M{"_id": endpoint.ID}); err != nil {
		return fmt.Errorf("delete an endpoint's position in the feed: %w", err)
	}
	if subscription == nil {
		return nil
	}
	return s.abandon(ctx, subscription.Request)
}

// abandon marks in the log that a request will not be sent again.
func (s *Store) abandon(ctx context.Context, request *OrderRequest) error {
	if request == nil {
		return nil
	}
	entry := Abandoned(request.ID)
	if _, err := s.deliveries.UpdateOne(ctx, entry.filter, entry.update); err != nil {
		return fmt.Errorf("give up a delivery of order events: %w", err)
	}
	return nil
}

// RetryOrders ends the endpoint's wait after a failed request of order events. ctx belongs to a transaction.
func (s *Store) RetryOrders(ctx context.Context, endpoint Endpoint) error {
	if !endpoint.Enabled {
		return errDisabled(endpoint)
	}
	s.revise(&endpoint)
	if _, err := s.endpoints.ReplaceOne(ctx, bson.M{"_id": endpoint.ID}, endpoint); err != nil {
		return fmt.Errorf("wake an endpoint's sender: %w", err)
	}
	return s.changeSubscription(ctx, endpoint, endpoint, nil)
}
