package replicatest

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/replica"
)

func commitsTogether(s *suite) {
	want(s, "a new checkpoint", s.checkpoint(), replica.Checkpoint{})
	first := Order("a", 1, "quotes ' \" <, a line\nbreak, שלום 🙂")
	s.write(replica.Apply, first)

	givenUp := errors.New("given up")
	err := s.Target.Update(s.Context(), func(tx replica.Tx) (replica.Checkpoint, error) {
		_, err := replica.Apply(s.Context(), tx, []replica.Record{deletion("a", 2), Order("b", 1, "")})
		s.must(err)
		return replica.Checkpoint{Cursor: "lost"}, givenUp
	})
	want(s, "Update passes the error on", errors.Is(err, givenUp), true)
	want(s, "the cursor", s.checkpoint().Cursor, "written")
	s.wantRows(first)
}

func survivesReopening(s *suite) {
	s.RefuseNote("bad")
	kept, refused, staged := Order("a", 1, ""), Order("b", 1, "bad"), Order("d", 1, "")
	s.write(replica.Apply, kept, refused, deletion("c", 2))
	load := replica.Load{
		ExportID: "exp_a", Parts: []int{0, 2}, Cursor: "c9", Sequence: 9, Repair: true,
		Staged: contract.State{Count: 1, Digest: 1<<64 - 1}, StagedContent: new(contract.Digest(1 << 63)),
	}
	at := replica.Checkpoint{ServerID: "srv", Tenant: "shop", Cursor: "c4", Sequence: 4, State: load.Staged, Load: &load}
	s.update(at, func(tx replica.Tx) error {
		return errors.Join(tx.NewStage(s.Context()), tx.Stage(s.Context(), []replica.Record{staged}))
	})
	for _, stop := range []replica.Stop{replica.StopUnfinished, replica.StopCaughtUp} {
		s.must(s.Target.SaveRun(s.Context(), replica.Run{ID: "run_a", Stopped: stop}))
	}

	s.Target = s.Reopen()
	want(s, "the checkpoint", s.checkpoint(), at)
	s.wantExceptions(refused)
	want(s, "a version before the tombstone", s.write(replica.Apply, Order("c", 1, "")).Counts, replica.Counts{Unchanged: 1})
	s.wantRows(kept)
	s.swap(load)
	s.wantRows(staged)
}

func (s *suite) swap(load replica.Load) (outcome replica.Outcome) {
	s.Helper()
	s.update(replica.Checkpoint{}, func(tx replica.Tx) (err error) {
		outcome, err = replica.Swap(s.Context(), tx, load)
		return err
	})
	return outcome
}

func newestVersionWins(s *suite) {
	s.RefuseNote("version 2")
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		s.write(Load)
		newest := map[string]replica.Record{}
		var running contract.State
		for range 1 + random.IntN(4) {
			batch := make([]replica.Record, 1+random.IntN(4))
			for i := range batch {
				version := 1 + random.Int64N(4)
				record := Order(fmt.Sprint("o", random.IntN(3)), version, fmt.Sprint("version ", version))
				record.Deleted = version == 4
				batch[i] = record
				if version > newest[record.ID].Version {
					newest[record.ID] = record
				}
			}
			delta := s.write(replica.Apply, batch...).Delta
			running.Count += delta.Count
			running.Digest += delta.Digest
		}
		var rows, refused []replica.Record
		var state contract.State
		for _, id := range slices.Sorted(maps.Keys(newest)) {
			record := newest[id]
			record.AddTo(&state)
			if record.Version == 2 {
				refused = append(refused, record)
			} else if !record.Deleted {
				rows = append(rows, record)
			}
		}
		s.wantRows(rows...)
		s.wantExceptions(refused...)
		want(s, "the sum of the deltas", running, state)
		want(s, "the audited state", s.audit().State, state)
	}
}

func stageIsHidden(s *suite) {
	records := make([]replica.Record, 333)
	for i := range records {
		records[i] = Order(fmt.Sprint("o", i), 1, "")
	}
	stage := func(records []replica.Record) {
		s.update(replica.Checkpoint{}, func(tx replica.Tx) error { return tx.NewStage(s.Context()) })
		for some := range slices.Chunk(records, 100) {
			s.update(replica.Checkpoint{}, func(tx replica.Tx) error { return tx.Stage(s.Context(), some) })
		}
	}
	stage([]replica.Record{Order("abandoned", 1, "")})
	stage(records[:200])
	s.wantRows()
	load := replica.Load{Staged: contract.State{Count: 200}}
	want(s, "the first load", s.swap(load).Counts, replica.Counts{New: 200})

	stage(records[133:])
	s.wantRows(records[:200]...)
	want(s, "the reload", s.swap(load).Counts, replica.Counts{New: 133, Deleted: 133, Unchanged: 67})
	s.wantRows(records[133:]...)
}

