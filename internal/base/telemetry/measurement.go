package telemetry

import (
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// measurementLife is how long a value is shown. Whatever measures it must do so several times in this period.
const measurementLife = 30 * time.Second

// Measurement is a gauge for a figure that has to be read from a store. It has no series until it is first measured,
// after a try that failed, and when its value is old. So it never shows 0 or a stale value in place of "unknown".
type Measurement struct {
	desc *prometheus.Desc

	mu         sync.Mutex
	value      float64
	measuredAt time.Time
}

// NewMeasurement makes a Measurement and registers it with Prometheus.
func NewMeasurement(opts prometheus.GaugeOpts) *Measurement {
	m := &Measurement{desc: prometheus.NewDesc(opts.Name, opts.Help, nil, opts.ConstLabels)}
	prometheus.MustRegister(m)
	return m
}

// Record takes the result of one try to measure. An error makes the figure unknown.
func (m *Measurement) Record(value float64, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.value, m.measuredAt = value, time.Now()
	if err != nil {
		m.measuredAt = time.Time{}
	}
}

// Describe implements prometheus.Collector.
func (m *Measurement) Describe(descs chan<- *prometheus.Desc) { descs <- m.desc }

// Collect implements prometheus.Collector.
func (m *Measurement) Collect(metrics chan<- prometheus.Metric) {
	m.mu.Lock()
	value, age := m.value, time.Since(m.measuredAt)
	m.mu.Unlock()
	if age <= measurementLife {
		metrics <- prometheus.MustNewConstMetric(m.desc, prometheus.GaugeValue, value)
	}
}
