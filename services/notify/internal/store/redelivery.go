package store

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/storage/lease"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/services/notify/internal/schedule"
)

// maxRedeliveries is what one transaction can queue well within a request's time.
const maxRedeliveries = 50_000

// requeue makes a delivery due with its whole schedule ahead. It ends any claim, so that an attempt under way cannot
// finish the delivery in place of the new one.
func requeue(now time.Time) bson.M {
	return bson.M{
		"$set":   bson.M{"status": contract.DeliveryPending, "nextAttemptAt": now},
		"$unset": bson.M{"retries": "", "finishedAt": "", lease.Field: ""},
	}
}

// Redeliver queues a delivery again, whatever its status. One of order events must still be pending.
func (s *Store) Redeliver(ctx context.Context, delivery Delivery) (Delivery, error) {
	if delivery.Orders != nil && delivery.Status != contract.DeliveryPending {
		return delivery, contract.Errorf(contract.CodeInvalidState, "Order events are sent in order, so a finished delivery "+
			"cannot be sent alone. To replay from it, set the endpoint's cursor to %s.", delivery.Orders.Previous.Cursor(delivery.Tenant))
	}
	if delivery.EndpointID != "" {
		endpoint, err := s.Endpoint(ctx, delivery.Tenant, delivery.EndpointID)
		switch {
		case contract.HasCode(err, contract.CodeNotFound):
			return delivery, contract.Errorf(contract.CodeInvalidState, "The endpoint %s has been deleted.", delivery.EndpointID)
		case err != nil:
			return delivery, err
		case !endpoint.Enabled:
			return delivery, errDisabled(endpoint)
		case delivery.Orders != nil:
			return delivery, s.RetryOrders(ctx, endpoint)
		}
	}
	delivery.Status, delivery.NextAttemptAt = contract.DeliveryPending, s.Clock.Now()
	if _, err := s.deliveries.UpdateByID(ctx, delivery.ID, requeue(delivery.NextAttemptAt)); err != nil {
		return delivery, fmt.Errorf("queue a delivery again: %w", err)
	}
	return delivery, nil
}

// RedeliverFailed makes due again the tenant's deliveries that have failed or wait for a retry, oldest first. It skips
// those whose endpoint is disabled or deleted. due has the deliveries for the queue.
func (s *Store) RedeliverFailed(
	ctx context.Context, tenant string, withOrders bool, request contract.RedeliveriesRequest,
) (result contract.Redeliveries, due []schedule.Ref, err error) {
	endpoints, err := mongodb.FindAll[Endpoint](ctx, s.endpoints, bson.M{"tenant": tenant})
	if err != nil {
		return result, nil, fmt.Errorf("read the tenant's endpoints: %w", err)
	}
	reachable := bson.A{nil} // A callback has no endpoint.
	for _, endpoint := range endpoints {
		if endpoint.Enabled {
			reachable = append(reachable, endpoint.ID)
		}
	}
	since := bson.M{"$gte": request.Since.Time}
	queued := bson.M{"type": withoutOrders, "$or": []bson.M{
		{"status": contract.DeliveryFailed, "finishedAt": since},
		{"status": contract.DeliveryPending, "retries": bson.M{"$gt": 0}, "attempts.time": since},
	}}
	waiting := bson.M{"orders": bson.M{"$exists": true}, "status": contract.DeliveryPending, "finishedAt": since}
	selected := bson.M{"tenant": tenant, "status": undelivered}
	if request.EndpointID != "" {
		selected["endpointId"] = request.EndpointID
	}
	inReach, outOfReach := bson.M{"endpointId": bson.M{"$in": reachable}}, bson.M{"endpointId": bson.M{"$nin": reachable}}

	due, err = s.requeueOldest(ctx, allOf(selected, inReach, queued))
	if err != nil {
		return result, nil, err
	}
	result.Count = int64(len(due))
	failed := queued
	if withOrders {
		retried, err := s.retryWaiting(ctx, endpoints, allOf(selected, inReach, waiting))
		if err != nil {
			return result, nil, err
		}
		result.Count += retried
		failed = bson.M{"$or": []bson.M{queued, waiting}}
	}
	result.Skipped, err = s.countSkipped(ctx, endpoints, allOf(selected, outOfReach, failed))
	return result, due, err
}

