package replica

import (
	"context"
	"fmt"
	"slices"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// MaxNamed bounds the lists of orders in a Run. Their counts are not bounded.
const MaxNamed = 1000

// Outcome is what a write did.
type Outcome struct {
	Counts
	// Delta is what Apply added to the count and digest of the orders.
	Delta contract.State
	// Changed has the ids of the first MaxNamed orders that Swap added, changed or removed.
	Changed []string
	// touchedRows says that a row was, or should have been, updated or deleted.
	touchedRows bool
	// refused has the records that Apply turned into exceptions.
	refused []Record
}

// WriteFunc is a way to write records in a transaction, such as Apply.
type WriteFunc func(context.Context, Tx, []Record) (Outcome, error)

// latest is the newest version that the replica knows of an order. An unknown order is a tombstone at version 0.
func (h Held) latest(id string) Record {
	switch {
	case h.RefusedVersion != 0:
		return Record{ID: id, Version: h.RefusedVersion, Deleted: h.RefusedDeletion}
	case h.HasRow:
		return Record{ID: id, Version: h.RowVersion}
	default:
		return Record{ID: id, Version: h.TombstoneVersion, Deleted: true}
	}
}

// needs reports whether the record is newer than what is held, or is the refused version offered again.
func (h Held) needs(record Record) bool {
	return record.Version > h.latest(record.ID).Version || record.Version == h.RefusedVersion
}

// Apply writes the records that are newer than what the replica knows, in order. A refused one becomes an exception.
func Apply(ctx context.Context, tx Tx, records []Record) (Outcome, error) {
	var outcome Outcome
	for len(records) > 0 {
		// Whether an order's second record is an insert or an update depends on what became of its first.
		n := distinctPrefix(records)
		if err := outcome.apply(ctx, tx, records[:n]); err != nil {
			return Outcome{}, err
		}
		records = records[n:]
	}
	return outcome, nil
}

// distinctPrefix counts the records before the first whose order came already.
func distinctPrefix(records []Record) int {
	seen := map[string]bool{}
	for i, record := range records {
		if seen[record.ID] {
			return i
		}
		seen[record.ID] = true
	}
	return len(records)
}

func (o *Outcome) apply(ctx context.Context, tx Tx, records []Record) error {
	held, err := lookUp(ctx, tx, records)
	if err != nil {
		return err
	}
	changes := make([]Change, 0, len(records))
	var superseded []string
	for i, record := range records {
		if !held[i].needs(record) {
			o.Unchanged++
			continue
		}
		held[i].latest(record.ID).RemoveFrom(&o.Delta)
		record.AddTo(&o.Delta)
		changes = append(changes, Change{Record: record, HasRow: held[i].HasRow})
		if held[i].RefusedVersion != 0 {
			superseded = append(superseded, record.ID)
		}
	}
	if err := tx.DeleteExceptions(ctx, superseded); err != nil {
		return fmt.Errorf("clearing exceptions: %w", err)
	}
	accepted, refused, err := o.write(ctx, tx, changes)
	if err != nil {
		return err
	}
	o.refused = append(o.refused, refused...)
	deletions := slices.DeleteFunc(accepted, func(record Record) bool { return !record.Deleted })
	if err := tx.SaveTombstones(ctx, deletions); err != nil {
		return fmt.Errorf("saving tombstones: %w", err)
	}
	return nil
}

func lookUp(ctx context.Context, tx Tx, records []Record) ([]Held, error) {
	held, err := tx.Lookup(ctx, idsOf(records))
	if err != nil {
		return nil, fmt.Errorf("reading the replica's versions: %w", err)
	}
	return held, nil
}

// write makes the changes, counts them, and saves an exception for each that is refused.
func (o *Outcome) write(ctx context.Context, tx Tx, changes []Change) (accepted, refused []Record, err error) {
	causes, err := tx.WriteRows(ctx, changes)
	if err != nil {
		return nil, nil, fmt.Errorf("writing orders to the replica: %w", err)
	}
	accepted = make([]Record, 0, len(changes))
	var exceptions []Exception
	var unerased []Change
	for i, change := range changes {
		o.touchedRows = o.touchedRows || change.HasRow
		if causes[i] == "" {
			o.count(change)
			accepted = append(accepted, change.Record)
			continue
		}
		o.Refused++
		refused = append(refused, change.Record)
		exceptions = append(exceptions,
			Exception{ID: change.ID, Version: change.Version, Deleted: change.Deleted, Cause: causes[i]})
		if change.HasRow && change.Erased() {
			unerased = append(unerased, Change{Record: Record{ID: change.ID, Version: change.Version, Deleted: true}, HasRow: true})
		}
	}
	// A refused update leaves the earlier row, which must not outlive an erasure. The exception stands in its place.
	if len(unerased) > 0 {
		if _, err := tx.WriteRows(ctx, unerased); err != nil {
			return nil, nil, fmt.Errorf("removing the earlier rows of erased orders: %w", err)
		}
	}
	if err := tx.SaveExceptions(ctx, exceptions); err != nil {
		return nil, nil, fmt.Errorf("saving exceptions: %w", err)
	}
	return accepted, refused, nil
}

func (c *Counts) count(accepted Change) {
	switch {
	case accepted.Deleted:
		c.Deleted++
	case accepted.HasRow:
		c.Updated++
	default:
		c.New++
	}
}
