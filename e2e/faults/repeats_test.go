package faults

import (
	"math/rand/v2"

	"github.com/orderfeed/orderfeed/app/apptest"
)

// archivedOrders are enough for an export's first part, with room for the error of its plan.
const archivedOrders = 50

// createArchive gives the tenant old orders that nobody changes, so that its exports have parts to copy from earlier ones.
func (l *load) createArchive(n *tenant, random *rand.Rand) {
	w := &writer{tenant: n, random: random, name: "archive"}
	for len(w.owned) < archivedOrders {
		apptest.Must(l.t, w.createBatch(l.t.Context()))
	}
}

// wantRepeats fails a run in which the faults met no copying of parts.
func (l *load) wantRepeats() {
	l.t.Logf("%d exports copied parts of an earlier one", l.totals.repeats)
	if l.totals.repeats == 0 {
		l.t.Error("no export copied a part")
	}
}
