package jobs

import (
	"context"
	"maps"
	"slices"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/internal/erasure"
	"github.com/orderfeed/orderfeed/internal/orderstore/search"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

// holdings has the ids of the exports that hold an erasure's data, by the erasure's id.
type holdings map[string]map[string]bool

func (h holdings) add(job Job, erasureIDs ...string) {
	for _, id := range erasureIDs {
		if h[id] == nil {
			h[id] = map[string]bool{}
		}
		h[id][job.ID] = true
	}
}

// findHolders records which exports hold each erasure's data, in their files or in their request. That is done once,
// because the history is clean by now, and so is every later export. Where it cannot tell, an export counts as a holder.
func (s *Store) findHolders(ctx context.Context, batch *erasure.Batch) error {
	if !slices.ContainsFunc(batch.Erasures, func(e erasure.Erasure) bool { return !e.ExportsFound }) {
		return nil
	}
	all, err := findAll[Job](ctx, s.jobs, bson.M{"tenant": batch.Tenant}, "_id")
	if err != nil {
		return err
	}
	head, err := s.Orders.Head(ctx, batch.Tenant)
	if err != nil {
		return err
	}
	all = slices.DeleteFunc(all, func(job Job) bool { return len(job.persons()) == 0 && !job.mayHavePersonalFiles() })
	found := holdings{}
	for _, job := range all {
		persons := job.persons()
		// An export from before the floor may hold orders of which MongoDB knows nothing any more.
		unknown := job.Damaged || job.At.Sequence < head.Floor.Sequence
		for _, e := range batch.Erasures {
			if unknown || slices.Contains(persons, e.Person) {
				found.add(job, e.ID)
			}
		}
	}
	for orders, err := range batch.Orders(ctx) {
		if err != nil {
			return err
		}
		for _, job := range all {
			held, err := s.heldOrders(ctx, job, orders)
			if err != nil {
				return err
			}
			for _, order := range held {
				found.add(job, order.Erasures...)
			}
		}
	}
	byErasure := map[string][]string{}
	for id, exports := range found {
		byErasure[id] = slices.Sorted(maps.Keys(exports))
	}
	return batch.SetExports(ctx, byErasure)
}

// persons are those that the job's filter names.
func (j *Job) persons() []erasure.Person { return erasure.Persons(j.Filter.CustomerID, j.Filter.Email) }

func (j *Job) mayHavePersonalFiles() bool {
	// Only a sweep that has emptied the folder of an expired job sets the next one this long after the expiry.
	emptied := j.Status.Finished() && j.SweepAt.After(j.ExpiresAt.Add(firstSweep+time.Second))
	return !emptied && slices.ContainsFunc(schema.LiveFields(j.Request.Fields), (*schema.Field).HoldsPersonalData)
}

// heldOrders returns those of the orders of which the job has personal data.
func (s *Store) heldOrders(ctx context.Context, job Job, orders []erasure.Order) ([]erasure.Order, error) {
	held := slices.Clone(orders)
	if persons := job.persons(); len(persons) > 0 {
		named := func(person erasure.Person) bool { return slices.Contains(persons, person) }
		return slices.DeleteFunc(held, func(order erasure.Order) bool { return !slices.ContainsFunc(order.Persons, named) }), nil
	}
	held = slices.DeleteFunc(held, func(order erasure.Order) bool {
		return job.At.Sequence < order.From || job.At.Sequence >= order.Until
	})
	if len(held) == 0 || job.Whole() {
		return held, nil
	}
	// An erasure changes nothing that the other filters look at, so the job's own query still tells what it selected.
	query := job.Query(Task{})
	if job.Since != nil {
		query.After.Sequence = job.Since.Sequence
	}
	for _, order := range held {
		query.IDs = append(query.IDs, order.ID())
	}
	selected, err := mongodb.AllowSlow(ctx, func(ctx context.Context) (search.Listing, error) {
		return search.New(s.Orders).List(ctx, query, len(held))
	})
	if selected.More || contract.HasCode(err, contract.CodeCursorExpired) {
		return held, nil
	}
	ids := map[string]bool{}
	for _, version := range selected.Versions {
		ids[string(version.ID())] = true
	}
	return slices.DeleteFunc(held, func(order erasure.Order) bool { return !ids[order.ID()] }), err
}
