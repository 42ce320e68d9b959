package sender

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

var (
	attemptsMade = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "orderfeed_webhook_attempts_total",
		Help: "Attempts at webhooks, by outcome: delivered, rejected, timeout, blocked or unreachable.",
	}, []string{"outcome"})
	attemptSeconds = promauto.NewHistogram(prometheus.HistogramOpts{
		Name: "orderfeed_webhook_attempt_duration_seconds", Help: "How long attempts at webhooks took.",
	})
)

func outcomeLabel(answer Answer) string {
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
