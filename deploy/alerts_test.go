package deploy_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"go.yaml.in/yaml/v3"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
)

var (
	metricName = regexp.MustCompile(`(orderfeed_\w+?)(?:_bucket)?\b(?:\{([^}]*)\})?`)
	labelName  = regexp.MustCompile(`(\w+)(?:=|!=|=~)"([^"]*)"`)
)

// liveMetrics returns the values that each label of each metric has, by metric and label.
func liveMetrics(t *testing.T) map[string]map[string][]string {
	families, err := prometheus.DefaultGatherer.Gather()
	apptest.Must(t, err)
	metrics := map[string]map[string][]string{}
	for _, family := range families {
		values := map[string][]string{}
		for _, series := range family.GetMetric() {
			for _, label := range series.GetLabel() {
				values[label.GetName()] = append(values[label.GetName()], label.GetValue())
			}
		}
		metrics[family.GetName()] = values
	}
	return metrics
}

// awaitMetrics is liveMetrics after work that gives every metric a series.
func awaitMetrics(t *testing.T) (metrics map[string]map[string][]string) {
	api := apptest.Start(t)
	exportToWebhook(t, api)
	teststack.Eventually(t, "the webhook to be counted and the figures to be measured", func() bool {
		api.Get("/readyz").Want(200)
		metrics = liveMetrics(t)
		return metrics["orderfeed_webhook_deliveries_finished_total"] != nil && metrics["orderfeed_webhook_lag_seconds"] != nil &&
			metrics["orderfeed_feed_relay_lag_seconds"] != nil && metrics["orderfeed_export_queued_jobs"] != nil &&
			slices.Contains(metrics["orderfeed_job_last_success_timestamp_seconds"]["name"], "purge history")
	})
	return metrics
}

func TestAlertsAndTheirManualNameMetricsThatExist(t *testing.T) {
	t.Parallel()
	var file struct {
		Groups []struct {
			Rules []struct{ Alert, Expr string }
		}
	}
	apptest.Must(t, yaml.Unmarshal([]byte(read(t, "alerts.yaml")), &file))
	metrics, manual := awaitMetrics(t), read(t, "../docs/operating.md")
	texts := map[string]string{"docs/operating.md": manual}
	for _, rule := range file.Groups[0].Rules {
		texts[rule.Alert] = rule.Expr
		if !strings.Contains(manual, "`"+rule.Alert+"`") {
			t.Errorf("docs/operating.md does not explain %s", rule.Alert)
		}
	}
	for place, text := range texts {
		for _, use := range metricName.FindAllStringSubmatch(text, -1) {
			labels, exists := metrics[use[1]]
			if !exists {
				t.Errorf("%s names %s, which no service has", place, use[1])
			}
			for _, label := range labelName.FindAllStringSubmatch(use[2], -1) {
				if label[1] == "name" && !slices.Contains(labels["name"], label[2]) {
					t.Errorf("%s selects the job %q, which no service runs", place, label[2])
				}
				if labels[label[1]] == nil {
					t.Errorf("%s selects %s by %s, which is not a label of it", place, use[1], label[1])
				}
			}
		}
	}
}
