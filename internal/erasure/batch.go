package erasure

import (
	"context"
	"fmt"
	"slices"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/internal/orderstore"
)

// versionsAtOnce is how many versions of one order a read brings.
const versionsAtOnce = 500

// Batch is some erasures of one tenant that are due at one place. They share the work.
type Batch struct {
	Tenant   string
	Erasures []Erasure

	store *Store
	// postponed has the reason for each erasure that was taken out of Erasures, by its id.
	postponed map[string]string
}

func (b *Batch) ids() []string {
	ids := make([]string, len(b.Erasures))
	for i, e := range b.Erasures {
		ids[i] = e.ID
	}
	return ids
}

// Postpone takes out of the batch each erasure for which reason gives a sentence. Callers see that sentence, and the
// erasure comes again in a later batch.
func (b *Batch) Postpone(reason func(Erasure) string) {
	b.Erasures = slices.DeleteFunc(slices.Clone(b.Erasures), func(e Erasure) bool {
		sentence := reason(e)
		if sentence != "" {
			b.postponed[e.ID] = sentence
		}
		return sentence != ""
	})
}

// Names reports whether one of the erasures was asked for the customer id or for the email address.
func (b *Batch) Names(customerID, email string) bool {
	persons := Persons(customerID, email)
	return slices.ContainsFunc(b.Erasures, func(e Erasure) bool { return slices.Contains(persons, e.Person) })
}

// Through is the highest of the erasures' sequences.
func (b *Batch) Through() (through int64) {
	for _, e := range b.Erasures {
		through = max(through, e.Through)
	}
	return through
}

// SetThrough records a sequence by which all of the batch's orders were erased or deleted. An erasure that covers no order
// keeps 0, so it waits for no export and no relay.
func (b *Batch) SetThrough(ctx context.Context, sequence int64) error {
	covering := bson.M{"_id": bson.M{"$in": b.ids()}, "orderCount": bson.M{"$gt": 0}}
	if _, err := b.store.erasures.UpdateMany(ctx, covering, bson.M{"$max": bson.M{"through": sequence}}); err != nil {
		return fmt.Errorf("record the erasures' sequence: %w", err)
	}
	return nil
}

// ReplacedVersions passes on each retained version of an order that was replaced up to the batch's sequence.
func (b *Batch) ReplacedVersions(ctx context.Context, order Order, use func(codec.Version) error) error {
	replaced := bson.E{Key: "until", Value: bson.M{"$lte": b.Through()}}
	for rest, more := orderstore.Around(order.Key), true; more; {
		var versions []codec.Version
		err := b.store.orders.Present(ctx, b.Tenant, func(ctx context.Context) (err error) {
			find := options.Find().SetHint(orderstore.IDIndex).SetSort(orderstore.IDIndex)
			versions, more, err = orderstore.FindBatch(ctx, b.store.orders.History, append(rest.Filter(), replaced), find, versionsAtOnce)
			return err
		})
		if err != nil {
			return err
		}
		for _, version := range versions {
			if err := use(version); err != nil {
				return err
			}
			rest.Start = orderstore.JustAfter(string(version.Key()))
		}
		background.Alive(ctx)
	}
	return nil
}

// SetExports records, for each erasure that has not had its exports found, those that hold its data.
func (b *Batch) SetExports(ctx context.Context, byErasure map[string][]string) error {
	writes := bulk{collection: b.store.erasures}
	for i, e := range b.Erasures {
		if e.ExportsFound {
			continue
		}
		b.Erasures[i].Exports = append([]string{}, byErasure[e.ID]...)
		write := update(e.ID, bson.M{"$set": bson.M{"exports": b.Erasures[i].Exports, "exportsFound": true}})
		// An instance that was frozen must not replace what another has found.
		write.SetFilter(bson.M{"_id": e.ID, "exportsFound": bson.M{"$exists": false}, "completedAt": bson.M{"$exists": false}})
		if err := writes.add(ctx, write); err != nil {
			return err
		}
	}
	return writes.flush(ctx)
}

// DropExport records that an export is gone.
func (b *Batch) DropExport(ctx context.Context, id string) error {
	holding := bson.M{"_id": bson.M{"$in": b.ids()}, "exports": id}
	if _, err := b.store.erasures.UpdateMany(ctx, holding, bson.M{"$pull": bson.M{"exports": id}}); err != nil {
		return fmt.Errorf("record that export %s is gone: %w", id, err)
	}
	return nil
}
