package orderstore

import (
	"context"
	"errors"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/api/idempotency"
	"github.com/orderfeed/orderfeed/internal/base/ids"
	"github.com/orderfeed/orderfeed/internal/order/codec"
)

// reads is what a group's outcomes depend on.
type reads struct {
	heads  []Head
	orders []codec.Version
	// ordersCut is true if the orders did not all fit one reply, so that a missing one may exist.
	ordersCut bool
	// holders have only _id and externalId, and created only _id and createKey.
	holders, created []codec.Version
	records          map[string]idempotency.Record
}

// lockHead returns the tenant's head, if it has one, and makes any other transaction on it conflict.
func (s *Store) lockHead(ctx context.Context, tenant string) ([]Head, error) {
	var head Head
	err := s.heads.FindOneAndUpdate(ctx, bson.M{"_id": tenant}, bson.M{"$inc": bson.M{"turns": 1}}).Decode(&head)
	if errors.Is(err, mongo.ErrNoDocuments) {
		return nil, nil
	}
	return []Head{head}, err
}

// read adds to the heads all else that the group needs.
func (s *Store) read(ctx context.Context, group []*pending, heads []Head) (found reads, err error) {
	found.heads = heads
	var orders []string
	externalIDs, createKeys := wanted[string]{}, wanted[CreateKey]{}
	for _, p := range group {
		if ids.Valid(IDPrefix, p.OrderID) {
			orders = append(orders, p.Tenant+"/"+p.OrderID)
		}
		externalIDs.add(p.Tenant, p.ExternalIDs)
		createKeys.add(p.Tenant, p.CreateKeys)
	}
	if found.orders, found.ordersCut, err = s.findOrders(ctx, orders); err != nil {
		return found, err
	}
	if found.holders, err = externalIDs.find(ctx, s.orders, byExternalID); err != nil {
		return found, err
	}
	found.created, err = createKeys.find(ctx, s.orders, byCreateKey)
	return found, err
}

// wanted holds, for each tenant, the values of one field whose orders a group must know of.
type wanted[Value ~string] map[string][]Value

func (w wanted[Value]) add(tenant string, values []Value) {
	for _, value := range values {
		if value != "" {
			w[tenant] = append(w[tenant], value)
		}
	}
}

// find reads the orders' keys in the index, whose first field is the one wanted.
func (w wanted[Value]) find(ctx context.Context, orders *mongo.Collection, index bson.D) ([]codec.Version, error) {
	if len(w) == 0 {
		return nil, nil
	}
	var branches []bson.D
	for tenant, values := range w {
		branches = append(branches, append(everyID(tenant).filter(), bson.E{Key: index[0].Key, Value: bson.M{"$in": values}}))
	}
	return findAll(ctx, orders, bson.D{{Key: "$or", Value: branches}}, options.Find().SetHint(index).SetProjection(index))
}
