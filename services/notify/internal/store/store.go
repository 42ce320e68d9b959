// Package store owns the notify service's collections: endpoints, callback secrets and deliveries, which are both the
// queue and the log. Secrets and URLs are stored only sealed, and every lookup for a caller names its tenant.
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
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// dueIndex holds only pending deliveries, as no others have a next attempt.
var dueIndex = mongodb.Keys("nextAttemptAt", "receiver")

// Store is the collections.
type Store struct {
	tenants, endpoints, deliveries *mongo.Collection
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
	s.endpoints = setup.Ensure(ctx, mongodb.Schema{Name: "webhook_endpoints", Indexes: []mongo.IndexModel{byTenant}})
	partial := func(keys bson.D, field string, condition bson.M) mongo.IndexModel {
		return mongo.IndexModel{Keys: keys, Options: options.Index().SetPartialFilterExpression(bson.M{field: condition})}
	}
	undelivered := bson.M{"$in": bson.A{contract.DeliveryPending, contract.DeliveryFailed}}
	exists := bson.M{"$exists": true}
	s.deliveries = setup.Ensure(ctx, mongodb.Schema{Name: "webhook_deliveries", Indexes: []mongo.IndexModel{
		byTenant,
		partial(dueIndex, "nextAttemptAt", exists),
		partial(mongodb.Keys("endpointId", "_id"), "endpointId", exists),
		partial(mongodb.Keys("exportId"), "exportId", exists),
		// Most deliveries end up delivered, so the tenant's index finds those as quickly.
		partial(mongodb.Keys("tenant", "status", "_id"), "status", undelivered),
	}})
	return s, setup.Err
}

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
