package dispatch

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/orderfeed/orderfeed/services/notify/internal/sender"
)

var (
	attemptsMade = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "orderfeed_webhook_attempts_total",
		Help: "Attempts at webhooks, by outcome: delivered, rejected, timeout, blocked or unreachable.",
	}, []string{"outcome"})
	attemptSeconds = promauto.NewHistogram(prometheus.HistogramOpts{
		Name: "orderfeed_webhook_attempt_duration_seconds", Help: "How long attempts at webhooks took.",
	})
	deliveriesFinished = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "orderfeed_webhook_deliveries_finished_total", Help: "Deliveries that ended, by status: DELIVERED or FAILED.",
	}, []string{"status"})
)

func outcomeLabel(answer sender.Answer) string {
	switch {
	case answer.Failure == "":
		return "delivered"
	case answer.Status != 0:
		return "rejected"
	case answer.TimedOut:
		return "timeout"
	case answer.Refused:
		return "blocked"
	default:
		return "unreachable"
	}
}
