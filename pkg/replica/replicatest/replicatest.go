// Package replicatest is the conformance suite for implementations of replica.Target. It needs no server.
package replicatest

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"testing"

	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/replica"
)

// Fixture is a new, empty target, and the things that a user of its store can do to it.
type Fixture struct {
	Target replica.Target
	// Reopen closes the target and opens it again.
	Reopen func() replica.Target
	// RefuseNote adds a rule that refuses to insert or update an order with this note.
	RefuseNote func(note string)
	// MakeNotesUnique adds a unique index on the orders' notes.
	MakeNotesUnique func()
	// EditNote changes an order's note in the store, as by hand.
	EditNote func(id string)
}

// Run tests a kind of target. It calls newFixture for each of its tests, which run in parallel.
func Run(t *testing.T, newFixture func(*testing.T) Fixture) {
	for name, test := range map[string]func(*suite){
		"rows and checkpoint commit together":           commitsTogether,
		"everything is there after reopening":           survivesReopening,
		"the newest version wins in any order":          newestVersionWins,
		"a stage is hidden until it is swapped in":      stageIsHidden,
		"a reload makes the rows equal to the snapshot": reloadIgnoresVersions,
		"a refused record becomes an exception":         refusalsBecomeExceptions,
		"a reload deletes before it writes":             reloadDeletesFirst,
		"orders may trade unique values":                uniqueValuesTrade,
		"an edit by hand is found and repaired":         editIsRepaired,
		"a refused erasure leaves no earlier row":       refusedErasureRemovesRow,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(&suite{T: t, Fixture: newFixture(t)})
		})
	}
}

// Order makes a record of a small, valid order.
func Order(id string, version int64, note string) replica.Record {
	// Marshal cannot fail on these values.
	data, _ := json.Marshal(contract.Order{
		ID: id, Version: version, Status: contract.StatusPending, Currency: "GBP", Total: "2.55", Note: note,
		Items: []contract.Item{{SKU: "A1", Quantity: 1, UnitPrice: "2.55"}},
	})
	return replica.Record{ID: id, Version: version, Data: string(data)}
}

func deletion(id string, version int64) replica.Record {
	return replica.Record{ID: id, Version: version, Deleted: true}
}

// Write commits records through replica.Apply or replica.ApplyTogether, with the cursor "written".
func Write(ctx context.Context, target replica.Target, write replica.WriteFunc, records ...replica.Record) (
	outcome replica.Outcome, err error,
) {
	err = target.Update(ctx, func(tx replica.Tx) (replica.Checkpoint, error) {
		outcome, err = write(ctx, tx, records)
		return replica.Checkpoint{Cursor: "written"}, err
	})
	return outcome, err
}

// Load is a replica.WriteFunc that stages the records and swaps them in.
func Load(ctx context.Context, tx replica.Tx, records []replica.Record) (replica.Outcome, error) {
	if err := errors.Join(tx.NewStage(ctx), tx.Stage(ctx, records)); err != nil {
		return replica.Outcome{}, err
	}
	return replica.Swap(ctx, tx, replica.Load{Staged: contract.State{Count: int64(len(records))}})
}

type suite struct {
	*testing.T
	Fixture
}

func (s *suite) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func want[T any](s *suite, what string, got, wanted T) {
	s.Helper()
	if !reflect.DeepEqual(got, wanted) {
		s.Fatalf("%s: got %+v, want %+v", what, got, wanted)
	}
}

func (s *suite) write(write replica.WriteFunc, records ...replica.Record) replica.Outcome {
	s.Helper()
	outcome, err := Write(s.Context(), s.Target, write, records...)
	s.must(err)
	return outcome
}

// update commits one step with the checkpoint next.
func (s *suite) update(next replica.Checkpoint, step func(replica.Tx) error) {
	s.Helper()
	s.must(s.Target.Update(s.Context(), func(tx replica.Tx) (replica.Checkpoint, error) { return next, step(tx) }))
}

func (s *suite) checkpoint() replica.Checkpoint {
	s.Helper()
	at, err := s.Target.Checkpoint(s.Context())
	s.must(err)
	return at
}

// wantRows expects exactly these rows, apart from those of orders that have an exception.
func (s *suite) wantRows(records ...replica.Record) {
	s.Helper()
	got, wanted := map[string]replica.Row{}, map[string]replica.Row{}
	for row, err := range s.Target.Rows(s.Context()) {
		s.must(err)
		got[row.ID] = row
	}
	for _, record := range records {
		wanted[record.ID] = record.Row()
	}
	if !maps.Equal(got, wanted) {
		s.Fatalf("the rows are %+v, want %+v", got, wanted)
	}
	count, err := s.Target.CountRows(s.Context())
	s.must(err)
	want(s, "CountRows", count, int64(len(records)))
}

func (s *suite) wantExceptions(records ...replica.Record) {
	s.Helper()
	exceptions, err := s.Target.Exceptions(s.Context())
	s.must(err)
	same := func(e replica.Exception, r replica.Record) bool {
		return e.ID == r.ID && e.Version == r.Version && e.Deleted == r.Deleted && e.Cause != ""
	}
	if !slices.EqualFunc(exceptions, records, same) {
		s.Fatalf("the exceptions are %+v, want those of %+v", exceptions, records)
	}
}

func (s *suite) audit() replica.Audit {
	s.Helper()
	audit, err := replica.AuditRows(s.Context(), s.Target)
	s.must(err)
	return audit
}
