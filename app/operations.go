package app

import (
	"errors"
	"log/slog"
	"time"

	"github.com/orderfeed/orderfeed/internal/base/setting"
)

// Operations says how a server starts, is watched and stops.
type Operations struct {
	MetricsListen string        `name:"metrics-listen" env:"ORDERFEED_METRICS_LISTEN" placeholder:"ADDR" help:"Address of the Prometheus metrics at /metrics, which need no API key. Without it they are not served."`
	Profiling     bool          `name:"profiling" env:"ORDERFEED_PROFILING" help:"Serve Go's profiles at /debug/pprof/ on the metrics address."`
	LogLevel      string        `name:"log-level" env:"ORDERFEED_LOG_LEVEL" placeholder:"LEVEL" help:"debug, info, warn or error; info by default. debug adds a line for each request."`
	StartupWait   time.Duration `name:"startup-patience" env:"ORDERFEED_STARTUP_PATIENCE" default:"20s" help:"How long a starting server waits for MongoDB."`
	DrainDelay    time.Duration `name:"drain-delay" env:"ORDERFEED_DRAIN_DELAY" default:"0s" help:"How long a server told to stop goes on taking requests, with /readyz failing, so that load balancers notice first."`
}

// level is nil if the setting is empty.
func (o Operations) level() (slog.Leveler, error) {
	if o.LogLevel == "" {
		return nil, nil
	}
	var level slog.Level
	if level.UnmarshalText([]byte(o.LogLevel)) != nil {
		return nil, errors.New("ORDERFEED_LOG_LEVEL must be debug, info, warn or error")
	}
	return level, nil
}

func (o Operations) check() error {
	if o.Profiling && o.MetricsListen == "" {
		return errors.New("ORDERFEED_PROFILING needs ORDERFEED_METRICS_LISTEN")
	}
	return errors.Join(
		setting.AtLeast("ORDERFEED_STARTUP_PATIENCE", o.StartupWait, 0),
		setting.AtLeast("ORDERFEED_DRAIN_DELAY", o.DrainDelay, 0),
	)
}
