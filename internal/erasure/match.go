package erasure

import (
	"context"
	"fmt"
	"slices"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// matchPage is how many ids one read brings.
const matchPage = 5000

// Count is how many orders an erasure of a valid request would cover now.
func (s *Store) Count(ctx context.Context, tenant string, request contract.ErasureRequest) (int64, error) {
	distinct := map[string]bool{}
	err := s.match(ctx, tenant, request, func(ids []string) error {
		for _, id := range ids {
			distinct[id] = true
		}
		return nil
	})
	return int64(len(distinct)), err
}

// match passes on the ids of the orders that a request covers, some of them more than once.
//
// A value moves from the live orders to the history, and from there to the notes of an earlier erasure that is not
// completed. They are read in that order, so an order is found wherever it moves meanwhile.
func (s *Store) match(ctx context.Context, tenant string, request contract.ErasureRequest, found func(ids []string) error) error {
	if len(request.OrderIDs) > 0 {
		return s.matchIDs(ctx, tenant, request.OrderIDs, found)
	}
	field, value := "customerId", request.CustomerID
	if request.Email != "" {
		field, value = codec.LookupField, codec.EmailKey(request.Email)
	}
	for _, collection := range s.orders.Collections() {
		if err := s.matchValue(ctx, collection, tenant, bson.E{Key: field, Value: value}, found); err != nil {
			return err
		}
	}
	return s.matchValue(ctx, s.covered, tenant, bson.E{Key: "persons", Value: personOf(request)}, found)
}

// matchValue reads through the collection's index on the field and the _id.
func (s *Store) matchValue(
	ctx context.Context, collection *mongo.Collection, tenant string, wanted bson.E, found func(ids []string) error,
) error {
	for rest, more := orderstore.EveryID(tenant), true; more; {
		var page []codec.Version
		err := s.orders.Present(ctx, tenant, func(ctx context.Context) (err error) {
			find := options.Find().SetHint(mongodb.Keys(wanted.Key, "_id")).SetSort(orderstore.IDIndex).SetProjection(orderstore.IDIndex)
			page, more, err = orderstore.FindBatch(ctx, collection, append(rest.Filter(), wanted), find, matchPage)
			return err
		})
		if err != nil || len(page) == 0 {
			return err
		}
		ids := make([]string, len(page))
		for i, version := range page {
			ids[i] = string(version.ID())
		}
		// One version is enough to cover an order, so the read goes on with the next order.
		rest.Start = orderstore.JustAfter(tenant + "/" + ids[len(ids)-1])
		if err := found(slices.Compact(ids)); err != nil {
			return err
		}
		background.Alive(ctx)
	}
	return nil
}

// matchIDs passes on those of the ids of which the tenant has any version.
func (s *Store) matchIDs(ctx context.Context, tenant string, wanted []string, found func(ids []string) error) error {
	var ids []string
	err := s.orders.Present(ctx, tenant, func(ctx context.Context) error {
		ids = nil
		for _, id := range wanted {
			for _, collection := range s.orders.Collections() {
				find := options.Find().SetHint(orderstore.IDIndex).SetProjection(orderstore.IDIndex)
				versions, _, err := orderstore.FindBatch(ctx, collection, orderstore.Around(tenant+"/"+id).Filter(), find, 1)
				if err != nil {
					return fmt.Errorf("look for order %s: %w", id, err)
				}
				if len(versions) > 0 {
					ids = append(ids, id)
					break
				}
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return found(ids)
}
