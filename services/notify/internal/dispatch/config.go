package dispatch

import (
	"errors"
	"slices"
	"time"

	"github.com/orderfeed/orderfeed/internal/base/setting"
)

// Config holds the settings of delivery.
type Config struct {
	RetrySchedule       []time.Duration `name:"webhook-retry-schedule" env:"ORDERFEED_WEBHOOK_RETRY_SCHEDULE" default:"5s,30s,5m,30m,2h,5h,10h,14h,20h,24h" help:"The waits between a webhook's attempts. Each is lengthened by up to a fifth, at random."`
	Timeout             time.Duration   `name:"webhook-timeout" env:"ORDERFEED_WEBHOOK_TIMEOUT" default:"15s" help:"How long a receiver has to answer."`
	Retention           time.Duration   `name:"webhook-retention" env:"ORDERFEED_WEBHOOK_RETENTION" default:"720h" help:"How long a finished delivery stays in the log."`
	ReceiverConcurrency int             `name:"webhook-receiver-concurrency" env:"ORDERFEED_WEBHOOK_RECEIVER_CONCURRENCY" default:"32" help:"Requests open to one receiver, on each instance."`
	TenantConcurrency   int             `name:"webhook-tenant-concurrency" env:"ORDERFEED_WEBHOOK_TENANT_CONCURRENCY" default:"2048" help:"Deliveries under way for one tenant, on each instance."`
	Concurrency         int             `name:"webhook-concurrency" env:"ORDERFEED_WEBHOOK_CONCURRENCY" default:"8192" help:"Deliveries under way on each instance. Each may hold a socket."`
}

// Check names every setting that is out of bounds.
func (c Config) Check() error {
	faults := []error{
		setting.AtLeast("ORDERFEED_WEBHOOK_TIMEOUT", c.Timeout, time.Millisecond),
		setting.AtLeast("ORDERFEED_WEBHOOK_RETENTION", c.Retention, time.Second),
		setting.AtLeast("ORDERFEED_WEBHOOK_RECEIVER_CONCURRENCY", c.ReceiverConcurrency, 1),
		setting.AtLeast("ORDERFEED_WEBHOOK_TENANT_CONCURRENCY", c.TenantConcurrency, 2),
	}
	if c.Concurrency < c.TenantConcurrency {
		faults = append(faults, errors.New("ORDERFEED_WEBHOOK_CONCURRENCY must be at least ORDERFEED_WEBHOOK_TENANT_CONCURRENCY"))
	}
	if slices.ContainsFunc(c.RetrySchedule, func(wait time.Duration) bool { return wait <= 0 }) {
		faults = append(faults, errors.New("ORDERFEED_WEBHOOK_RETRY_SCHEDULE must list durations above 0, as in 5s,5m,2h"))
	}
	return errors.Join(faults...)
}