func reloadIgnoresVersions(s *suite) {
	s.write(replica.Apply,
		Order("same", 1, ""), Order("lower", 3, ""), Order("content", 2, "old"), Order("gone", 1, ""), deletion("back", 5))
	snapshot := []replica.Record{
		Order("same", 1, ""), Order("lower", 1, ""), Order("content", 2, "new"), Order("back", 1, ""),
	}
	outcome := s.write(Load, snapshot...)
	want(s, "the counts", outcome.Counts, replica.Counts{New: 1, Updated: 2, Deleted: 1, Unchanged: 1})
	want(s, "the changed orders", slices.Sorted(slices.Values(outcome.Changed)), []string{"back", "content", "gone", "lower"})
	s.wantRows(snapshot...)

	s.write(replica.Apply, deletion("same", 2))
	s.write(Load)
	outcome = s.write(replica.Apply, Order("same", 1, ""))
	want(s, "an order whose tombstone was cleared", outcome.Counts, replica.Counts{New: 1})
}

func refusalsBecomeExceptions(s *suite) {
	s.RefuseNote("bad")
	a, b, c := Order("a", 1, ""), Order("b", 1, "bad"), Order("c", 1, "")
	want(s, "the load", s.write(Load, a, b, c).Counts, replica.Counts{New: 2, Refused: 1})
	spoiled := Order("a", 2, "bad")
	want(s, "the update", s.write(replica.Apply, spoiled).Counts, replica.Counts{Refused: 1})
	s.wantRows(c)
	s.wantExceptions(spoiled, b)
	want(s, "the content digest", s.audit().Content, nil)

	a, b = Order("a", 3, ""), Order("b", 2, "")
	want(s, "later versions", s.write(replica.Apply, a, b).Counts, replica.Counts{New: 1, Updated: 1})
	s.wantRows(a, b, c)
	s.wantExceptions()
}

func reloadDeletesFirst(s *suite) {
	s.MakeNotesUnique()
	s.write(Load, Order("z", 1, "unique"))
	want(s, "the reload", s.write(Load, Order("a", 1, "unique")).Counts, replica.Counts{New: 1, Deleted: 1})
}

func uniqueValuesTrade(s *suite) {
	s.MakeNotesUnique()
	s.RefuseNote("bad")
	holder := Order("d", 1, "4")
	s.write(Load, Order("a", 1, "1"), Order("b", 1, "2"), Order("c", 1, "3"), holder, Order("e", 1, "5"), Order("f", 1, "6"))
	ring := []replica.Record{Order("a", 2, "2"), Order("b", 2, "3"), Order("c", 2, "1")}
	// One wants a value that stays taken, one breaks another rule, and one waits for the first of these.
	stuck := []replica.Record{Order("e", 2, "4"), Order("f", 2, "bad"), Order("g", 1, "5")}
	changed := slices.Concat(ring, stuck)
	s.write(replica.Apply, changed...)

	s.write(replica.ApplyTogether, changed...)
	s.wantRows(append(ring, holder)...)
	s.wantExceptions(stuck...)
	want(s, "a later conflict", s.write(replica.Apply, Order("h", 1, "2")).Counts, replica.Counts{Refused: 1})
}

func editIsRepaired(s *suite) {
	a, b := Order("a", 1, "x"), Order("b", 1, "y")
	s.write(Load, a, b)
	sound := s.audit()
	want(s, "the content digest", sound.Content, new(a.Row().Content+b.Row().Content))

	s.EditNote("b")
	if edited := s.audit(); edited.Edited == 0 && *edited.Content == *sound.Content {
		s.Fatal("the audit did not notice the edit")
	}
	want(s, "the repaired orders", s.write(Load, a, b).Changed, []string{"b"})
	want(s, "the audit after the repair", s.audit(), sound)
}

func refusedErasureRemovesRow(s *suite) {
	s.RefuseNote("bad")
	for _, write := range []replica.WriteFunc{replica.Apply, Load} {
		s.write(Load, Order("a", 1, "personal"), Order("b", 1, ""))
		erased, other := Order("a", 2, "bad"), Order("b", 2, "bad")
		erased.Data = strings.TrimSuffix(erased.Data, "}") + `,"erasedAt":"2026-01-02T03:04:05.000Z"}`
		want(s, "the counts", s.write(write, erased, other).Counts, replica.Counts{Refused: 2})
		s.wantExceptions(erased, other)
		s.update(replica.Checkpoint{}, func(tx replica.Tx) error {
			held, err := tx.Lookup(s.Context(), []string{"a", "b"})
			s.must(err)
			want(s, "the rows that are left", []bool{held[0].HasRow, held[1].HasRow}, []bool{false, true})
			return nil
		})
	}
}
