package search

import (
	"testing"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

func TestALookupIsNotSlowUnlessItCountsTombstones(t *testing.T) {
	for _, filter := range []Filter{{Email: "a@example.com"}, {Reference: "ch_1"}} {
		filter.Statuses, filter.UpdatedSince = []contract.Status{contract.StatusPaid}, &day
		for _, sort := range []Sort{ByCreation, ByUpdate} {
			if q := (Query{Filter: filter, Sort: sort}); q.SlowToList() || q.SlowToCount() {
				t.Errorf("%+v is slow", q)
			}
		}
		if q := (Query{Filter: filter, Kinds: LiveAndDeleted}); !q.SlowToCount() {
			t.Errorf("%+v passes over every tombstone, and is not slow", q)
		}
	}
}
