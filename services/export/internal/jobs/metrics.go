package jobs

import (
	"context"
	"fmt"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/internal/base/telemetry"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

var (
	recordsWritten = promauto.NewCounter(prometheus.CounterOpts{
		Name: "orderfeed_export_records_total", Help: "Orders and tombstones in the parts that this instance made ready.",
	})
	bytesWritten = promauto.NewCounter(prometheus.CounterOpts{
		Name: "orderfeed_export_bytes_total", Help: "Bytes of the parts that this instance made ready.",
	})
	partsReused = promauto.NewCounter(prometheus.CounterOpts{
		Name: "orderfeed_export_reused_parts_total", Help: "Parts that this instance copied from an earlier export.",
	})
	jobsEnded = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "orderfeed_export_jobs_total", Help: "Exports that this instance ended, by outcome.",
	}, []string{"outcome"})
	jobsQueued = telemetry.NewMeasurement(prometheus.GaugeOpts{
		Name: "orderfeed_export_queued_jobs", Help: "Exports of all tenants that wait to start. Every instance reports the same.",
	})
)

func countParts(parts []Part, copied bool) {
	for _, part := range parts {
		recordsWritten.Add(float64(part.Records))
		bytesWritten.Add(float64(part.Bytes))
	}
	if copied {
		partsReused.Add(float64(len(parts)))
	}
}

// countOutcome counts a job whose last transaction returned err, if that committed.
func countOutcome(status contract.ExportStatus, err error) error {
	if err == nil {
		jobsEnded.WithLabelValues(strings.ToLower(string(status))).Inc()
	}
	return err
}

// MeasureQueue brings the gauge of queued jobs up to date. After an error the gauge has no value.
func (s *Store) MeasureQueue(ctx context.Context) error {
	count, err := s.jobs.CountDocuments(ctx, bson.M{"status": contract.ExportQueued})
	jobsQueued.Record(float64(count), err)
	if err != nil {
		return fmt.Errorf("count the queued exports: %w", err)
	}
	return nil
}
