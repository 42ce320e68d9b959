package store

import (
	"context"
	"fmt"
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

// Redeliver queues one of the tenant's deliveries again, whatever its status.
func (s *Store) Redeliver(ctx context.Context, tenant, id string) (Delivery, error) {
	delivery, err := s.Delivery(ctx, tenant, id)
	if err != nil {
		return delivery, err
	}
	if delivery.EndpointID != "" {
		endpoint, err := s.Endpoint(ctx, tenant, delivery.EndpointID)
		switch {
		case contract.HasCode(err, contract.CodeNotFound):
			return delivery, contract.Errorf(contract.CodeInvalidState, "The endpoint %s has been deleted.", delivery.EndpointID)
		case err != nil:
			return delivery, err
		case !endpoint.Enabled:
			return delivery, errDisabled(endpoint)
		}
	}
	delivery.Status, delivery.NextAttemptAt = contract.DeliveryPending, s.Clock.Now()
	_, err = s.deliveries.UpdateByID(ctx, id, requeue(delivery.NextAttemptAt))
	if err != nil {
		return delivery, fmt.Errorf("queue a delivery again: %w", err)
	}
	return delivery, nil
}

// RedeliverFailed queues again the tenant's deliveries that failed at or after since, oldest first, except those whose
// endpoint is disabled or deleted.
func (s *Store) RedeliverFailed(ctx context.Context, tenant string, since time.Time) ([]schedule.Ref, error) {
	endpoints, err := s.enabledEndpoints(ctx, tenant)
	if err != nil {
		return nil, err
	}
	reachable := bson.A{nil} // A callback has no endpoint.
	for _, endpoint := range endpoints {
		reachable = append(reachable, endpoint.ID)
	}
	failed := bson.M{
		"tenant": tenant, "status": contract.DeliveryFailed,
		"finishedAt": bson.M{"$gte": since}, "endpointId": bson.M{"$in": reachable},
	}
	refs, err := mongodb.FindAll[schedule.Ref](ctx, s.deliveries, failed,
		options.Find().SetSort(mongodb.Keys("_id")).SetLimit(maxRedeliveries).SetProjection(bson.M{"receiver": 1}))
	if err != nil {
		return nil, fmt.Errorf("find the failed deliveries: %w", err)
	}
	if len(refs) == 0 {
		return nil, nil
	}
	failed["_id"] = bson.M{"$lte": refs[len(refs)-1].ID}
	_, err = s.deliveries.UpdateMany(ctx, failed, requeue(s.Clock.Now()))
	if err != nil {
		return refs, fmt.Errorf("queue the failed deliveries again: %w", err)
	}
	return refs, nil
}
