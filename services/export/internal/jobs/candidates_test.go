package jobs

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/orderfeed/orderfeed/internal/orderstore/search"
)

// model is a tenant's sorted ids, and the parts of its latest export.
type model struct {
	ids, changed []string
	parts        []Part
}

// export plans a repeat, runs its tasks, and checks that the parts hold each order once.
func (m *model) export(t *testing.T, limits Limits, random *rand.Rand) (written int64) {
	const stride = 4
	candidates := newCandidates(m.parts, "")
	for _, id := range m.changed {
		candidates.noteChange([]byte(id))
	}
	found := survey{sample: search.Sample{PerRange: limits.sliceOrders() / stride}, reusable: candidates.reusable(limits)}
	for i := 0; i+stride <= len(m.ids); i += stride {
		found.sample.IDs = append(found.sample.IDs, m.ids[i+random.IntN(stride)])
	}
	m.parts, m.changed = nil, nil
	for _, task := range planOrders(found) {
		m.parts = append(m.parts, task.Copies...)
		if orders := task.RangeBefore(nil); task.Copies == nil && m.count(*orders) > 0 {
			m.parts = append(m.parts, Part{Range: orders, Records: m.count(*orders)})
			written += m.count(*orders)
		}
	}
	var total int64
	for _, part := range m.parts {
		if part.Records != m.count(*part.Range) {
			t.Fatalf("the part of %+v has %d orders, and its range %d", part.Range, part.Records, m.count(*part.Range))
		}
		total += part.Records
	}
	if total != int64(len(m.ids)) {
		t.Fatalf("the parts have %d of %d orders", total, len(m.ids))
	}
	return written
}

func (m *model) count(orders IDRange) int64 {
	start, _ := slices.BinarySearch(m.ids, orders.After+"~")
	end, _ := slices.BinarySearch(m.ids, orders.Through+"~")
	if orders.After == "" {
		start = 0
	}
	return int64(end - start)
}

func (m *model) remove(start, count int) {
	m.changed = append(m.changed, m.ids[start:start+count]...)
	m.ids = slices.Delete(m.ids, start, start+count)
}

func TestPartsKeepASensibleSizeOverHundredsOfRepeats(t *testing.T) {
	limits := Limits{PartOrders: 400, PartBytes: 1 << 20}
	for seed, daily := range []int{1, 7, 60, 300} {
		random, m, next := rand.New(rand.NewPCG(uint64(seed), 0)), &model{}, 0
		add := func(count int) {
			for range count {
				next++
				id := fmt.Sprintf("%09d", next)
				m.ids, m.changed = append(m.ids, id), append(m.changed, id)
			}
		}
		add(10_000)
		m.export(t, limits, random)
		freshParts := len(m.parts)
		for day := range 500 {
			// New orders arrive, the oldest go, and so do most orders of some stretch in between.
			add(daily + 30)
			m.remove(0, daily)
			m.remove(random.IntN(len(m.ids)-30), 30)
			if written := m.export(t, limits, random); written > int64(daily+6*limits.PartOrders) {
				t.Fatalf("%d a day: on day %d, %d orders were written", daily, day, written)
			}
			largest := slices.MaxFunc(m.parts, func(a, b Part) int { return int(a.Records - b.Records) }).Records
			if len(m.parts) > 2*freshParts || largest > int64(limits.PartOrders*3/2) {
				t.Fatalf("%d a day: on day %d, there are %d parts, of %d orders at most", daily, day, len(m.parts), largest)
			}
		}
	}
}
