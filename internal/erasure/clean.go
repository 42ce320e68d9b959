package erasure

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/internal/storage/lease"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

const (
	// pollPause is how soon a postponed erasure is tried again, and how soon another instance's work is noticed.
	pollPause = time.Second
	// leaseTerm is how long a dead instance keeps others from cleaning a place.
	leaseTerm = 5 * time.Second
	// maxBatch is below the 200 values up to which MongoDB merges index ranges instead of sorting.
	maxBatch = 128
)

// Cleaner removes the data of a batch's erasures from one place. If it returns nil, the place is clean of all that it
// did not postpone. It must be safe to repeat, also at the same time.
type Cleaner func(context.Context, *Batch) error

// Clean gives the cleaner each erasure that is due at the place, until ctx ends.
func (s *Store) Clean(ctx context.Context, log *slog.Logger, name contract.ErasurePlace, cleaner Cleaner) {
	role, p := "erasure: "+string(name), placeNamed(name)
	background.Loop(ctx, log, role, pollPause, s.due[name], func(ctx context.Context) error {
		_, err := mongodb.FindOne[bson.Raw](ctx, s.erasures, p.dueFilter())
		if errors.Is(err, mongo.ErrNoDocuments) {
			return nil
		} else if err != nil {
			return fmt.Errorf("look for erasures: %w", err)
		}
		return lease.LeadOnce(ctx, s.orders.DB, role, leaseTerm, func(ctx context.Context) error {
			return s.cleanDue(ctx, p, cleaner)
		})
	})
}

func (p place) dueFilter() bson.M {
	waiting := bson.M{"$eq": p.name}
	if len(p.after) > 0 {
		waiting["$nin"] = p.after
	}
	return bson.M{"waiting": waiting}
}

// cleanDue tries each due erasure once. One tenant's failure does not stop the others.
func (s *Store) cleanDue(ctx context.Context, p place, cleaner Cleaner) (failures error) {
	var tenants []string
	if err := s.erasures.Distinct(ctx, "tenant", p.dueFilter()).Decode(&tenants); err != nil {
		return fmt.Errorf("find the tenants that have erasures: %w", err)
	}
	find := options.Find().SetSort(mongodb.Keys("_id")).SetLimit(maxBatch).SetBatchSize(maxBatch + 1)
	// Tenants take turns, a batch each.
	after := map[string]string{}
	for len(tenants) > 0 && ctx.Err() == nil {
		tenant := tenants[0]
		tenants = tenants[1:]
		filter := p.dueFilter()
		filter["tenant"], filter["_id"] = tenant, bson.M{"$gt": after[tenant]}
		due, err := mongodb.FindAll[Erasure](ctx, s.erasures, filter, find)
		if err == nil && len(due) > 0 {
			after[tenant] = due[len(due)-1].ID
			err = s.cleanBatch(ctx, p, cleaner, due)
		}
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("tenant %s: %w", tenant, err))
		}
		if len(due) == maxBatch {
			tenants = append(tenants, tenant)
		}
		background.Alive(ctx)
	}
	return failures
}

func (s *Store) cleanBatch(ctx context.Context, p place, cleaner Cleaner, due []Erasure) error {
	batch := &Batch{Tenant: due[0].Tenant, Erasures: due, store: s, postponed: map[string]string{}}
	failure := func() (err error) {
		defer background.Recover(&err)
		return cleaner(ctx, batch)
	}()
	// One damaged order must not hold up the erasures that do not cover it.
	if isDamage(failure) && len(due) > 1 {
		half := len(due) / 2
		return errors.Join(s.cleanBatch(ctx, p, cleaner, due[:half]), s.cleanBatch(ctx, p, cleaner, due[half:]))
	}
	if failure != nil {
		reason := p.failed
		if known, ok := errors.AsType[*contract.Error](failure); ok {
			reason = known.Message
		}
		batch.Postpone(func(Erasure) string { return reason })
	}
	return errors.Join(failure, s.saveReasons(ctx, p, due, batch.postponed), s.strikeOff(ctx, p, batch))
}

func isDamage(err error) bool {
	return contract.HasCode(err, contract.CodeDigestMismatch) || contract.HasCode(err, contract.CodeInvalidState)
}

func (s *Store) saveReasons(ctx context.Context, p place, due []Erasure, reasons map[string]string) error {
	writes := bulk{collection: s.erasures}
	for _, e := range due {
		reason := reasons[e.ID]
		if reason == "" || reason == e.Reasons[p.name] {
			continue
		}
		write := update(e.ID, bson.M{"$set": bson.M{"reasons." + string(p.name): reason}})
		if err := writes.add(ctx, write.SetFilter(bson.M{"_id": e.ID, "waiting": p.name})); err != nil {
			return err
		}
	}
	return writes.flush(ctx)
}

// strikeOff records that the place is clean for the erasures that are left in the batch.
func (s *Store) strikeOff(ctx context.Context, p place, batch *Batch) error {
	if len(batch.Erasures) == 0 {
		return nil
	}
	change := bson.M{"$pull": bson.M{"waiting": p.name}}
	if p.name == contract.PlaceRecord {
		change = bson.M{
			"$set":   bson.M{"status": contract.ErasureCompleted, "completedAt": time.Now()},
			"$unset": bson.M{"waiting": "", "reasons": "", "person": "", "exports": "", "exportsFound": ""},
		}
	}
	if _, err := s.erasures.UpdateMany(ctx, bson.M{"_id": bson.M{"$in": batch.ids()}, "waiting": p.name}, change); err != nil {
		return fmt.Errorf("record that a place is clean: %w", err)
	}
	s.Wake()
	return nil
}
