package commit

import (
	"context"
	"fmt"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/api/idempotency"
	"github.com/orderfeed/orderfeed/internal/base/ids"
	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// maxComparedBytes bounds the stored orders that a group's batches are compared with. It is twice a batch, as BSON is
// larger than JSON.
const maxComparedBytes = 2 * contract.MaxBatchBytes

// nameFields are all that names needs of an order.
var nameFields = mongodb.Keys("externalId", "createKey", codec.FingerprintField)

// reads is what a group's outcomes depend on.
type reads struct {
	heads []orderstore.Head
	// blank is the head of the tenants that have none.
	blank  orderstore.Head
	orders []codec.Version
	// ordersCut is true if the orders did not all fit one reply, so that a missing one may exist.
	ordersCut bool
	// unread are the batches for whose orders the group had no room.
	unread map[*pending]bool
	// named have only _id and the nameFields.
	named   []codec.Version
	kept    []keptFingerprint
	records map[string]idempotency.Record
}

// read adds to the heads all else that the group needs.
func (c *Committer) read(ctx context.Context, group []*pending, heads []orderstore.Head) (found reads, err error) {
	found.heads = heads
	var orders []string
	for _, p := range group {
		if ids.Valid(orderstore.IDPrefix, p.OrderID) {
			orders = append(orders, p.Tenant+"/"+p.OrderID)
		}
	}
	found.orders, found.ordersCut, err = c.store.FindOrders(ctx, orders)
	if err != nil {
		return found, err
	}
	found.named, err = c.readNamed(ctx, group)
	if err != nil {
		return found, err
	}
	found.kept, err = c.readKept(ctx, group)
	if err != nil {
		return found, err
	}
	return found, c.readCompared(ctx, group, &found)
}

// readNamed finds the orders that have one of the names which the group's writes use.
func (c *Committer) readNamed(ctx context.Context, group []*pending) (named []codec.Version, err error) {
	externalIDs, createKeys := wanted{}, wanted{}
	var keys []string
	for _, p := range group {
		externalIDs.add(p.Tenant, p.ExternalID)
		for _, arrival := range p.Arrivals {
			externalIDs.add(p.Tenant, arrival.ExternalID)
			createKeys.add(p.Tenant, string(arrival.Key))
			if ids.Valid(orderstore.IDPrefix, arrival.ID) {
				keys = append(keys, p.Tenant+"/"+arrival.ID)
			}
		}
	}
	find := func(wanted int, index, filter bson.D) {
		if wanted > 0 && err == nil {
			var found []codec.Version
			found, err = orderstore.FindAll(ctx, c.store.Live, filter, options.Find().SetHint(index).SetProjection(nameFields))
			named = append(named, found...)
		}
	}
	find(len(externalIDs), orderstore.ExternalIDIndex, externalIDs.filter("externalId"))
	find(len(createKeys), orderstore.CreateKeyIndex, createKeys.filter("createKey"))
	find(len(keys), orderstore.StatusIndex, anyStatusWithKeys(keys))
	return named, err
}

// anyStatusWithKeys finds many live orders through the StatusIndex. MongoDB plans that far sooner than a range for each.
func anyStatusWithKeys(keys []string) bson.D {
	return bson.D{{Key: "status", Value: bson.M{"$in": contract.Statuses}}, {Key: "_id", Value: bson.M{"$in": keys}}}
}

// wanted holds, for each tenant, the values of one field whose orders a group must know of.
type wanted map[string][]string

func (w wanted) add(tenant, value string) {
	if value != "" {
		w[tenant] = append(w[tenant], value)
	}
}

func (w wanted) filter(field string) bson.D {
	var branches []bson.D
	for tenant, values := range w {
		anyValue := bson.E{Key: field, Value: bson.M{"$in": values}}
		branches = append(branches, append(orderstore.EveryID(tenant).Filter(), anyValue))
	}
	return bson.D{{Key: "$or", Value: branches}}
}

func (c *Committer) readKept(ctx context.Context, group []*pending) (kept []keptFingerprint, err error) {
	var keys []string
	for _, p := range group {
		for _, arrival := range p.Arrivals {
			if arrival.Fingerprint != "" {
				keys = append(keys, p.Tenant+"/"+string(arrival.Fingerprint))
			}
		}
	}
	if len(keys) == 0 {
		return nil, nil
	}
	cursor, err := c.store.Fingerprints.Find(ctx, bson.M{"_id": bson.M{"$in": keys}})
	if err == nil {
		err = cursor.All(ctx, &kept)
	}
	if err != nil {
		return nil, fmt.Errorf("read the fingerprints of earlier imports: %w", err)
	}
	return kept, nil
}

// readCompared reads whole the orders that batches will compare with their arrivals, for as long as there is room.
func (c *Committer) readCompared(ctx context.Context, group []*pending, found *reads) error {
	var known map[string]names
	room := maxComparedBytes
	found.unread = map[*pending]bool{}
	for _, p := range group {
		if len(p.Arrivals) > 0 && known == nil {
			known = found.names(group)
		}
		var keys []string
		for _, arrival := range p.Arrivals {
			id := known[p.Tenant].find(arrival)
			if arrival.Compared && id != "" && known[p.Tenant].byFingerprint[arrival.Fingerprint] == "" {
				keys = append(keys, p.Tenant+"/"+id)
			}
		}
		if len(keys) == 0 {
			continue
		}
		first := room == maxComparedBytes
		if err := c.readWhole(ctx, keys, found, &room); err != nil {
			return fmt.Errorf("read the orders that a batch may replace: %w", err)
		}
		found.unread[p] = room < 0 && !first
	}
	return nil
}

func (c *Committer) readWhole(ctx context.Context, keys []string, found *reads, room *int) error {
	if *room < 0 {
		return nil
	}
	find := options.Find().SetHint(orderstore.StatusIndex).SetBatchSize(contract.MaxBatchOrders + 1)
	cursor, err := c.store.Live.Find(ctx, anyStatusWithKeys(keys), find)
	if err != nil {
		return err
	}
	defer cursor.Close(ctx)
	for *room >= 0 && cursor.Next(ctx) {
		found.orders = append(found.orders, codec.Version(cursor.Current))
		*room -= len(cursor.Current)
	}
	return cursor.Err()
}

// names gives each of the group's tenants the names that were found.
func (found reads) names(group []*pending) map[string]names {
	known := map[string]names{}
	for _, p := range group {
		if _, has := known[p.Tenant]; !has {
			known[p.Tenant] = newNames()
		}
	}
	for _, order := range found.named {
		known[order.Tenant()].add(order)
	}
	for _, kept := range found.kept {
		tenant, fingerprint, _ := strings.Cut(kept.Key, "/")
		known[tenant].byFingerprint[Fingerprint(fingerprint)] = kept.OrderID
	}
	return known
}
