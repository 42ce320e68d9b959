package export

import (
	"errors"
	"fmt"
	"net/url"
	"runtime"
	"time"

	"github.com/orderfeed/orderfeed/internal/base/setting"
)

const (
	// maxDefaultWorkers keeps an instance with default settings under 256 MiB on any machine.
	maxDefaultWorkers = 4
	// longestLink is S3's limit.
	longestLink = 7 * 24 * time.Hour
)

// Config holds the service's settings.
type Config struct {
	Workers       int           `name:"export-workers" env:"ORDERFEED_EXPORT_WORKERS" default:"0" help:"Parts that this instance writes at once. 0 is one more than its processors, and at most 4."`
	RunningLimit  int           `name:"export-running-limit" env:"ORDERFEED_EXPORT_RUNNING_LIMIT" default:"4" help:"Exports that one tenant runs at once. Further ones queue."`
	QueueLimit    int           `name:"export-queue-limit" env:"ORDERFEED_EXPORT_QUEUE_LIMIT" default:"100" help:"Exports that one tenant may have queued. Further ones get 429."`
	Retention     time.Duration `name:"export-retention" env:"ORDERFEED_EXPORT_RETENTION" default:"168h" help:"How long an export's files are kept after it ends."`
	LinkLifetime  time.Duration `name:"export-link-lifetime" env:"ORDERFEED_EXPORT_LINK_LIFETIME" default:"15m" help:"How long a download link or an eventsUrl works."`
	PartOrders    int           `name:"export-part-orders" env:"ORDERFEED_EXPORT_PART_ORDERS" default:"50000" help:"About how many orders a part has at most."`
	PartBytes     int           `name:"export-part-bytes" env:"ORDERFEED_EXPORT_PART_BYTES" default:"12582912" help:"Size at which a part ends early. Each worker holds one part in memory."`
	RecheckOrders int64         `name:"export-recheck-orders" env:"ORDERFEED_EXPORT_RECHECK_ORDERS" default:"20000" help:"Up to this many orders of a tenant, a repeat export also checks the stored orders of the parts that it copies."`
	S3RetryTime   time.Duration `name:"export-s3-patience" env:"ORDERFEED_EXPORT_S3_PATIENCE" default:"2m" help:"How long an upload is retried before its export fails."`
	CORSOrigins   []string      `name:"cors-origins" env:"ORDERFEED_CORS_ORIGINS" placeholder:"ORIGIN" help:"Web origins, or *, whose pages may read an export's eventsUrl."`

	// Release names this build. An export reuses only parts that the same release wrote.
	Release string `kong:"-"`
}

func (c Config) workers() int {
	if c.Workers == 0 {
		return min(runtime.GOMAXPROCS(0)+1, maxDefaultWorkers)
	}
	return c.Workers
}

func (c Config) check() error {
	faults := []error{
		setting.AtLeast("ORDERFEED_EXPORT_WORKERS", c.Workers, 0),
		setting.AtLeast("ORDERFEED_EXPORT_RUNNING_LIMIT", c.RunningLimit, 1),
		setting.AtLeast("ORDERFEED_EXPORT_QUEUE_LIMIT", c.QueueLimit, 0),
		setting.AtLeast("ORDERFEED_EXPORT_PART_ORDERS", c.PartOrders, 1),
		setting.AtLeast("ORDERFEED_EXPORT_PART_BYTES", c.PartBytes, 1),
		setting.AtLeast("ORDERFEED_EXPORT_RECHECK_ORDERS", c.RecheckOrders, 0),
		setting.AtLeast("ORDERFEED_EXPORT_S3_PATIENCE", c.S3RetryTime, time.Second),
		setting.AtLeast("ORDERFEED_EXPORT_RETENTION", c.Retention, time.Second),
		setting.AtLeast("ORDERFEED_EXPORT_LINK_LIFETIME", c.LinkLifetime, time.Second),
	}
	if c.LinkLifetime > longestLink {
		faults = append(faults, fmt.Errorf(
			"ORDERFEED_EXPORT_LINK_LIFETIME is %v; S3 allows at most %v", c.LinkLifetime, longestLink))
	}
	for _, origin := range c.CORSOrigins {
		if parsed, err := url.Parse(origin); origin != "*" && (err != nil || origin != parsed.Scheme+"://"+parsed.Host) {
			faults = append(faults, fmt.Errorf(
				"ORDERFEED_CORS_ORIGINS has %q; write an origin as https://app.example.com, with no path", origin))
		}
	}
	return errors.Join(faults...)
}
