package commit

import (
	"errors"
	"maps"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/internal/api/idempotency"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
)

// maxMadeBytes ends a group early. A small request can make large versions, which only applying it shows.
const maxMadeBytes = 2 * maxGroupBytes

// errPostponed is the outcome of a write that goes back to the queue, for the next group.
var errPostponed = errors.New("the group had no room for the write")

// decision is what a group has to store.
type decision struct {
	tenants map[string]*Tx
	records []idempotency.Record
}

// decide applies the group's writes in order, and leaves each one's outcome in it.
func (c *Committer) decide(group []*pending, found reads) decision {
	decided := decision{tenants: found.begin(group)}
	recorded := map[string]idempotency.Record{}
	maps.Copy(recorded, found.records)
	made := 0
	for _, p := range group {
		tx := decided.tenants[p.Tenant]
		if made > maxMadeBytes || found.unread[p] || found.ordersCut && p.OrderID != "" && tx.orders[p.OrderID] == nil {
			p.err = errPostponed
			continue
		}
		before := tx.made
		if record, used := recorded[p.keyID()]; used {
			p.response, p.err = c.ledger.Replay(record, p.Key)
		} else {
			tx.action, tx.actor = p.Action, p.Actor
			p.response, p.err = p.Apply(tx)
			if p.err == nil && p.Key != nil {
				recorded[p.Key.ID] = c.ledger.Record(p.Key, p.response)
				decided.records = append(decided.records, recorded[p.Key.ID])
			}
		}
		p.made = tx.made - before
		made += p.made + len(p.response.Body)
	}
	return decided
}

func (p *pending) keyID() string {
	if p.Key == nil {
		return ""
	}
	return p.Key.ID
}

// begin starts a Tx for each of the group's tenants.
func (found reads) begin(group []*pending) map[string]*Tx {
	tenants, known := map[string]*Tx{}, found.names(group)
	for _, head := range found.heads {
		tenants[head.Tenant] = newTx(head, false, known[head.Tenant])
	}
	for _, p := range group {
		if tenants[p.Tenant] == nil {
			tenants[p.Tenant] = newTx(found.blank.For(p.Tenant), true, known[p.Tenant])
		}
	}
	for _, order := range found.orders {
		tenants[order.Tenant()].orders[string(order.ID())] = &slot{key: string(order.Key()), live: order, stored: true}
	}
	return tenants
}

// batch is a decision's writes. Heads come first, so that a conflict with another instance shows before any other work
// is done; the rest go collection by collection, as MongoDB is faster with a run of inserts.
func (c *Committer) batch(decided decision) *mongodb.Batch {
	var batch mongodb.Batch
	for _, tx := range decided.tenants {
		if tx.head.Sequence == tx.start.Sequence {
			continue
		}
		if tx.headIsNew {
			head, _ := bson.Marshal(tx.head) // It holds strings, numbers and times.
			batch.Insert(c.store.HeadDocuments, head)
			continue
		}
		// The update needs no condition: MongoDB aborts the transaction if the head has changed since it was read.
		head := tx.head
		move, _ := bson.Marshal(bson.M{"$set": movedHead{head.Mark, head.SignedContent}}) // It holds numbers and a time.
		batch.Update(c.store.HeadDocuments, orderstore.WithID(head.Tenant), move)
	}
	for _, record := range decided.records {
		c.ledger.Insert(&batch, record)
	}
	for _, tx := range decided.tenants {
		for _, slot := range tx.changed {
			switch {
			case slot.live == nil:
				batch.Delete(c.store.Live, orderstore.WithID(slot.key))
			case slot.stored:
				batch.Update(c.store.Live, orderstore.WithID(slot.key), bson.Raw(slot.live))
			default:
				batch.Insert(c.store.Live, bson.Raw(slot.live))
			}
		}
	}
	for _, tx := range decided.tenants {
		for _, version := range tx.history {
			batch.Insert(c.store.History, bson.Raw(version))
		}
		for _, kept := range tx.kept {
			document, _ := bson.Marshal(kept) // It holds strings.
			batch.Insert(c.store.Fingerprints, document)
		}
	}
	return &batch
}

// movedHead is the fields of a head that a write changes.
type movedHead struct {
	Mark    orderstore.Mark `bson:",inline"`
	Content int64           `bson:"content"`
}
