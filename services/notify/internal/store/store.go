// Package store owns the notify service's collections: endpoints, their positions in the feed, callback secrets and
// deliveries. Deliveries are the log of all webhooks, and the queue of those that carry no order events.
//
// Secrets and URLs are stored only sealed, and every lookup for a caller names its tenant.
package store

import (
	"context"
	"errors"
	"fmt"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/api/input"
	"github.com/orderfeed/orderfeed/internal/storage/keyring"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/internal/webhook/answerkey"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// dueIndex holds only pending deliveries, as no others have a next attempt.
var dueIndex = mongodb.Keys("nextAttemptAt", "receiver")

// undeliveredIndex holds the deliveries whose status matches undelivered.
var (
	undeliveredIndex = mongodb.Keys("tenant", "status", "_id")
	undelivered      = bson.M{"$in": bson.A{contract.DeliveryPending, contract.DeliveryFailed}}
)

// withoutOrders matches the types of the deliveries that carry no order events.
var withoutOrders = bson.M{"$in": append([]contract.WebhookType{contract.WebhookPing}, contract.WebhookTypes...)}

// Store is the collections.
type Store struct {
	tenants, endpoints, deliveries *mongo.Collection
	subscriptions, senders         *mongo.Collection
	keys                           *keyring.Keyring
	// Clock decides when deliveries are due.
	Clock *mongodb.Clock
}

// Open prepares the collections.
func Open(ctx context.Context, db *mongo.Database, keys *keyring.Keyring) (*Store, error) {
	clock, err := mongodb.NewClock(ctx, db)
	if err != nil {
		return nil, err
	}
	s, setup := &Store{Clock: clock, keys: keys}, mongodb.Setup{DB: db}
	s.tenants = setup.Ensure(ctx, mongodb.Schema{Name: "webhook_tenants"})
	byTenant := mongo.IndexModel{Keys: mongodb.Keys("tenant", "_id")}
	partial := func(keys bson.D, field string, condition bson.M) mongo.IndexModel {
		return mongo.IndexModel{Keys: keys, Options: options.Index().SetPartialFilterExpression(bson.M{field: condition})}
	}
	exists := bson.M{"$exists": true}
	s.endpoints = setup.Ensure(ctx, mongodb.Schema{Name: "webhook_endpoints", Indexes: []mongo.IndexModel{
		byTenant, partial(mongodb.Keys("revisedAt"), "revisedAt", exists),
	}})
	s.subscriptions = setup.Ensure(ctx, mongodb.Schema{Name: answerkey.Collection, Indexes: []mongo.IndexModel{byTenant}})
	s.senders = setup.Ensure(ctx, mongodb.Schema{Name: "webhook_senders", Indexes: []mongo.IndexModel{mongodb.Expiring("until")}})
	s.deliveries = setup.Ensure(ctx, mongodb.Schema{Name: "webhook_deliveries", Indexes: []mongo.IndexModel{
		byTenant,
		partial(dueIndex, "nextAttemptAt", exists),
		partial(mongodb.Keys("endpointId", "_id"), "endpointId", exists),
		partial(mongodb.Keys("exportId"), "exportId", exists),
		// Most deliveries end up delivered, so the tenant's index finds those as quickly.
		partial(undeliveredIndex, "status", undelivered),
		// Order webhooks can outnumber the others by far, and some keys may not see them.
		partial(mongodb.Keys("tenant", "type", "_id"), "type", withoutOrders),
	}})
	return s, setup.Err
}

func unchanged[Document any](document Document) Document { return document }

func findForTenant[Document any](
	ctx context.Context, collection *mongo.Collection, kind, tenant, id string,
) (document Document, err error) {
	document, err = mongodb.FindOne[Document](ctx, collection, bson.M{"_id": id, "tenant": tenant})
	if errors.Is(err, mongo.ErrNoDocuments) {
		return document, contract.Errorf(contract.CodeNotFound, "There is no webhook %s %s.", kind, input.Clip(id))
	}
	if err != nil {
		return document, fmt.Errorf("read a webhook %s: %w", kind, err)
	}
	return document, nil
}
