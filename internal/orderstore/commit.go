package orderstore

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/orderfeed/orderfeed/internal/idempotency"
	"github.com/orderfeed/orderfeed/internal/mongodb"
)

// sharedConflictTimeout is how long several tenants retry together. After it, one of them is probably held up by a
// stalled replica, and each goes on alone.
const sharedConflictTimeout = 250 * time.Millisecond

var errContended = errors.New("a tenant of the group stays locked")

// commitOrDivide commits a group and reports each tenant's writes as finished. If the group fails for a cause that may
// lie in one tenant or one write, it is divided so that the others succeed.
func (s *Store) commitOrDivide(ctx context.Context, group []*pending, finished func([]*pending)) {
	byTenant := map[string][]*pending{}
	for _, p := range group {
		byTenant[p.Tenant] = append(byTenant[p.Tenant], p)
	}
	err := s.commit(ctx, group, slices.Collect(maps.Keys(byTenant)))
	switch divisible := err != nil && !mongodb.Unavailable(err); {
	case divisible && len(byTenant) > 1:
		var tenants sync.WaitGroup
		for _, writes := range byTenant {
			tenants.Go(func() { s.commitOrDivide(ctx, writes, finished) })
		}
		tenants.Wait()
		return
	case divisible && len(group) > 1:
		for i := range group {
			s.commitOrDivide(ctx, group[i:i+1], func([]*pending) {})
		}
	case err != nil:
		for _, p := range group {
			p.err = err
		}
	}
	finished(group)
}

// commit runs a group's transaction and leaves each write's outcome in it.
//
// Nearly every idempotency key is new, so the records are not read at first. A used key shows when its record cannot
// be inserted, or may be why a write fails; either way the group is decided again with the records.
func (s *Store) commit(ctx context.Context, group []*pending, tenants []string) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	started, attempts, readRecords := time.Now(), 0, false
	attempt := func(ctx context.Context) error {
		if attempts++; attempts > 1 {
			commitConflicts.Inc()
		}
		if len(tenants) > 1 && time.Since(started) > sharedConflictTimeout {
			return errContended
		}
		found, err := s.read(ctx, group, tenants)
		if err != nil {
			return err
		}
		var writes []mongo.ClientBulkWrite
		if !readRecords {
			writes = s.decide(group, found)
			readRecords = slices.ContainsFunc(group, func(p *pending) bool { return p.Key != nil && p.err != nil })
		}
		if readRecords {
			if found.records, err = s.ledger.Find(ctx, keyIDs(group)); err != nil {
				return err
			}
			writes = s.decide(group, found)
		}
		if len(writes) > 0 {
			_, err = s.db.Client().BulkWrite(ctx, writes)
		}
		return err
	}
	if err = mongodb.Transact(ctx, s.db, attempt); mongodb.DuplicateKey(err) {
		readRecords = true
		err = mongodb.Transact(ctx, s.db, attempt)
	}
	if err == nil {
		commits.Inc()
	}
	return err
}

func keyIDs(group []*pending) (keys []string) {
	for _, p := range group {
		if p.Key != nil {
			keys = append(keys, p.Key.ID)
		}
	}
	return keys
}

// decide applies the group's writes in order, and returns what to store. Heads come first, so that a conflict with
// another replica shows before any other work is done.
func (s *Store) decide(group []*pending, found reads) []mongo.ClientBulkWrite {
	tenants := map[string]*Tx{}
	for _, head := range found.heads {
		tenants[head.Tenant] = newTx(head, false)
	}
	for _, p := range group {
		if tenants[p.Tenant] == nil {
			tenants[p.Tenant] = newTx(newHead(p.Tenant), true)
		}
	}
	for _, order := range found.orders {
		tenants[order.tenant()].orders[string(order.ID())] = &slot{key: order.text("_id"), live: order, stored: true}
	}
	for _, holder := range found.holders {
		tenants[holder.tenant()].holders[holder.text("externalId")] = string(holder.ID())
	}
	for _, order := range found.created {
		tenants[order.tenant()].created[order.createKey()] = string(order.ID())
	}

	var heads, orders, history, records []mongo.ClientBulkWrite
	recorded := map[string]idempotency.Record{}
	maps.Copy(recorded, found.records)
	for _, p := range group {
		if p.Key != nil {
			if record, used := recorded[p.Key.ID]; used {
				p.response, p.err = s.ledger.Replay(record, p.Key)
				continue
			}
		}
		if p.response, p.err = p.Apply(tenants[p.Tenant]); p.err == nil && p.Key != nil {
			recorded[p.Key.ID] = s.ledger.Record(p.Key, p.response)
			records = append(records, s.ledger.Insertion(recorded[p.Key.ID]))
		}
	}
	for _, tx := range tenants {
		if tx.head.Sequence != tx.startSequence {
			heads = append(heads, mongodb.In(s.heads, tx.headWrite()))
		}
		for _, slot := range tx.changed {
			orders = append(orders, mongodb.In(s.orders, slot.write()))
		}
		for _, version := range tx.history {
			history = append(history, mongodb.In(s.history, &mongo.ClientInsertOneModel{Document: bson.Raw(version)}))
		}
	}
	return slices.Concat(heads, records, orders, history)
}

// headWrite needs no condition: MongoDB aborts the transaction if another has changed the head since it was read.
func (tx *Tx) headWrite() mongo.ClientWriteModel {
	if tx.headIsNew {
		return &mongo.ClientInsertOneModel{Document: tx.head}
	}
	return &mongo.ClientUpdateOneModel{Filter: bson.D{{Key: "_id", Value: tx.head.Tenant}}, Update: bson.D{{Key: "$set", Value: tx.head.Mark}}}
}

func (s *slot) write() mongo.ClientWriteModel {
	switch filter := (bson.D{{Key: "_id", Value: s.key}}); {
	case s.live == nil:
		return &mongo.ClientDeleteOneModel{Filter: filter}
	case s.stored:
		return &mongo.ClientReplaceOneModel{Filter: filter, Replacement: bson.Raw(s.live)}
	default:
		return &mongo.ClientInsertOneModel{Document: bson.Raw(s.live)}
	}
}
