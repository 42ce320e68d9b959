package background

import (
	"slices"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// The label is not called "job", because Prometheus gives that label to everything that it scrapes.
var (
	jobLabels = []string{"name"}

	lastSuccess = promauto.NewGaugeVec(prometheus.GaugeOpts{
		Name: "orderfeed_job_last_success_timestamp_seconds",
		Help: "When the background job last succeeded or made progress on this instance.",
	}, jobLabels)
	failures = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "orderfeed_job_failures_total", Help: "Errors, panics and stalls of the background job.",
	}, jobLabels)
	failingDesc = prometheus.NewDesc("orderfeed_job_failing",
		"1 if the last outcome of the running background job was a failure, else 0.", jobLabels, nil)
)

// running holds each *job of this instance as a key.
var running sync.Map

func init() { prometheus.MustRegister(prometheus.CollectorFunc(collectFailing)) }

// jobMetrics are the series of one job.
type jobMetrics struct {
	failures prometheus.Counter
	// lastSuccess makes its series on first use, so that a job that never succeeded has none.
	lastSuccess func() prometheus.Gauge
}

func newJobMetrics(name string) jobMetrics {
	return jobMetrics{
		failures:    failures.WithLabelValues(name),
		lastSuccess: sync.OnceValue(func() prometheus.Gauge { return lastSuccess.WithLabelValues(name) }),
	}
}

// Health names the jobs of this instance that are not well, in alphabetical order.
type Health struct {
	// Failing jobs failed at their last try. The usual cause is a store, and a restart does not help.
	Failing []string
	// Stuck jobs have stalled and did not end when they were cancelled. Only a restart helps.
	Stuck []string
}

// CheckHealth looks at every running Loop.
func CheckHealth() Health {
	var health Health
	for key := range running.Range {
		j := key.(*job)
		failing, stuck := j.state()
		if failing {
			health.Failing = append(health.Failing, j.name)
		}
		if stuck {
			health.Stuck = append(health.Stuck, j.name)
		}
	}
	slices.Sort(health.Failing)
	slices.Sort(health.Stuck)
	return Health{Failing: slices.Compact(health.Failing), Stuck: slices.Compact(health.Stuck)}
}

func collectFailing(metrics chan<- prometheus.Metric) {
	values := map[string]float64{}
	for key := range running.Range {
		values[key.(*job).name] = 0
	}
	for _, name := range CheckHealth().Failing {
		values[name] = 1
	}
	for name, value := range values {
		metrics <- prometheus.MustNewConstMetric(failingDesc, prometheus.GaugeValue, value, name)
	}
}
