package commit

import (
	"context"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/api/idempotency"
	"github.com/orderfeed/orderfeed/internal/base/ids"
	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/internal/orderstore"
)

// reads is what a group's outcomes depend on.
type reads struct {
	heads []orderstore.Head
	// blank is the head of the tenants that have none.
	blank  orderstore.Head
	orders []codec.Version
	// ordersCut is true if the orders did not all fit one reply, so that a missing one may exist.
	ordersCut bool
	// holders have only _id and externalId, and created only _id and createKey.
	holders, created []codec.Version
	records          map[string]idempotency.Record
}

// read adds to the heads all else that the group needs.
func (c *Committer) read(ctx context.Context, group []*pending, heads []orderstore.Head) (found reads, err error) {
	found.heads = heads
	var orders []string
	externalIDs, createKeys := wanted[string]{}, wanted[CreateKey]{}
	for _, p := range group {
		if ids.Valid(orderstore.IDPrefix, p.OrderID) {
			orders = append(orders, p.Tenant+"/"+p.OrderID)
		}
		externalIDs.add(p.Tenant, p.ExternalIDs)
		createKeys.add(p.Tenant, p.CreateKeys)
	}
	found.orders, found.ordersCut, err = c.store.FindOrders(ctx, orders)
	if err != nil {
		return found, err
	}
	found.holders, err = externalIDs.find(ctx, c.store.Live, orderstore.ExternalIDIndex)
	if err != nil {
		return found, err
	}
	found.created, err = createKeys.find(ctx, c.store.Live, orderstore.CreateKeyIndex)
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
		anyValue := bson.E{Key: index[0].Key, Value: bson.M{"$in": values}}
		branches = append(branches, append(orderstore.EveryID(tenant).Filter(), anyValue))
	}
	find := options.Find().SetHint(index).SetProjection(index)
	return orderstore.FindAll(ctx, orders, bson.D{{Key: "$or", Value: branches}}, find)
}
