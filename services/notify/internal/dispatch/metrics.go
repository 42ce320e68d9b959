package dispatch

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

var deliveriesFinished = promauto.NewCounterVec(prometheus.CounterOpts{
	Name: "orderfeed_webhook_deliveries_finished_total",
	Help: "Deliveries of export webhooks and pings that ended, by status: DELIVERED or FAILED.",
}, []string{"status"})