func allOf(filters ...bson.M) bson.M { return bson.M{"$and": filters} }

func (s *Store) requeueOldest(ctx context.Context, filter bson.M) ([]schedule.Ref, error) {
	refs, err := mongodb.FindAll[schedule.Ref](ctx, s.deliveries, filter, options.Find().SetHint(undeliveredIndex).
		SetSort(mongodb.Keys("_id")).SetLimit(maxRedeliveries).SetProjection(bson.M{"receiver": 1}))
	if err != nil {
		return nil, fmt.Errorf("find the failed deliveries: %w", err)
	}
	if len(refs) == 0 {
		return nil, nil
	}
	found := allOf(filter, bson.M{"_id": bson.M{"$lte": refs[len(refs)-1].ID}})
	_, err = s.deliveries.UpdateMany(ctx, found, requeue(s.Clock.Now()), options.UpdateMany().SetHint(undeliveredIndex))
	if err != nil {
		return nil, fmt.Errorf("queue the failed deliveries again: %w", err)
	}
	return refs, nil
}

// retryWaiting retries the order events of each endpoint that has a delivery which matches filter, and counts those.
func (s *Store) retryWaiting(ctx context.Context, endpoints []Endpoint, filter bson.M) (retried int64, err error) {
	counts, err := s.countByEndpoint(ctx, filter)
	if err != nil {
		return 0, err
	}
	for _, endpoint := range endpoints {
		if counts[endpoint.ID] == 0 {
			continue
		}
		if err := s.RetryOrders(ctx, endpoint); err != nil {
			return 0, err
		}
		retried++
	}
	return retried, nil
}

func (s *Store) countSkipped(ctx context.Context, endpoints []Endpoint, filter bson.M) ([]contract.SkippedDeliveries, error) {
	counts, err := s.countByEndpoint(ctx, filter)
	skipped := []contract.SkippedDeliveries{}
	for _, id := range slices.Sorted(maps.Keys(counts)) {
		reason := contract.SkipDeleted
		if slices.ContainsFunc(endpoints, func(endpoint Endpoint) bool { return endpoint.ID == id }) {
			reason = contract.SkipDisabled
		}
		skipped = append(skipped, contract.SkippedDeliveries{EndpointID: id, Reason: reason, Count: counts[id]})
	}
	return skipped, err
}

// countByEndpoint counts the undelivered deliveries that match filter, for the newest endpoints that have any.
func (s *Store) countByEndpoint(ctx context.Context, filter bson.M) (map[string]int64, error) {
	// A tenant can have deleted any number of endpoints.
	const mostEndpoints = 1000
	cursor, err := s.deliveries.Aggregate(ctx, []bson.M{
		{"$match": allOf(filter, bson.M{"endpointId": bson.M{"$type": "string"}})},
		{"$group": bson.M{"_id": "$endpointId", "count": bson.M{"$sum": 1}}},
		{"$sort": bson.M{"_id": -1}}, {"$limit": mostEndpoints},
	}, options.Aggregate().SetHint(undeliveredIndex))
	if err != nil {
		return nil, fmt.Errorf("count the failed deliveries: %w", err)
	}
	var rows []struct {
		ID    string `bson:"_id"`
		Count int64  `bson:"count"`
	}
	if err := cursor.All(ctx, &rows); err != nil {
		return nil, fmt.Errorf("read the counts of failed deliveries: %w", err)
	}
	counts := make(map[string]int64, len(rows))
	for _, row := range rows {
		counts[row.ID] = row.Count
	}
	return counts, nil
}
