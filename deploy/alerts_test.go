package deploy_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"go.yaml.in/yaml/v3"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
)

var (
	metricName = regexp.MustCompile(`(orderfeed_\w+?)(?:_bucket)?\b(?:\{([^}]*)\})?`)
	labelName  = regexp.MustCompile(`(\w+)(?:=|!=|=~)"`)
)

// liveMetrics returns each metric's label names, after work that gives every metric a series.
func liveMetrics(t *testing.T) map[string]map[string]bool {
	api := apptest.Start(t)
	api.Get("/readyz").Want(200)
	exportToWebhook(t, api)
	metrics := map[string]map[string]bool{}
	teststack.Eventually(t, "the webhook to be counted", func() bool {
		families, err := prometheus.DefaultGatherer.Gather()
		apptest.Must(t, err)
		for _, family := range families {
			metrics[family.GetName()] = map[string]bool{}
			for _, label := range family.GetMetric()[0].GetLabel() {
				metrics[family.GetName()][label.GetName()] = true
			}
		}
		return metrics["orderfeed_webhook_deliveries_finished_total"] != nil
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
	metrics, manual := liveMetrics(t), read(t, "../docs/operating.md")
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
				if !labels[label[1]] {
					t.Errorf("%s selects %s by %s, which is not a label of it", place, use[1], label[1])
				}
			}
		}
	}
}
