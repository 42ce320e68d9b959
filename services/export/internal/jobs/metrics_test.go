package jobs

import (
	"context"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
)

func TestTheQueueGaugeHasNoValueWhenItCouldNotBeMeasured(t *testing.T) {
	store := openStore(t)
	series := func() int {
		collected := make(chan prometheus.Metric, 1)
		jobsQueued.Collect(collected)
		return len(collected)
	}
	if err := store.MeasureQueue(t.Context()); err != nil || series() != 1 {
		t.Fatalf("got %d series and %v", series(), err)
	}
	ended, end := context.WithCancel(t.Context())
	end()
	if err := store.MeasureQueue(ended); err == nil || series() != 0 {
		t.Errorf("got %d series and %v", series(), err)
	}
}
