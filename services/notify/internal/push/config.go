package push

import (
	"errors"
	"slices"
	"time"

	"github.com/orderfeed/orderfeed/internal/base/setting"
)

// Config holds the settings of order webhooks.
type Config struct {
	RetrySchedule []time.Duration `name:"order-webhook-retry-schedule" env:"ORDERFEED_ORDER_WEBHOOK_RETRY_SCHEDULE" default:"1s,2s,5s,10s,30s,1m,2m" help:"The waits between the attempts at an order webhook. The last one repeats."`
	DisableAfter  time.Duration   `name:"order-webhook-disable-after" env:"ORDERFEED_ORDER_WEBHOOK_DISABLE_AFTER" default:"72h" help:"How long an endpoint's order webhooks may fail before it is disabled."`
}

// Check names every setting that is out of bounds.
func (c Config) Check() error {
	err := setting.AtLeast("ORDERFEED_ORDER_WEBHOOK_DISABLE_AFTER", c.DisableAfter, time.Second)
	if len(c.RetrySchedule) == 0 || slices.Min(c.RetrySchedule) <= 0 {
		return errors.Join(err, errors.New("ORDERFEED_ORDER_WEBHOOK_RETRY_SCHEDULE must list durations above 0, as in 1s,10s,2m"))
	}
	return err
}
