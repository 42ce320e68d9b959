package telemetry_test

import (
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/orderfeed/orderfeed/internal/base/telemetry"
)

func TestAFigureThatIsNotKnownHasNoSeries(t *testing.T) {
	figure := telemetry.NewMeasurement(prometheus.GaugeOpts{Name: "figure"})
	defer prometheus.Unregister(figure)
	synctest.Test(t, func(t *testing.T) {
		want := func(when string, values ...float64) {
			t.Helper()
			families, err := prometheus.DefaultGatherer.Gather()
			var got []float64
			for _, family := range families {
				if family.GetName() == "figure" {
					got = append(got, family.GetMetric()[0].GetGauge().GetValue())
				}
			}
			if err != nil || !slices.Equal(got, values) {
				t.Errorf("%s, got %v and %v; want %v", when, got, err, values)
			}
		}
		want("at the start")
		figure.Record(0, nil)
		want("after measuring", 0)
		figure.Record(0, errors.New("planted"))
		want("after a failure")
		figure.Record(7, nil)
		want("after measuring again", 7)
		time.Sleep(time.Minute)
		want("after a minute without a try")
	})
}
