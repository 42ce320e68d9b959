package changes

import (
	"testing"

	"github.com/orderfeed/orderfeed/internal/orderstore"
)

func TestAHubDropsTheEventsThatAnErasureMayRewrite(t *testing.T) {
	start := orderstore.Position{Epoch: 1, Sequence: 4}
	for erased, wantKept := range map[int64]bool{0: true, 4: true, 5: false, 6: false} {
		h := &hub{ring: ring{Batch: Batch{After: start, Events: make([]Event, 2)}, replaced: make(chan struct{})}}
		end := h.ring.End()
		head := orderstore.Head{Epoch: orderstore.Epoch{ID: 1}, Mark: orderstore.Mark{Sequence: end.Sequence}, Erased: erased}
		if _, err := h.advance(Backlog{Head: head, After: end}); err != nil {
			t.Fatal(err)
		}
		if _, kept := h.ring.after(start); kept != wantKept || h.ring.End() != end {
			t.Errorf("erased up to %d: the ring ends at %v, and kept its events: %t", erased, h.ring.End(), kept)
		}
	}
}
